import { hash } from 'node:crypto';

/** One stream of seeded choices. Each actor has its own, so that its choices do not depend on who ran first. */
export function createRandom(seed) {
  let drawCount = 0;
  const below = (count) => hash('sha256', `${seed} ${drawCount++}`, 'buffer').readUInt32BE() % count;
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: below(2 ** 30) }))
        .sort((left, right) => left.place - right.place)
        .map(({ item }) => item),
    /** Another stream. */
    split: () => createRandom(below(2 ** 20)),
  };
}
