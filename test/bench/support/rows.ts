// Takes samples, compares them with targets, and formats the report.
import { setTimeout } from 'node:timers/promises';

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Returns the smallest of `values` that at least `fraction` of them do not exceed. */
export const percentile = (values, fraction) =>
  values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];

/** Returns the duration of `task` in milliseconds. */
export async function measureTime(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** Rejects if `promise` is still pending after 60 s, so that a lost message fails a run instead of hanging it. */
export async function awaitWithTimeout(promise, description) {
  const controller = new AbortController();
  const timeout = setTimeout(60_000, undefined, controller).then(() =>
    Promise.reject(new Error(`Timed out after 60 s waiting for ${description}.`)),
  );
  return Promise.race([promise, timeout]).finally(() => controller.abort());
}

/**
 * Calls each of `samplers` once per round, in rotating order, so that a change in system load affects all equally.
 * Resolves with the median of each sampler's results, or null for a sampler that is undefined.
 */
export async function interleave(samplers, { rounds, warmUp = 1 }) {
  const activeNames = Object.keys(samplers).filter((name) => samplers[name]);
  const samples = Object.fromEntries(activeNames.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const index of activeNames.keys()) {
      const name = activeNames[(index + round) % activeNames.length];
      const value = await awaitWithTimeout(samplers[name](round), name);
      if (round >= warmUp) samples[name].push(value);
    }
  }
  return Object.fromEntries(Object.keys(samplers).map((name) => [name, samples[name] ? median(samples[name]) : null]));
}

const roundValue = (value) => (value === null ? null : Number(value.toPrecision(3)));

/**
 * Builds one row of the report. `target` may require at most `ofPeer` times the peer, at most `ofFloor` times the
 * floor, at most `overPeer` more than the peer, less than `under`, at least `atLeast`, or at least `timesPeer` times
 * the peer. `met` is null if there is no target, or if no condition failed but one lacks a measurement.
 */
export function createRow(name, unit, { ours, peer = null, floor = null }, target = {}) {
  const { ofPeer, ofFloor, overPeer, under, atLeast, timesPeer, note } = target;
  const isWithinBound = (reference, bound) => (ours === null || reference === null ? null : ours <= bound);
  const conditions = [
    ofPeer && [`≤ ${ofPeer} × peer`, isWithinBound(peer, ofPeer * peer)],
    ofFloor && [`≤ ${ofFloor} × floor`, isWithinBound(floor, ofFloor * floor)],
    overPeer && [`≤ peer + ${overPeer}`, isWithinBound(peer, peer + overPeer)],
    under && [`< ${under}`, ours === null ? null : ours < under],
    atLeast && [`≥ ${atLeast}`, ours >= atLeast],
    timesPeer && [`≥ ${timesPeer} × peer`, peer === null ? null : ours >= timesPeer * peer],
  ].filter(Boolean);
  const results = conditions.map(([, result]) => result);
  const isUndecided = results.length === 0 || results.includes(null);
  return {
    name,
    ours: roundValue(ours),
    peer: roundValue(peer),
    floor: roundValue(floor),
    unit,
    target: conditions.map(([text]) => text).join(', ') || null,
    met: results.includes(false) ? false : isUndecided ? null : true,
    note,
  };
}

/** Formats `rows` as a Markdown table like those in docs/performance.md, followed by their notes. */
export function formatRows(rows) {
  const formatResult = ({ target, met }) => (target ? { true: 'yes', false: 'NO', null: 'unknown' }[met] : '');
  const cells = [
    ['Measure', 'Ours', 'Peer', 'Floor', 'Unit', 'Target', 'Met'],
    ...rows.map((row) =>
      [row.name, row.ours, row.peer, row.floor, row.unit, row.target, formatResult(row)].map((cell) => `${cell ?? ''}`),
    ),
  ];
  const widths = cells[0].map((_, column) => Math.max(...cells.map((line) => line[column].length)));
  const lines = cells
    .toSpliced(
      1,
      0,
      widths.map((width) => '-'.repeat(width)),
    )
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  return [...lines, ...rows.filter(({ note }) => note).map(({ name, note }) => `\n${name}: ${note}`)].join('\n');
}
