// Matches the secrets that `magenta redact` has removed, from one-way fingerprints instead of their text.
import { hash, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { type Redactor, type RedactorStream, redactionMarker, replaceSpans } from '../../redaction/redactor.ts';
import { appendSpan, type Span } from '../../redaction/value-matcher.ts';

/** The rolling hash covers this many UTF-16 code units, so no shorter string has a fingerprint. */
const windowLength = 8;

export const Fingerprint = z.object({
  /** A 16-bit hash of the first `windowLength` code units. It selects the indexes at which `digest` is compared. */
  prefixHash: z.number().int(),
  length: z.number().int().min(windowLength),
  salt: z.string(),
  digest: z.string(),
});
export type Fingerprint = z.infer<typeof Fingerprint>;

export type TextTransform = (text: string) => string;

/** The shift by 4 bits removes a code unit from the 32-bit state after `windowLength` steps. */
const advanceState = (state: number, codeUnit: number): number => ((state << 4) + Math.imul(codeUnit, 0x9e3779b1)) | 0;
const toPrefixHash = (state: number): number => Math.imul(state, 0x85ebca6b) >>> 16;
const computeDigest = (salt: string, text: string): string => hash('sha256', salt + text, 'base64url');

export function createFingerprints(texts: Iterable<string>): Fingerprint[] {
  return [...texts]
    .filter((text) => text.length >= windowLength)
    .map((text) => {
      let state = 0;
      for (let index = 0; index < windowLength; index++) state = advanceState(state, text.charCodeAt(index));
      const salt = randomBytes(16).toString('base64url');
      return { prefixHash: toPrefixHash(state), length: text.length, salt, digest: computeDigest(salt, text) };
    });
}

/** Applies `transform` to each string and each key of a JSON value. */
export function transformStrings<T>(value: T, transform: TextTransform): T {
  if (typeof value === 'string') return transform(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => transformStrings(item, transform)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [transform(key), transformStrings(field, transform)]),
  ) as T;
}

/** Scans a text in one pass, whatever the number of fingerprints. */
export class FingerprintMatcher {
  readonly #byPrefixHash = new Map<number, Fingerprint[]>();

  get isEmpty(): boolean {
    return this.#byPrefixHash.size === 0;
  }

  addFingerprints(fingerprints: Fingerprint[]): void {
    for (const fingerprint of fingerprints)
      this.#byPrefixHash.getOrInsert(fingerprint.prefixHash, []).push(fingerprint);
  }

  redactText(text: string): string {
    return this.isEmpty ? text : replaceSpans(text, this.#scanText(text).spans, 0, text.length);
  }

  /** For a text that was cut off: also replaces a tail that may be the start of a secret. */
  redactTruncatedText(text: string): string {
    const { spans, incompleteIndex } = this.#scanText(text);
    const endIndex = excludeSpan(spans, incompleteIndex);
    return replaceSpans(text, spans, 0, endIndex) + (endIndex < text.length ? redactionMarker : '');
  }

  createStream(): RedactorStream {
    let buffer = '';
    return {
      push: (chunk) => {
        if (this.isEmpty) return chunk;
        const text = buffer + chunk;
        const { spans, incompleteIndex } = this.#scanText(text);
        let endIndex = Math.min(incompleteIndex, Math.max(text.length - windowLength + 1, 0));
        const splitsSurrogatePair = (text.codePointAt(endIndex - 1) ?? 0) > 0xffff;
        endIndex = excludeSpan(spans, splitsSurrogatePair ? endIndex - 1 : endIndex);
        buffer = text.slice(endIndex);
        return replaceSpans(text, spans, 0, endIndex);
      },
      end: () => {
        const text = buffer;
        buffer = '';
        return this.redactText(text);
      },
    };
  }

  /** `spans` are sorted and disjoint. `incompleteIndex` is the first index whose candidate extends past the end of `text`. */
  #scanText(text: string): { spans: Span[]; incompleteIndex: number } {
    const spans: Span[] = [];
    let incompleteIndex = text.length;
    let state = 0;
    for (let index = 0; index < text.length; index++) {
      state = advanceState(state, text.charCodeAt(index));
      const start = index + 1 - windowLength;
      const candidates = start >= 0 && this.#byPrefixHash.get(toPrefixHash(state));
      if (!candidates) continue;
      for (const { length, salt, digest } of candidates) {
        const end = start + length;
        if (end > text.length) incompleteIndex = Math.min(incompleteIndex, start);
        else if (computeDigest(salt, text.slice(start, end)) === digest) appendSpan(spans, [start, end]);
      }
    }
    return { spans, incompleteIndex };
  }
}

/** Moves `index` back to the start of the span that contains it, if there is one. */
const excludeSpan = (spans: Span[], index: number): number =>
  spans.find(([start, end]) => start < index && index < end)?.[0] ?? index;

/** On text, `matcher` runs first: `redactor` may replace one part of a secret, and the rest would no longer match. */
export function combineRedactors(matcher: FingerprintMatcher, redactor: Redactor): Redactor {
  return {
    redactText: (text) => redactor.redactText(matcher.redactText(text)),
    redactValue(value) {
      if (matcher.isEmpty) return redactor.redactValue(value);
      // Here `redactor` runs first, because it bounds the depth of `value`.
      return transformStrings(redactor.redactValue(value), (text) => matcher.redactText(text));
    },
    createStream() {
      const [first, second] = [matcher.createStream(), redactor.createStream()];
      return { push: (chunk) => second.push(first.push(chunk)), end: () => second.push(first.end()) + second.end() };
    },
  };
}
