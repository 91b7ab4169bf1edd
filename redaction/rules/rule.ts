/**
 * One kind of secret. Only `trigger` is searched for, once for all the rules that share it, so text without one is cheap.
 * The other patterns are sticky.
 *
 * Each quantifier is bounded, or is part of a `secret` that can no longer fail and is then skipped. So a scan is linear.
 */
export interface Rule {
  trigger: RegExp;
  /** Tried where `trigger` matches, and ends where a secret may start. Reads at most `maxLookbehind` characters before its end. */
  context: RegExp;
  /** Tried where `context` ends. Matches the text to redact. */
  secret: RegExp;
  /**
   * Tried where `context` ends. Matches up to the end of the input whenever more input could change the match of `secret`.
   * It need not cover a match that ends within `maxLookahead` characters of the end of the input.
   */
  partial: RegExp;
  /** The literals that `secret` starts with, if any. A stream buffers a suffix that is the start of one. */
  prefixes: string[];
  /** Must match where one of `prefixes` starts. */
  boundary?: RegExp;
}

export const maxLookbehind = 512;
export const maxLookahead = 4;

export const createRule = (
  trigger: RegExp,
  context: string,
  secret: string,
  partial: string,
  prefixes: string[] = [],
): Rule => ({
  trigger,
  context: new RegExp(context, 'y'),
  secret: new RegExp(secret, 'y'),
  partial: new RegExp(`(?:${partial})$`, 'y'),
  prefixes,
});

export const joinAlternatives = (...patterns: string[]): string => `(?:${patterns.join('|')})`;

export const ignoreCase = (pattern: string): string => `(?i:${pattern})`;
