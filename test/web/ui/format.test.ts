import { expect, test } from 'vitest';
import { formatCost, formatDuration } from '../../../web/ui/format.ts';

test('an unknown cost is not formatted as zero', () => {
  expect([null, undefined, 0, 0.00001, 0.0123, 1.5].map(formatCost)).toEqual([
    'unknown',
    'unknown',
    '$0.00',
    'under $0.0001',
    '$0.0123',
    '$1.50',
  ]);
});

test('a duration is never negative', () => {
  expect([-5000, 80_000, 7_500_000].map(formatDuration)).toEqual(['0s', '1m 20s', '2h 5m']);
});
