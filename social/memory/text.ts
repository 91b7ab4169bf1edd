// Normalizes and measures the text in memory.
import { MagentaError } from '../../protocol/errors.ts';

/** Converts `text` to well-formed NFC with `\n` line endings, and removes a byte order mark and trailing whitespace. */
export const normalizeText = (text: string): string =>
  text
    .toWellFormed()
    .normalize('NFC')
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?|[\u0085\u2028\u2029]/g, '\n')
    .trimEnd();

export const countCharacters = (text: string): number => [...text].length;

export const splitLines = (text: string): string[] => (text === '' ? [] : text.split('\n'));

/**
 * Throws `too_large` if `storedText` exceeds `limit`, which rolls back the transaction. Pass the text as stored,
 * because redaction can lengthen it.
 */
export function requireWithinLimit(subject: string, storedText: string, limit: number, advice: string): void {
  const size = countCharacters(storedText);
  if (size > limit)
    throw new MagentaError('too_large', `${subject} would have ${size} characters, and holds ${limit}. ${advice}`);
}

/** Removes differences of case, accents and character width from `text`. */
export const foldText = (text: string): string =>
  (/\P{ASCII}/u.test(text) ? text.normalize('NFKD').replace(/[\u0300-\u036f]/g, '') : text).toLowerCase();
