// Recursive operations on an entry of a pinned directory. Each level is pinned before it is read, so a directory that
// is replaced by a symlink meanwhile cannot redirect them, as it can Node's `rm` and `cp`.
import { constants } from 'node:fs';
import {
  chmod,
  copyFile,
  lstat,
  lutimes,
  mkdir,
  open,
  readdir,
  readlink,
  rmdir,
  stat,
  symlink,
  unlink,
} from 'node:fs/promises';
import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { appendName, type FilePath, pinEntry } from './path-guard.ts';

/** How often a directory is emptied again, when a process creates files in it during its removal. */
const maxRemovalRetries = 3;

/** Resolves with undefined if the path does not exist. Any other error is thrown, so an unreadable path is not absent. */
export const ignoreNotFound = <T>(operation: Promise<T>): Promise<T | undefined> =>
  operation.catch((error) => {
    if (getErrorCode(error) === 'ENOENT' || getErrorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  });

/** Flushes a file's content, or a directory's entries, to disk. */
export async function syncPath(pinnedPath: string): Promise<void> {
  await using handle = await open(pinnedPath, 'r');
  await handle.sync();
}

/** Opening a FIFO would block a thread of the pool. */
export async function requireRegularFile(pinnedPath: string): Promise<void> {
  if (!(await stat(pinnedPath)).isFile()) throw new MagentaError('forbidden', `${pinnedPath} is not a regular file.`);
}

async function removeChildren(entry: FilePath): Promise<void> {
  using directory = pinEntry(entry);
  const children = await readdir(directory.path, { withFileTypes: true, encoding: 'buffer' });
  const { files = [], directories = [] } = Object.groupBy(children, (child) =>
    child.isDirectory() ? 'directories' : 'files',
  );
  const removals = files.map(({ name }) => ignoreNotFound(unlink(appendName(directory.path, name))));
  // The descriptor's number may be reused once it is closed, so no removal may outlive it.
  await Promise.allSettled(removals);
  await Promise.all(removals);
  for (const { name } of directories) await removeEntry(appendName(directory.path, name));
}

export async function removeEntry(entry: FilePath, retryCount = 0): Promise<void> {
  const stats = await ignoreNotFound(lstat(entry));
  if (!stats?.isDirectory()) return stats && ignoreNotFound(unlink(entry));
  await ignoreNotFound(removeChildren(entry));
  await ignoreNotFound(rmdir(entry)).catch((error) => {
    if (getErrorCode(error) !== 'ENOTEMPTY' || retryCount === maxRemovalRetries) throw error;
    return removeEntry(entry, retryCount + 1);
  });
}

/** Copies a regular file with its timestamps, rounded down to milliseconds. `targetEntry` must not exist. */
export async function copyRegularFile(pinnedPath: string, targetEntry: FilePath): Promise<void> {
  await requireRegularFile(pinnedPath);
  const { atime, mtimeMs } = await stat(pinnedPath);
  await copyFile(pinnedPath, targetEntry, constants.COPYFILE_EXCL);
  await lutimes(targetEntry, atime, Math.floor(mtimeMs) / 1000);
}

/** Copies symlinks as symlinks, skips sockets and FIFOs, and flushes each copy. `targetEntry` must not exist. */
export async function copyEntry(sourceEntry: FilePath, targetEntry: FilePath): Promise<void> {
  const stats = await lstat(sourceEntry);
  if (stats.isSymbolicLink()) return symlink(await readlink(sourceEntry, 'buffer'), targetEntry);
  if (stats.isSocket() || stats.isFIFO()) return;
  using source = pinEntry(sourceEntry);
  await (stats.isDirectory() ? mkdir(targetEntry) : copyRegularFile(source.path, targetEntry));
  using target = pinEntry(targetEntry);
  if (stats.isDirectory()) {
    for (const name of await readdir(source.path, 'buffer')) {
      await copyEntry(appendName(source.path, name), appendName(target.path, name));
    }
    await chmod(target.path, stats.mode);
  } else await requireRegularFile(target.path);
  await syncPath(target.path);
}
