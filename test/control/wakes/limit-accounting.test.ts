import { expect, test } from 'vitest';
import { hour } from '../../../control/clock.ts';
import { startBareControl } from '../../support/control.ts';

test.each([
  ['hourly_limit', 'reply', { limits: { wakesPerHour: 3 } }],
  ['backoff', 'failure', {}],
])('a hold for %s is not extended when the clock is set back a day', async (reason, outcome, config) => {
  const bare = await startBareControl(config);
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  for (const index of [0, 1, 2]) {
    await mood.say('@magent hello');
    await runner.end(await runner.waitForJob(index), { outcome });
  }
  await mood.say('@magent again');
  expect(await mood.events('hold')).toMatchObject([{ reason }]);

  bare.clock.advance(-24 * hour);
  await mood.say('@magent anyone there?');

  expect(await mood.events('turn_started')).toHaveLength(4);
});

test('setting the clock back frees no budget, and the budget still applies to a running turn', async () => {
  const bare = await startBareControl({ settings: { mentionUsdPerDay: 5 } });
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent work');
  const job = await runner.waitForJob(0);

  bare.clock.advance(-hour);

  expect(await runner.link.call('cost_updated', { turn: job.turn, usd: 6 })).toEqual({
    stop: expect.stringContaining('$5'),
  });
  await runner.end(job, { outcome: 'stop' });
  await mood.say('@magent go on');
  expect(await mood.events('hold')).toMatchObject([{ reason: 'budget' }]);
});

test('a turn that is resumed after a crash keeps its earlier cost', async () => {
  const bare = await startBareControl({ settings: { mentionUsdPerDay: 5 } });
  const [mood, crashingRunner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent work');
  const { turn } = await crashingRunner.waitForJob(0);
  await crashingRunner.link.call('cost_updated', { turn, usd: 3 });
  crashingRunner.disconnect();

  const runner = await bare.connectRunner();
  const job = await runner.waitForJob(0);

  expect(await runner.link.call('cost_updated', { turn, usd: 1 })).toEqual({});
  expect(await runner.link.call('cost_updated', { turn, usd: 2.5 })).toEqual({ stop: expect.stringContaining('$5') });
  const usage = { model: 'm', inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 2.5 };
  await runner.end(job, { outcome: 'stop', usage });
  expect((await bare.owner.spending()).rows).toMatchObject([{ turns: 1, costUsd: 5.5 }]);
});
