// Generates search queries. The seed differs in each run, so that the code cannot be tuned to specific words.
import { agents, eras, people, slugs } from './history.ts';
import { createSeededRandom, vocabulary } from './words.ts';

export const seed = Number(process.env.SEED ?? Date.now() % 1e6);

const [commonWords, rareWords] = [vocabulary.slice(0, 10), vocabulary.slice(20_000)];

const queryGenerators = {
  'a very common word': ({ pick }) => pick(commonWords),
  'a rare word': ({ pick }) => pick(rareWords),
  'a word that is nowhere': ({ hex }) => `x${hex()}`,
  'a very common word and a rare one': ({ pick }) => `${pick(commonWords)} ${pick(rareWords)}`,
  'two to four words': ({ words, size }) => words(size(2, 4)),
  'a phrase': ({ words, size }) => `"${words(size(2, 3))}"`,
  'a phrase of very common words': ({ pick, size }) =>
    `"${Array.from({ length: size(2, 4) }, () => pick(commonWords)).join(' ')}"`,
};

const filterGenerators = [
  () => ({}),
  () => ({}),
  ({ zipf }) => ({ mood: zipf(slugs) }),
  ({ pick }) => ({ author: pick([...people, ...agents]) }),
  ({ pick }) => ({ era: pick(eras) }),
];

/** Combines every query type with every filter, with and without `steps`, `repeatCount` times. */
export function buildSearchQueries(repeatCount) {
  const random = createSeededRandom(seed);
  return Array.from({ length: repeatCount }).flatMap(() =>
    Object.entries(queryGenerators).flatMap(([wording, generateQuery]) =>
      filterGenerators.flatMap((generateFilter) =>
        [false, true].map((steps) => ({
          wording,
          query: { q: generateQuery(random), steps, ...generateFilter(random) },
        })),
      ),
    ),
  );
}
