import { formatRules } from './rules/format-rules.ts';
import { nameRules } from './rules/name-rules.ts';
import { maxLookahead, maxLookbehind } from './rules/rule.ts';
import { syntaxRules } from './rules/syntax-rules.ts';
import { isSecretName } from './secret-names.ts';
import { appendSpan, createValueMatcher, type Matches, type Span, type ValueMatcher } from './value-matcher.ts';

export const redactionMarker = '[REDACTED]';

/** A shorter configured value would match ordinary words. */
export const minSecretLength = 8;
const maxValueDepth = 32;

const rulesByTrigger = Map.groupBy([...formatRules, ...nameRules, ...syntaxRules], ({ trigger }) => trigger);

/** Returns the end of the match of the sticky `pattern` at `index`. */
function findMatchEnd(pattern: RegExp, text: string, index: number): number | undefined {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** Returns the start of the longest suffix of `text` that is the start of a rule's prefix, or the length of `text`. */
function findPartialPrefix(text: string, fromIndex: number): number {
  let firstIndex = text.length;
  for (const { prefixes, boundary } of formatRules) {
    for (const prefix of prefixes) {
      const initial = prefix.charAt(0);
      const isPartialAt = (index: number) =>
        prefix.startsWith(text.slice(index)) && (!boundary || findMatchEnd(boundary, text, index) === index);
      let index = text.indexOf(initial, Math.max(fromIndex, text.length - prefix.length + 1));
      while (index !== -1 && !isPartialAt(index)) index = text.indexOf(initial, index + 1);
      if (index !== -1) firstIndex = Math.min(firstIndex, index);
    }
  }
  return firstIndex;
}

/** Finds the secrets that start at or after `fromIndex`. With `isFinal`, no more input follows, and nothing is pending. */
function findSecrets(matchValues: ValueMatcher, text: string, fromIndex: number, isFinal: boolean): Matches {
  const { spans, pendingIndex: pendingValueIndex } = matchValues(text, fromIndex);
  let pendingIndex = isFinal ? text.length : Math.min(pendingValueIndex, findPartialPrefix(text, fromIndex));
  for (const [trigger, rules] of rulesByTrigger) {
    /** Each rule's last match, inside which the rule is not tried again. */
    const lastSpans: Span[] = [];
    trigger.lastIndex = 0;
    for (let match = trigger.exec(text); match; match = trigger.exec(text)) {
      trigger.lastIndex = match.index + 1;
      for (const [ruleIndex, { context, secret, partial }] of rules.entries()) {
        const start = findMatchEnd(context, text, match.index);
        if (start === undefined || start < fromIndex) continue;
        const lastSpan = lastSpans[ruleIndex];
        if (lastSpan && lastSpan[0] <= start && start < lastSpan[1]) continue;
        const end = findMatchEnd(secret, text, start);
        if (!isFinal && start < pendingIndex) {
          const isNearEnd = end !== undefined && end + maxLookahead >= text.length;
          if (isNearEnd || findMatchEnd(partial, text, start) !== undefined) pendingIndex = start;
        }
        if (end === undefined) continue;
        lastSpans[ruleIndex] = [start, end];
        spans.push([start, end]);
      }
    }
  }
  const mergedSpans: Span[] = [];
  for (const span of spans.sort((left, right) => left[0] - right[0])) appendSpan(mergedSpans, span);
  return { spans: mergedSpans, pendingIndex };
}

/** Returns `text` from `fromIndex` to `toIndex`, with `redactionMarker` in place of each of `spans`. */
export function replaceSpans(text: string, spans: Span[], fromIndex: number, toIndex: number): string {
  let output = '';
  let cursor = fromIndex;
  for (const [start, end] of spans) {
    if (end > toIndex) break;
    output += text.slice(cursor, start) + redactionMarker;
    cursor = end;
  }
  return output + text.slice(cursor, toIndex);
}

export interface RedactorStream {
  /** Returns the redacted text that no later chunk can change, which may be empty. */
  push(chunk: string): string;
  /** Returns the buffered text, redacted. */
  end(): string;
}

export interface Redactor {
  redactText(text: string): string;
  /** Redacts each string in a JSON value. A string whose field has a secret's name is replaced entirely. */
  redactValue<T>(value: T): T;
  /** For any split of a text into chunks, the concatenated output equals the result of `redactText`. */
  createStream(): RedactorStream;
}

/** Redacts what the rules match, and each of `secrets` that has at least `minSecretLength` characters. */
export const createRedactor = (secrets: string[] = []): Redactor =>
  createRedactorWithMatcher(createValueMatcher(secrets.filter(({ length }) => length >= minSecretLength)));

/** Redacts what the rules match, and what `matchValues` finds. */
export function createRedactorWithMatcher(matchValues: ValueMatcher): Redactor {
  const redactText = (text: string): string =>
    replaceSpans(text, findSecrets(matchValues, text, 0, true).spans, 0, text.length);

  function redactNested(value: unknown, depth: number): unknown {
    if (typeof value === 'string') return redactText(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > maxValueDepth) return redactionMarker;
    if (Array.isArray(value)) return value.map((item) => redactNested(item, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([name, field]) => [
        redactText(name),
        typeof field === 'string' && isSecretName(name) ? redactionMarker : redactNested(field, depth + 1),
      ]),
    );
  }

  function createStream(): RedactorStream {
    /** The first `emittedLength` characters have been returned already, and are kept for lookbehinds. */
    let buffer = '';
    let emittedLength = 0;
    let pendingLength = 0;
    function flushBuffer(isFinal: boolean): string {
      const { spans, pendingIndex } = findSecrets(matchValues, buffer, emittedLength, isFinal);
      const flushIndex = spans.find(([start, end]) => start < pendingIndex && pendingIndex < end)?.[0] ?? pendingIndex;
      const output = replaceSpans(buffer, spans, emittedLength, flushIndex);
      pendingLength = buffer.length - flushIndex;
      emittedLength = Math.min(flushIndex, maxLookbehind);
      buffer = buffer.slice(flushIndex - emittedLength);
      return output;
    }
    return {
      push(chunk) {
        buffer += chunk;
        // A long pending suffix is scanned again only after it has grown by an eighth, which keeps the total time linear.
        return pendingLength > 1024 && buffer.length - emittedLength < pendingLength * 1.125 ? '' : flushBuffer(false);
      },
      end: () => flushBuffer(true),
    };
  }

  return { redactText, redactValue: <T>(value: T) => redactNested(value, 0) as T, createStream };
}
