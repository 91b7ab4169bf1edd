import { startBareControl } from '../../support/control.ts';

export const buildUsage = (costUsd) => ({
  usage: { model: 'm', inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd },
});

/** A server with one Mood and a scripted runner. `settings` replaces those that turn unasked turns off. */
export async function startWakeFixture(settings = {}, config = {}) {
  const bare = await startBareControl({ settings, ...config });
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  let jobIndex = 0;
  const fixture = {
    bare,
    mood,
    runner,
    /** Advances the clock by `ms`, and returns the causes of all turns so far. */
    async advanceClock(ms) {
      bare.clock.advance(ms);
      await bare.control.services.record.write(() => {});
      return (await mood.events('turn_started')).map(({ cause }) => cause);
    },
    /** Ends the next job, after posting `message` if it is set. */
    async endNextJob({ message, ...end } = {}) {
      const job = await runner.waitForJob(jobIndex++);
      if (message) await runner.reportStep(job, { kind: 'message', text: message });
      await runner.end(job, { ...buildUsage(0.01), ...end });
      return job;
    },
    listHolds: async () => (await bare.owner.mood(mood.slug)).holds,
  };
  return fixture;
}
