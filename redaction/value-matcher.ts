// Finds many exact values in one pass, so that the cost of a text barely depends on the number of values.

export type Span = [start: number, end: number];

export interface Matches {
  spans: Span[];
  /** The first index whose result more input could change, or the length of the text. */
  pendingIndex: number;
}

/** Searches `text` from `fromIndex` on. */
export type ValueMatcher = (text: string, fromIndex: number) => Matches;

/** The number of leading characters that are hashed, and so the minimum length of a value. */
export const minValueLength = 6;
const filterSize = 2 ** 18;

/** Appends `span` to `spans`, which are sorted by start, or merges it into the last one if they overlap. */
export function appendSpan(spans: Span[], span: Span): void {
  const previous = spans.at(-1);
  if (previous && span[0] < previous[1]) previous[1] = Math.max(previous[1], span[1]);
  else spans.push(span);
}

function hashPrefix(text: string, start: number): number {
  let hash = 0;
  for (let index = start; index < start + minValueLength; index++) hash = (hash * 131 + text.charCodeAt(index)) | 0;
  return hash & (filterSize - 1);
}

/** `value` as written, as JSON, in a URL and in base64. */
const listEncodings = (value: string): string[] => [
  value,
  JSON.stringify(value).slice(1, -1),
  encodeURIComponent(value.toWellFormed()),
  // Without its last group, which depends on what follows the value.
  Buffer.from(value).toString('base64').slice(0, -4),
];

export function createValueMatcher(values: string[]): ValueMatcher {
  const literals = [...new Set(values.flatMap(listEncodings))].filter(({ length }) => length >= minValueLength).sort();
  if (literals.length === 0) return (text) => ({ spans: [], pendingIndex: text.length });

  const prefixFilter = new Uint8Array(filterSize);
  /** For each literal, the longest other literal that it starts with. */
  const parents = new Map<string, string | undefined>();
  let maxLength = 0;

  /** Returns the longest literal that `text` starts with, given the last literal that sorts at or before `text`. */
  function findLongestPrefix(text: string, predecessor: string | undefined): string | undefined {
    let literal = predecessor;
    while (literal !== undefined && !text.startsWith(literal)) literal = parents.get(literal);
    return literal;
  }

  for (const [index, literal] of literals.entries()) {
    prefixFilter[hashPrefix(literal, 0)] = 1;
    parents.set(literal, findLongestPrefix(literal, literals[index - 1]));
    maxLength = Math.max(maxLength, literal.length);
  }

  /** Returns the index of the first literal that sorts after `text`. */
  function findUpperBound(text: string): number {
    let [low, high] = [0, literals.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((literals[middle] ?? '') <= text) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  return (text, fromIndex) => {
    const spans: Span[] = [];
    let pendingIndex = text.length;
    for (let index = fromIndex; index < text.length; index++) {
      if (index + minValueLength <= text.length && !prefixFilter[hashPrefix(text, index)]) continue;
      const candidate = text.slice(index, index + maxLength);
      const upperBound = findUpperBound(candidate);
      if (index < pendingIndex && literals[upperBound]?.startsWith(candidate)) pendingIndex = index;
      const literal = findLongestPrefix(candidate, literals[upperBound - 1]);
      if (literal) appendSpan(spans, [index, index + literal.length]);
    }
    return { spans, pendingIndex };
  };
}
