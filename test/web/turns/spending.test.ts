import { expect, test } from 'vitest';
import { getAxisMaximum, listDays } from '../../../web/turns/spending.ts';

test("the chart's days cover every row, whatever the client's clock", () => {
  const rows = [{ day: '2030-01-01' }, { day: '2030-01-02' }];
  const formatDays = (now) => listDays(rows, 3, Date.parse(now)).join(' ');
  expect(formatDays('2030-01-03T23:59Z')).toBe('2030-01-01 2030-01-02 2030-01-03');
  expect(formatDays('2031-06-01T00:00Z')).toBe('2030-01-01 2030-01-02 2030-01-03');
  expect(formatDays('2020-01-01T00:00Z')).toBe('2029-12-31 2030-01-01 2030-01-02');
});

test('the axis maximum is a round amount that covers the largest bar', () => {
  expect([0, 0.3, 4, 4.25, 81].map(getAxisMaximum)).toEqual([0.02, 0.4, 4, 6, 100]);
});
