import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeDueTime, computePressure } from '../../../social/interoception/signals.ts';
import { minute, startSocialScenario } from '../../support/social/social-scenario.ts';

const getPressure = async (muse, name) => (await muse.getStatus()).pressures.find(({ signal }) => signal === name);

test('a signal is due exactly when its pressure reaches 1', async () => {
  const createDoubleArbitrary = (min, max) => fc.double({ min, max, noNaN: true });
  await fc.assert(
    fc.property(
      fc.constantFrom('social', 'boredom'),
      createDoubleArbitrary(-1, 0.99),
      createDoubleArbitrary(0.5, 6),
      (name, boost, patience) => {
        const signal = { since: 1e12, boost, patience };
        const dueTime = computeDueTime(name, signal);
        return computePressure(name, signal, dueTime + 1) >= 1 && computePressure(name, signal, dueTime - 1000) < 1;
      },
    ),
  );
});

test('each of the five outcomes sets the delay until a signal is due again', async () => {
  const delayMinutes = {};
  for (const outcome of ['high_engagement', 'low_engagement', 'acknowledged', 'error', 'skipped']) {
    const muse = await startSocialScenario();
    await muse.withRun(async (run) => {
      await run.call('interoception_record_outcome', { signal: 'SOCIAL', outcome });
      expect(await run.call('interoception_record_outcome', { signal: 'social', outcome })).toHaveProperty('error');
    });
    delayMinutes[outcome] = Math.round(((await getPressure(muse, 'social')).dueAt - muse.clock.now()) / minute);
  }
  expect(delayMinutes).toEqual({ high_engagement: 28, skipped: 30, low_engagement: 44, acknowledged: 56, error: 80 });
});
