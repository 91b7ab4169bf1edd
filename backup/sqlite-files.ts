// tar reads a database and its journal at different times, so a copy of one that is being written may match no commit.
import { chmodSync, chownSync, existsSync, lstatSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { copyRecord } from '../control/record/record-file.ts';
import { getErrorMessage } from '../protocol/errors.ts';
import { requireFreeSpace } from './disk-space.ts';
import { readFileHeader } from './symlinks.ts';
import { addToArchive } from './tar.ts';

const magicHeader = 'SQLite format 3\0';
const sidecarSuffixes = ['-wal', '-shm', '-journal'];

/** Returns the path of the database in `root` that `path` is, or whose sidecar file it is. */
export function findDatabase(root: string, path: string): string | undefined {
  const suffix = sidecarSuffixes.find((candidate) => path.endsWith(candidate));
  return [path, ...(suffix ? [path.slice(0, -suffix.length)] : [])].find(
    (candidate) => `${readFileHeader(join(root, candidate), magicHeader.length)}` === magicHeader,
  );
}

/** Returns `path` in `root` as an absolute path, unless a symlink leads to its directory. */
function findWithoutSymlinks(root: string, path: string): string | undefined {
  const file = join(realpathSync(root), path);
  return existsSync(dirname(file)) && realpathSync(dirname(file)) === dirname(file) ? file : undefined;
}

async function copyDatabase(root: string, path: string, copy: string): Promise<void> {
  const file = findWithoutSymlinks(root, path);
  if (!file) throw new Error('its directory was moved');
  // SQLite would block forever on opening a FIFO.
  for (const suffix of sidecarSuffixes)
    if (lstatSync(file + suffix, { throwIfNoEntry: false })?.isFile() === false)
      throw new Error(`${path}${suffix} is not a regular file`);
  const { mode, uid, gid } = lstatSync(file);
  mkdirSync(dirname(copy), { recursive: true });
  await copyRecord(file, copy, { followLink: false, readonly: true });
  if (process.getuid?.() === 0) chownSync(copy, uid, gid);
  chmodSync(copy, mode & 0o777);
}

/**
 * Appends the database `path` in `root` to `archive` as of one commit, with empty sidecar files that supersede the
 * archived ones. Resolves with an error message if SQLite cannot read it.
 */
export async function appendDatabase(archive: string, root: string, path: string): Promise<string | undefined> {
  const stagingDirectory = `${archive}.staging`;
  const copy = join(stagingDirectory, path);
  const getSize = (suffix: string) => lstatSync(join(root, path + suffix), { throwIfNoEntry: false })?.size ?? 0;
  requireFreeSpace(dirname(archive), 2 * (getSize('') + getSize('-wal')));
  try {
    try {
      await copyDatabase(root, path, copy);
      for (const suffix of sidecarSuffixes) writeFileSync(copy + suffix, '');
    } catch (error) {
      return `${join(root, path)}: The database changed, and SQLite could not copy it: ${getErrorMessage(error)}`;
    }
    const members = ['', ...sidecarSuffixes].map((suffix) => `./${path}${suffix}`);
    return (await addToArchive(archive, stagingDirectory, { members }))[0];
  } finally {
    rmSync(stagingDirectory, { recursive: true, force: true });
  }
}

/** Removes the empty sidecar files that `appendDatabase` archived for the database `path` in `root`. */
export function removeEmptySidecars(root: string, path: string): void {
  for (const suffix of sidecarSuffixes) {
    const file = findWithoutSymlinks(root, path + suffix);
    if (!file || lstatSync(file, { throwIfNoEntry: false })?.size !== 0) continue;
    // An empty sidecar is harmless, so one in a read-only directory stays.
    try {
      rmSync(file);
    } catch {}
  }
}
