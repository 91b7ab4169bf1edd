import { expect, test } from 'vitest';
import { TokenMeter } from '../../../../runner/harness/acp/tokens.ts';

const buildCounts = (inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0) => ({
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
});

function measureTurn(baseline, totals, responseUsages = []) {
  const meter = new TokenMeter(baseline);
  for (const total of totals) meter.addCumulativeUsage(total);
  for (const usage of responseUsages) meter.addPromptResponse({ stopReason: 'end_turn', usage });
  return meter;
}

test('a turn counts the increase of the running total, and cached input only once', () => {
  const first = measureTurn(undefined, [
    { totalTokens: 110, inputTokens: 100, outputTokens: 10 },
    { totalTokens: 330, inputTokens: 300, outputTokens: 30, cachedReadTokens: 100, cachedWriteTokens: 50 },
  ]);
  expect(first.getTurnCounts()).toEqual(buildCounts(150, 30, 100, 50));
  const total = { totalTokens: 540, inputTokens: 500, outputTokens: 40, cachedReadTokens: 280, cachedWriteTokens: 50 };
  expect(measureTurn(first.sessionTotal, [total, total]).getTurnCounts()).toEqual(buildCounts(20, 10, 180));
});

test('a lower total is a reset, and a total that is not itemized counts as input', () => {
  const meter = measureTurn(buildCounts(100, 0), [{ totalTokens: 150 }, { totalTokens: 20, inputTokens: 15 }]);
  expect(meter.getTurnCounts()).toEqual(buildCounts(65, 5));
});

test('the usage of responses is summed, unless the agent also reports a running total', () => {
  const usage = { inputTokens: 100, outputTokens: 10, cachedReadTokens: 5, cachedWriteTokens: null };
  expect(measureTurn(undefined, [], [usage, null, usage]).getTurnCounts()).toEqual(buildCounts(200, 20, 10));
  const total = { totalTokens: 110, outputTokens: 10 };
  expect(measureTurn(undefined, [total], [usage]).getTurnCounts()).toEqual(buildCounts(100, 10));
});
