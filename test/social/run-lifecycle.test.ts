import { expect, test } from 'vitest';
import { buildCandidate, hour, minute, startSocialScenario } from '../support/social/social-scenario.ts';

const countRuns = async (muse) => (await muse.mood.events('turn_started')).length;

test('a run that handles one of ten notifications is followed by a run for the other nine', async () => {
  const muse = await startSocialScenario();
  const posts = Array.from({ length: 10 }, (_, index) => muse.bluesky.postAs(`fan${index}`, '@muse.test hello'));
  muse.clock.advance(5 * minute);
  const run = await muse.waitForRun();
  expect(run.job.prompt).toContain('10 on bluesky');
  await run.call('bsky_list_notifications');
  const reply = buildCandidate('reply', posts[3].uri, 'Hello.');
  await muse.submitAndPreflight(run, reply);
  await muse.commitCandidate(run, reply);
  await run.end();
  await muse.advanceTime(4 * minute);
  expect(await countRuns(muse)).toBe(1);
  await muse.advanceTime(minute);
  const { notifications } = await (await muse.waitForRun()).call('bsky_list_notifications');
  expect(notifications.map(({ uri }) => uri)).toEqual(posts.toSpliced(3, 1).map(({ uri }) => uri));
});

test('after three idle runs, each run must take an active step until one does', async () => {
  const muse = await startSocialScenario({ block: { sleep: { from: '0:00', to: '0:00' } } });
  const requiresActiveStep = [];
  async function executeRun(task) {
    await muse.advanceTime(5 * hour);
    const run = await muse.startRun();
    requiresActiveStep.push(run.job.prompt.includes('Take an active step'));
    await task?.(run);
    await run.end();
  }
  const submitCandidate = (run, action) => run.call('submit_candidates', { candidates: [buildCandidate(action)] });
  for (let count = 0; count < 3; count++) await executeRun();
  await executeRun(async (run) => {
    expect((await submitCandidate(run, 'ignore')).error).toMatch(/must take an active step/);
    const outcome = { signal: 'social', outcome: 'acknowledged' };
    expect((await run.call('interoception_record_outcome', outcome)).error).toMatch(/active step/);
  });
  await executeRun((run) => submitCandidate(run, 'queue'));
  await executeRun();
  expect(requiresActiveStep).toEqual([false, false, false, true, true, false]);
});
