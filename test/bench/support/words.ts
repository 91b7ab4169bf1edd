// A seeded random generator, and a synthetic vocabulary with the word frequencies of a natural language.

const syllables = [...'bdfgklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));

/** A lower `rank` gives a shorter word. */
export const getWordAt = (rank) =>
  syllables[rank % syllables.length] +
  (rank < syllables.length ? '' : getWordAt(Math.floor(rank / syllables.length) - 1));

export const vocabulary = Array.from({ length: 100_000 }, (_, rank) => getWordAt(rank));

export function createSeededRandom(seed) {
  // xorshift32
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  function nextUint32() {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  }
  const nextFraction = () => nextUint32() / 2 ** 32;
  const hex = () => nextUint32().toString(16).padStart(8, '0');
  /** Zipf's law: the item at rank r comes about 1/r as often as the first. */
  const zipf = (items) => items[Math.floor(Math.exp(nextFraction() * Math.log(items.length + 1))) - 1];
  return {
    hex,
    zipf,
    chance: (probability) => nextFraction() < probability,
    pick: (items) => items[Math.floor(nextFraction() * items.length)],
    /** Returns a log-uniform integer from `min` to `max`. */
    size: (min, max) => Math.round(min * (max / min) ** nextFraction()),
    uuid: () => `${hex()}${hex()}${hex()}${hex()}`.replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-'),
    words(count) {
      let text = zipf(vocabulary);
      for (let wordCount = 1; wordCount < count; wordCount++)
        text += (wordCount % 12 === 0 ? '.\n' : ' ') + zipf(vocabulary);
      return text;
    },
  };
}
