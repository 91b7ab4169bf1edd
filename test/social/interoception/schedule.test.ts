import { expect, test } from 'vitest';
import { hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

const getPressure = async (muse, name) => (await muse.getStatus()).pressures.find(({ signal }) => signal === name);

const countRuns = async (muse) => (await muse.mood.events('turn_started')).length;

test('pressure rises with time, and starts a run in the hat of its signal', async () => {
  const muse = await startSocialScenario();
  await muse.advanceTime(30 * minute);
  expect([await getPressure(muse, 'social'), await countRuns(muse)]).toMatchObject([{ pressure: 0.5 }, 0]);
  const hatsBySignal = new Map();
  while (hatsBySignal.size < 4) {
    const dueTime = Math.min(...(await muse.getStatus()).pressures.map(({ dueAt }) => dueAt));
    muse.clock.advance(dueTime - muse.clock.now());
    const run = await muse.waitForRun();
    hatsBySignal.set(/The (\w+) signal/.exec(run.job.prompt)[1], (await run.call('get_current_hat')).hat);
    await run.end();
  }
  expect(Object.fromEntries(hatsBySignal)).toEqual({
    social: 'bluesky',
    curiosity: 'moltbook',
    maintenance: 'maintenance',
    boredom: 'moltbook',
  });
});

test('a mention during sleep starts no run until sleep ends', async () => {
  const muse = await startSocialScenario({ block: { moltbook: undefined }, at: '2030-01-02T10:00Z' });
  muse.bluesky.postAs('ann', '@muse.test up?');
  await muse.advanceTime(3 * hour - minute);
  expect(await countRuns(muse)).toBe(0);
  await muse.advanceTime(minute);
  expect((await muse.waitForRun()).job.prompt).toMatch(/07:00.*The social signal/s);
});
