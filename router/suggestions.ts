import { distance } from 'fastest-levenshtein';

/** Returns up to three of `slugs` that are similar to `input`, by ascending edit distance. */
export function suggestSlugs(input: string, slugs: string[]): string[] {
  const word = input.toLowerCase().slice(0, 200);
  const maxDistance = Math.max(2, word.length / 3);
  return slugs
    .map((slug) => ({ slug, editDistance: distance(word, slug) }))
    .filter(({ slug, editDistance }) => editDistance <= maxDistance || (word.length >= 3 && slug.includes(word)))
    .sort((a, b) => a.editDistance - b.editDistance)
    .slice(0, 3)
    .map(({ slug }) => slug);
}
