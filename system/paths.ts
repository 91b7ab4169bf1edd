import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

/** Whether `path` is `directory` or lies under it. Both are absolute and normalized. */
export const isWithin = (directory: string, path: string): boolean =>
  `${path}${sep}`.startsWith(directory === sep ? sep : `${directory}${sep}`);

/** Resolves the symlinks in `path`. Returns undefined if it does not exist or cannot be accessed. */
export function findRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/**
 * Returns a function like `findRealPath`, which also returns undefined for a path whose resolution passes through one
 * of `untrustedDirectories`: whoever can write there chooses the result.
 */
export function createTrustedResolver(untrustedDirectories: string[]): (path: string) => string | undefined {
  const realDirectories = untrustedDirectories.flatMap((directory) => findRealPath(directory) ?? []);
  const cache = new Map<string, string | undefined>([[sep, sep]]);
  function resolvePath(path: string): string | undefined {
    if (cache.has(path)) return cache.get(path);
    // This entry ends a symlink loop.
    cache.set(path, undefined);
    const parent = resolvePath(dirname(path));
    const entry = parent && join(parent, basename(path));
    if (!entry || realDirectories.some((directory) => isWithin(directory, entry))) return undefined;
    const isSymlink = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
    cache.set(path, isSymlink ? resolvePath(resolve(parent, readlinkSync(entry))) : entry);
    return cache.get(path);
  }
  return (path) => {
    const realPath = findRealPath(path);
    return realPath && resolvePath(resolve(path)) === realPath ? realPath : undefined;
  };
}
