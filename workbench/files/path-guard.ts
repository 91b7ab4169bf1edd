// The keeper is not sandboxed, but it accesses paths that sandboxed code can redirect with a symlink or a pointer file.
// A PathGuard resolves each path, and allows only the access that the sandbox itself has to the result.
import { closeSync, constants, lstatSync, openSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import { isWithin } from '../../system/paths.ts';
import { type AccessRule, findAccess } from '../../system/sandbox/sandbox.ts';

/** A Buffer holds a name that is not UTF-8. */
export type FilePath = string | Buffer;
type AccessMode = 'read' | 'write';

export interface PinnedFile extends Disposable {
  /** On Linux `/proc/self/fd/N`, which keeps naming the same file whatever is renamed or replaced afterwards. */
  path: string;
  resolveRealPath(): string;
}

/** Linux's flag for a descriptor that only names a file: it needs no permission, and opens no device or FIFO. */
const O_PATH = 0o10000000;

export const appendName = (directory: string, name: FilePath): Buffer =>
  Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(name)]);

/** The calls are synchronous, since they read no content and cost less than a round trip to the thread pool. */
function pinFile(path: FilePath, flags = 0): PinnedFile {
  if (process.platform !== 'linux') {
    const realPath = realpathSync.native(path);
    return { path: realPath, resolveRealPath: () => realPath, [Symbol.dispose]() {} };
  }
  const descriptor = openSync(path, O_PATH | flags);
  const descriptorPath = `/proc/self/fd/${descriptor}`;
  return {
    path: descriptorPath,
    resolveRealPath: () => readlinkSync(descriptorPath),
    [Symbol.dispose]: () => closeSync(descriptor),
  };
}

/** Pins `entry`, whose parent is pinned, without following it if it is a symlink. */
export function pinEntry(entry: FilePath): PinnedFile {
  // On Linux, a symlink that appears after this check is pinned itself, and opening it fails with ELOOP.
  if (lstatSync(entry).isSymbolicLink()) throw new MagentaError('conflict', `${entry} was replaced by a symlink.`);
  return pinFile(entry, constants.O_NOFOLLOW);
}

/** Runs `task`, and puts `originalPath` in place of the descriptor's path in its error message. */
async function withOriginalPath<T>(pinned: PinnedFile, originalPath: FilePath, task: () => Promise<T>): Promise<T> {
  try {
    return await task();
  } catch (error) {
    const pattern = new RegExp(`${RegExp.escape(pinned.path)}(?!\\d)`, 'g');
    if (error instanceof Error) error.message = error.message.replace(pattern, () => `${originalPath}`);
    throw error;
  }
}

export class PathGuard {
  readonly #rules: AccessRule[];

  /** A later rule of `rules` overrides an earlier one. */
  constructor(rules: AccessRule[]) {
    this.#rules = rules;
  }

  /** Returns a guard that also allows writing under `directory`, which has no symlink in it. */
  extend(directory: string): PathGuard {
    return new PathGuard([...this.#rules, { path: directory, access: 'write' }]);
  }

  /** Follows every symlink in `path`, and calls `task` with a pinned path of the result. */
  async withTarget<T>(path: FilePath, mode: AccessMode, task: (target: string, realPath: string) => Promise<T>) {
    using target = pinFile(path);
    const realPath = target.resolveRealPath();
    this.#requireAccess(path, realPath, mode);
    return await withOriginalPath(target, path, () => task(target.path, realPath));
  }

  /** Calls `task` with `path` under its pinned parent `directory`. `task` must not follow a symlink at `entry`. */
  async withEntry<T>(path: string, mode: AccessMode, task: (entry: string, directory: string) => Promise<T>) {
    const name = basename(path);
    using directory = pinFile(dirname(path));
    const realPath = join(directory.resolveRealPath(), name);
    this.#requireAccess(path, realPath, mode);
    // The sandbox cannot rename or delete a mount point, and a recursive operation must not enter a denied one.
    const hasMountPoint = this.#rules.some(
      (rule) => isWithin(realPath, rule.path) && (mode === 'write' || rule.access === 'hidden'),
    );
    if (hasMountPoint) throw new MagentaError('forbidden', `${path} contains a directory that the sandbox mounts.`);
    return await withOriginalPath(directory, dirname(path), () => task(`${directory.path}/${name}`, directory.path));
  }

  #requireAccess(path: FilePath, realPath: string, mode: AccessMode): void {
    const access = findAccess(this.#rules, realPath);
    if (access === 'write' || access === mode) return;
    throw new MagentaError(
      'forbidden',
      `${path} resolves to a path that the sandbox may not ${mode}. Remove the symlink or the git setting that leads ` +
        `there, or list its target under \`sandbox.${mode}\` in magenta.yaml.`,
    );
  }
}
