// Case-insensitive and accent-insensitive matching of a query against names and messages.

const normalizeText = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/**
 * Returns up to `limit` items with a name that contains `query`, ranked: exact match, prefix, word prefix, substring.
 */
export function findBestMatches<T>(items: T[], query: string, getNames: (item: T) => string[], limit: number): T[] {
  const normalizedQuery = normalizeText(query.trim());
  function getRank(name: string): number {
    const index = name.indexOf(normalizedQuery);
    if (index <= 0) return index < 0 ? Number.POSITIVE_INFINITY : Number(name !== normalizedQuery);
    return /[\s._-]/.test(name.charAt(index - 1)) ? 2 : 3;
  }
  return items
    .map((item) => ({ item, rank: Math.min(...getNames(item).map(normalizeText).map(getRank)) }))
    .filter(({ rank }) => Number.isFinite(rank))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, limit)
    .map(({ item }) => item);
}

const leadingContextLength = 50;
const snippetLength = 240;

/**
 * Returns the part of `text` around the first match of a word of `query`, split so that odd indexes are the matches.
 */
export function buildSnippet(text: string, query: string): string[] {
  const singleLine = text.normalize('NFC').replace(/\s+/g, ' ').trim();
  const words = (normalizeText(query).match(/[\p{L}\p{N}]+/gu) ?? []).sort((a, b) => b.length - a.length);
  // Normalize only where the length is preserved, so that offsets in `normalized` are valid in `singleLine`.
  const normalized = singleLine.replace(/\p{L}/gu, (letter) =>
    normalizeText(letter).length === letter.length ? normalizeText(letter) : letter,
  );
  // Caseless scripts, such as Chinese, have no spaces between words, so they need no word boundary.
  const pattern = new RegExp(
    `(?:(?<![\\p{LC}\\p{N}])|(?=\\p{Lo}))(?:${words.join('|')})(?:(?![\\p{LC}\\p{N}])|(?<=\\p{Lo}))`,
    'gu',
  );
  const firstMatchIndex = words.length > 0 ? Math.max(0, normalized.search(pattern)) : 0;
  const spaceIndex = singleLine.indexOf(' ', firstMatchIndex - leadingContextLength);
  const start =
    firstMatchIndex <= leadingContextLength
      ? 0
      : spaceIndex >= 0 && spaceIndex < firstMatchIndex
        ? spaceIndex + 1
        : firstMatchIndex - leadingContextLength;
  const end = start + snippetLength;
  const boundaries = [start];
  for (const match of words.length > 0 ? normalized.slice(start, end).matchAll(pattern) : []) {
    boundaries.push(start + match.index, start + match.index + match[0].length);
  }
  return boundaries.map((offset, index) => {
    const prefix = index === 0 && start > 0 ? '…' : '';
    const suffix = index === boundaries.length - 1 && end < singleLine.length ? '…' : '';
    return prefix + singleLine.slice(offset, boundaries[index + 1] ?? end).toWellFormed() + suffix;
  });
}
