import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getNextAwakeTime } from '../../../social/rules/sleep.ts';

test('sleep ends at the first minute outside the interval, including across UTC offset changes', async () => {
  const offsetChangeTimes = ['2030-03-10T08:00Z', '2030-11-03T07:00Z', '2030-03-31T01:00Z', '2030-04-06T15:00Z'].map(
    Date.parse,
  );
  const zones = ['America/Chicago', 'America/Chicago', 'Europe/Berlin', 'Australia/Lord_Howe'];
  const sleepIntervals = [
    [23, 7],
    [1, 3],
    [22, 2],
    [9, 17],
    [5, 5],
  ];
  const offset = fc.integer({ min: -900, max: 900 });
  await fc.assert(
    fc.property(fc.nat(3), fc.constantFrom(...sleepIntervals), offset, (zoneIndex, [from, to], minutes) => {
      const timeZone = zones[zoneIndex];
      const hours = new Intl.DateTimeFormat('en', { timeZone, hour: 'numeric', hourCycle: 'h23' });
      const isAsleep = (hour) => (from <= to ? hour >= from && hour < to : hour >= from || hour < to);
      const time = offsetChangeTimes[zoneIndex] + minutes * 60_000;
      let expectedTime = time;
      while (isAsleep(Number(hours.format(expectedTime)))) expectedTime += 60_000;
      expect(getNextAwakeTime({ timeZone, sleep: { from: `${from}:00`, to: `${to}:00` } }, time)).toBe(expectedTime);
    }),
    { numRuns: 300 },
  );
});
