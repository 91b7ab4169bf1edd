// Finds the private files among a diff's paths. A path is handled as bytes, since a name need not be UTF-8.
import { isUtf8 } from 'node:buffer';
import { containsPrivateKey, isPrivatePath } from '../../redaction/private-files.ts';
import type { FileSystem } from '../files/file-system.ts';
import { type Git, splitLines } from './git.ts';

export interface PrivateChange {
  /** For display only: an invalid byte is U+FFFD. */
  path: string;
  /** Select the file, and exclude it, in a git command. */
  pathspec: string;
  excludePathspec: string;
}

const escapedCharacters: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Reverses the C-style quoting of `core.quotePath`. */
function unquotePath(quotedPath: string): Buffer {
  const bytes = quotedPath
    .replace(/^"(.*)"$/, '$1')
    .replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, character: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (escapedCharacters[character] ?? character),
    );
  return Buffer.from(bytes, 'latin1');
}

/** Node cannot put invalid UTF-8 in an argument, so such a path becomes a glob with a class for each non-ASCII byte. */
function describeChange(bytes: Buffer): PrivateChange {
  const path = bytes.toString();
  const glob = bytes
    .toString('latin1')
    .replace(/[\\*?[]/g, '\\$&')
    .replace(/[\x80-\xff]/g, '[^ -~]');
  const [magic, pattern] = isUtf8(bytes) ? ['literal', path] : ['glob', glob];
  return { path, pathspec: `:(${magic})${pattern}`, excludePathspec: `:(exclude,${magic})${pattern}` };
}

async function isPrivateKeyFile(fs: FileSystem, file: Buffer, maxBytes: number): Promise<boolean> {
  const stats = await fs.findTargetStats(file);
  if (!stats?.isFile() || stats.size > maxBytes) return false;
  return containsPrivateKey((await fs.readBytes(file))?.toString('latin1') ?? '');
}

/**
 * Runs the git diff command `diffArgs`, which has `--name-only` and no `-z`, and returns the files that are private by
 * name or by their content in `directory`. A file over `maxBytes` is not read.
 */
export async function listPrivateChanges(
  fs: FileSystem,
  git: Git,
  directory: string,
  diffArgs: string[],
  maxBytes: number,
): Promise<PrivateChange[]> {
  const changes: PrivateChange[] = [];
  for (const bytes of splitLines(await git(['-c', 'core.quotePath=true', ...diffArgs])).map(unquotePath)) {
    const file = Buffer.concat([Buffer.from(`${directory}/`), bytes]);
    if (isPrivatePath(bytes.toString()) || (await isPrivateKeyFile(fs, file, maxBytes)))
      changes.push(describeChange(bytes));
  }
  return changes;
}
