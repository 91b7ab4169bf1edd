import { dirname, join, resolve } from 'node:path';
import type { FileSystem } from '../files/file-system.ts';

/** The git directory that the worktree with `gitDirectory` shares with the other worktrees of its repo. */
export async function getCommonDirectory(fs: FileSystem, gitDirectory: string): Promise<string> {
  return (await readPointer(fs, join(gitDirectory, 'commondir'))) ?? gitDirectory;
}

/** The absolute path in one of git's one-line pointer files. A relative one is resolved against `baseDirectory`. */
export async function readPointer(
  fs: FileSystem,
  file: string,
  baseDirectory = dirname(file),
): Promise<string | undefined> {
  if (!(await fs.findStats(file))?.isFile()) return undefined;
  return resolve(baseDirectory, (await fs.readText(file))?.replace(/^gitdir: /, '').trimEnd() ?? '');
}
