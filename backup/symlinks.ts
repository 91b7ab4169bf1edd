// On a host, backup and restore run as root among files that control and the containers can replace with symlinks.
import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { buildLayout } from '../host/layout.ts';
import { MagentaError } from '../protocol/errors.ts';

/** Returns `path` or its ancestor below `root` that is a symlink, if there is one. */
export function findSymlink(root: string, path: string): string | undefined {
  for (let ancestor = path; ancestor.startsWith(`${root}/`); ancestor = dirname(ancestor))
    if (lstatSync(ancestor, { throwIfNoEntry: false })?.isSymbolicLink()) return ancestor;
  return undefined;
}

/**
 * Throws if `path` or an ancestor is a symlink in control's directory or a container's home. The result is valid only
 * while control and the containers are stopped. The entries of `homeDirectory` itself are root's, and may be symlinks.
 */
export function rejectSymlinks(homeDirectory: string, path: string): void {
  const { control, homes } = buildLayout(homeDirectory);
  const link = findSymlink(control, path) ?? findSymlink(homes, path);
  if (link)
    throw new MagentaError('conflict', `${link} is a link, which root does not follow. Remove it, and try again.`);
}

/** Calls `use` with a path to the inode of `directory`, which stays valid if `directory` is replaced. Linux only. */
export async function withPinnedDirectory<T>(directory: string, use: (path: string) => Promise<T>): Promise<T> {
  const descriptor = openSync(directory, constants.O_DIRECTORY | constants.O_NOFOLLOW);
  return use(`/proc/${process.pid}/fd/${descriptor}`).finally(() => closeSync(descriptor));
}

/** Returns the result of `read`, or undefined if `file` is not a readable regular file. */
function withRegularFile<T>(file: string, read: (descriptor: number, size: number) => T): T | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    return stats.isFile() ? read(descriptor, stats.size) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Returns undefined unless `file` is a readable regular file of at most `maxBytes`. */
export const readRegularFile = (file: string, maxBytes: number): Buffer | undefined =>
  withRegularFile(file, (descriptor, size) => (size <= maxBytes ? readFileSync(descriptor) : undefined));

/** Returns the first `byteCount` bytes of `file`, or undefined unless it is a readable regular file. */
export const readFileHeader = (file: string, byteCount: number): Buffer | undefined =>
  withRegularFile(file, (descriptor) => {
    const buffer = Buffer.alloc(byteCount);
    return buffer.subarray(0, readSync(descriptor, buffer));
  });
