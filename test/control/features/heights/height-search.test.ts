import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockSearch } from '../../../../control/features/heights/height-search.ts';
import { computeExpectedHeight } from '../../../support/chain/chain.ts';

const start = 1_700_000_000;
const createGapsArbitrary = (gap) => fc.array(gap, { minLength: 1, maxLength: 400, size: 'max' });
const createSlottedGapsArbitrary = (seconds) =>
  createGapsArbitrary(
    fc
      .oneof({ arbitrary: fc.constant(1), weight: 8 }, fc.integer({ min: 2, max: 4 }), fc.constant(5000))
      .map((slots) => slots * seconds),
  );
const anyGaps = createGapsArbitrary(
  fc.oneof({ arbitrary: fc.integer({ min: 0, max: 30 }), weight: 20 }, fc.constant(1_000_000)),
);
const sum = (numbers) => numbers.reduce((total, value) => total + value, 0);

/** Generates the intervals between a chain's blocks, and the slot schedule that the search is given. */
const chains = fc.oneof(
  fc
    .constantFrom(2, 5, 12)
    .chain((seconds) => createSlottedGapsArbitrary(seconds).map((gaps) => [gaps, { seconds, since: 0 }])),
  anyGaps.map((gaps) => [gaps, undefined]),
  fc
    .tuple(createGapsArbitrary(fc.integer({ min: 1, max: 60 })), createSlottedGapsArbitrary(12))
    .map(([work, stake]) => [[...work, ...stake], { seconds: 12, since: start + sum(work) }]),
);

function buildBlockTimes(gaps) {
  const times = [start];
  for (const gap of gaps) times.push(times.at(-1) + gap);
  return times;
}

/** A node that has the blocks from number `first`. `rounds` records the block numbers of each request. */
function createPrunedNode(times, first = 0) {
  const rounds = [];
  async function* fetch(numbers) {
    if (rounds.push(numbers) > 1000) throw new Error('The search does not end.');
    for (const number of numbers) yield { number, time: number < first ? undefined : times[number] };
  }
  return { rounds, fetch, head: { number: times.length - 1, time: times.at(-1) } };
}

test('a height is exact, and is returned for exactly the times that the node can prove', async () => {
  const nearBlock = fc.tuple(fc.nat(), fc.integer({ min: -13, max: 13 }));
  const batches = fc.array(fc.array(nearBlock, { maxLength: 60, size: 'max' }), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(chains, batches, fc.option(fc.nat()), async ([gaps, slots], requestedBatches, pruned) => {
      const times = buildBlockTimes(gaps);
      const first = Math.max((pruned ?? 0) % times.length, 1);
      const { rounds, fetch, head } = createPrunedNode(times, first);
      const search = new BlockSearch(slots);
      for (const batch of requestedBatches) {
        const targetTimes = batch.map(([block, offset]) => times[block % times.length] + offset);
        const provable = targetTimes.filter((time) => time >= times[first] && time < head.time);
        const previousRoundCount = rounds.length;
        const expected = new Map(provable.map((time) => [time, computeExpectedHeight(times, time)]));
        expect(await search.findHeights(targetTimes, head, fetch)).toEqual(expected);
        expect(rounds.length - previousRoundCount).toBeLessThanOrEqual(6 + 4 * Math.ceil(Math.log2(times.length)));
      }
      expect(new Set(rounds.flat()).size).toBe(rounds.flat().length);
    }),
    { numRuns: 500 },
  );
});

test('a slot schedule that the blocks violate is discarded', async () => {
  const times = buildBlockTimes(Array(1000).fill(6));
  const { fetch, head } = createPrunedNode(times);
  const heights = await new BlockSearch({ seconds: 12, since: 0 }).findHeights([times[500] + 7], head, fetch);
  expect([...heights.values()]).toEqual([501]);
});

test('without missed slots, one block proves any number of heights', async () => {
  const times = buildBlockTimes(Array(5000).fill(12));
  const { rounds, fetch, head } = createPrunedNode(times);
  const heights = await new BlockSearch({ seconds: 12, since: 0 }).findHeights(times.slice(100), head, fetch);
  expect([heights.size, rounds]).toEqual([4900, [[100]]]);
});

test('blocks that contradict each other give no height', async () => {
  const times = buildBlockTimes(Array(100).fill(12));
  const { fetch, head } = createPrunedNode(times.map((time, number) => (number < 100 ? time + 5000 : time)));
  await expect(new BlockSearch(undefined).findHeights([times[50]], head, fetch)).rejects.toThrow('contradicts');
});
