import { readFileSync, statSync } from 'node:fs';
import { MagentaError } from '../../protocol/errors.ts';

const maxBytes = 1 << 20;

/** Reads the UTF-8 `file`, of at most 1 MB, and normalizes its line endings. */
export function readTextFile(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat || stat.isDirectory()) throw new MagentaError('not_found', `There is no file ${file}. Check the path.`);
  if (stat.size > maxBytes)
    throw new MagentaError('too_large', `${file} is over 1 MB. Check that it is the right file.`);
  const text = new TextDecoder().decode(readFileSync(file));
  if (/[\0\uFFFD]/.test(text)) throw new MagentaError('bad_request', `${file} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
