// Every access by the keeper to a path that a Mood's code can influence.
import { randomUUID } from 'node:crypto';
import type { Dirent, Stats } from 'node:fs';
import {
  chmod,
  type FileHandle,
  glob,
  link,
  lstat,
  mkdir,
  open,
  readdir,
  readFile,
  readlink,
  rename,
  rmdir,
  stat,
  symlink,
  unlink,
  writeFile,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { getErrorCode } from '../../protocol/errors.ts';
import { writeFileAtomically } from '../../system/atomic-write.ts';
import { type FilePath, PathGuard, pinEntry } from './path-guard.ts';
import { copyEntry, copyRegularFile, ignoreNotFound, removeEntry, requireRegularFile, syncPath } from './trees.ts';

/** A denied path counts as absent, as it does for git in the sandbox. */
const ignoreDenied = <T>(operation: Promise<T>): Promise<T | undefined> =>
  ignoreNotFound(operation).catch((error) => {
    if (getErrorCode(error) === 'forbidden') return undefined;
    throw error;
  });

/** `find`, `list` and `is` methods treat a denied path as absent. The others reject with the code `forbidden`. */
export class FileSystem {
  readonly #guard: PathGuard;

  constructor(guard: PathGuard) {
    this.#guard = guard;
  }

  /** Returns a file system that may also write under `directory`, which has no symlink in it. */
  extend(directory: string): FileSystem {
    return new FileSystem(this.#guard.extend(directory));
  }

  /** Does not follow a symlink at `path`. */
  findStats(path: string): Promise<Stats | undefined> {
    return ignoreDenied(this.#guard.withEntry(path, 'read', (entry) => lstat(entry)));
  }

  findTargetStats(path: FilePath): Promise<Stats | undefined> {
    return ignoreDenied(this.#guard.withTarget(path, 'read', (target) => stat(target)));
  }

  async findInode(path: string): Promise<string | undefined> {
    const stats = await ignoreDenied(this.#guard.withEntry(path, 'read', (entry) => lstat(entry, { bigint: true })));
    return stats?.ino.toString();
  }

  findRealPath(path: string): Promise<string | undefined> {
    return ignoreDenied(this.#guard.withTarget(path, 'read', async (_, realPath) => realPath));
  }

  async isDirectory(path: string): Promise<boolean> {
    return (await this.findStats(path))?.isDirectory() ?? false;
  }

  async listNames(directory: string): Promise<string[]> {
    return (await this.listEntries(directory)).map(({ name }) => name).sort();
  }

  /** The names in `directory` that have a `.git` entry. Omits a symlink loop, and a directory that this user may not enter. */
  async listRepoNames(directory: string): Promise<string[]> {
    const repoNames: string[] = [];
    for (const name of await this.listNames(directory)) {
      const stats = await this.findStats(join(directory, name, '.git')).catch((error) => {
        if (getErrorCode(error) !== 'EACCES' && getErrorCode(error) !== 'ELOOP') throw error;
      });
      if (stats) repoNames.push(name);
    }
    return repoNames;
  }

  async listEntries(directory: string): Promise<Omit<Dirent, 'parentPath'>[]> {
    const listing = this.#guard.withTarget(directory, 'read', (target) => readdir(target, { withFileTypes: true }));
    return (await ignoreDenied(listing)) ?? [];
  }

  /** The paths that match `patterns`, relative to `directory`. */
  async listMatches(directory: string, patterns: string[]): Promise<string[]> {
    const matches: string[] = [];
    for await (const path of glob(patterns, { cwd: directory })) {
      if (await this.findStats(join(directory, path))) matches.push(path);
    }
    return matches;
  }

  /** Resolves with undefined if `path` does not exist. */
  readBytes(path: FilePath): Promise<Buffer | undefined> {
    return ignoreNotFound(
      this.#guard.withTarget(path, 'read', async (target) => {
        await requireRegularFile(target);
        return readFile(target);
      }),
    );
  }

  async readText(path: string): Promise<string | undefined> {
    return (await this.readBytes(path))?.toString();
  }

  readLink(path: string): Promise<string> {
    return this.#guard.withEntry(path, 'read', (entry) => readlink(entry));
  }

  /** Fails if `path` exists. `mode` is set exactly, whatever the umask. */
  createFile(path: string, content: string | Buffer, options: { mode?: number; flush?: boolean } = {}): Promise<void> {
    return this.#guard.withEntry(path, 'write', async (entry) => {
      await writeFile(entry, content, { ...options, flag: 'wx' });
      if (options.mode === undefined) return;
      using file = pinEntry(entry);
      await chmod(file.path, options.mode);
    });
  }

  /** Writes in place. `flag` is `w` to truncate, or `a` to append. */
  async writeFile(path: string, content: string, flag: 'w' | 'a' = 'w'): Promise<void> {
    if (!(await this.findStats(path))) return this.createFile(path, content);
    await this.#guard.withTarget(path, 'write', async (target) => {
      await requireRegularFile(target);
      await writeFile(target, content, { flag });
    });
  }

  /** After a crash or a power failure, `path` holds its old content or `content`. */
  replaceFile(path: string, content: string): Promise<void> {
    return this.#guard.withEntry(path, 'write', async (entry, directory) => {
      await writeFileAtomically(entry, content, { flush: true, temporarySuffix: '.magenta-new' });
      await syncPath(directory);
    });
  }

  /** For git's one-line files. */
  replaceLine(path: string, line: string): Promise<void> {
    return this.replaceFile(path, `${line}\n`);
  }

  createSymlink(linkTarget: string, path: string): Promise<void> {
    return this.#guard.withEntry(path, 'write', (entry) => symlink(linkTarget, entry));
  }

  /** Creates `path` with its missing ancestors. With `flush`, the entry of each is flushed. */
  async createDirectory(path: string, { flush = false } = {}): Promise<void> {
    if ((await this.findTargetStats(path))?.isDirectory()) return;
    const create = () =>
      this.#guard.withEntry(path, 'write', async (entry, parent) => {
        await mkdir(entry).catch(async (error) => {
          if (getErrorCode(error) !== 'EEXIST') throw error;
          if (!(await this.#guard.withTarget(path, 'write', (target) => stat(target))).isDirectory()) throw error;
        });
        if (flush) await syncPath(parent);
      });
    await create().catch(async (error) => {
      if (getErrorCode(error) !== 'ENOENT') throw error;
      await this.createDirectory(dirname(path), { flush });
      await create();
    });
  }

  /** Creates the ancestors of `relativePath` under `root`. Returns false if one of them is a file or a symlink. */
  async createParents(root: string, relativePath: string): Promise<boolean> {
    let directory = root;
    for (const name of relativePath.split('/').slice(0, -1)) {
      directory = join(directory, name);
      const stats = await this.findStats(directory);
      if (!stats) await this.createDirectory(directory);
      else if (!stats.isDirectory()) return false;
    }
    return true;
  }

  /** Removes a file, a symlink or a whole directory, if `path` exists. */
  removeTree(path: string): Promise<void> {
    return ignoreNotFound(this.#guard.withEntry(path, 'write', (entry) => removeEntry(entry)));
  }

  removeIfEmpty(directory: string): Promise<void> {
    return this.#guard.withEntry(directory, 'write', (entry) => rmdir(entry)).catch(() => {});
  }

  /** Resolves once the rename is on disk, so that a power failure cannot keep a later step and lose this one. */
  renameDurably(source: string, target: string): Promise<void> {
    return this.#guard.withEntry(source, 'write', (sourceEntry, sourceDirectory) =>
      this.#guard.withEntry(target, 'write', async (targetEntry, targetDirectory) => {
        await rename(sourceEntry, targetEntry);
        await syncPath(targetDirectory);
        if (dirname(source) !== dirname(target)) await syncPath(sourceDirectory);
      }),
    );
  }

  /** Renames `source`. Across file systems it copies, and only then removes. */
  async moveTree(source: string, target: string): Promise<void> {
    try {
      await this.renameDurably(source, target);
    } catch (error) {
      if (getErrorCode(error) !== 'EXDEV') throw error;
      await this.copyTree(source, target);
      await this.removeTree(source);
    }
  }

  /** Copies a regular file with its timestamps, and does not flush it. `target` must not exist. */
  copyFile(source: string, target: string): Promise<void> {
    return this.#guard.withTarget(source, 'read', (pinnedSource) =>
      this.#guard.withEntry(target, 'write', (targetEntry) => copyRegularFile(pinnedSource, targetEntry)),
    );
  }

  /** Copies symlinks as symlinks, and skips sockets and FIFOs. `target` appears complete and flushed, or not at all. */
  async copyTree(source: string, target: string): Promise<void> {
    const temporaryPath = join(dirname(target), `.${basename(target)}.magenta-part`);
    await this.removeTree(temporaryPath);
    try {
      await this.#guard.withEntry(source, 'read', (sourceEntry) =>
        this.#guard.withEntry(temporaryPath, 'write', (targetEntry) => copyEntry(sourceEntry, targetEntry)),
      );
      await this.renameDurably(temporaryPath, target);
    } finally {
      await this.removeTree(temporaryPath);
    }
  }

  /** Hard-links a regular file. The link gives write access to `source`, so `source` must be writable too. */
  linkFile(source: string, target: string): Promise<void> {
    return this.#guard.withEntry(source, 'write', (sourceEntry) =>
      this.#guard.withEntry(target, 'write', async (targetEntry) => {
        // macOS's link() follows a symlink. Linux's links the symlink itself, should `source` become one meanwhile.
        if (!(await lstat(sourceEntry)).isFile()) return;
        await link(sourceEntry, targetEntry);
        if (!(await lstat(targetEntry)).isFile()) await unlink(targetEntry);
      }),
    );
  }
}

/** For paths that no sandboxed code can influence, and for all paths where there is no sandbox. */
export const unrestrictedFileSystem = new FileSystem(new PathGuard([{ path: '/', access: 'write' }]));

/** Opens a new file that has no name, for appending and reading. */
export async function openAnonymousFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `magenta-${randomUUID()}`);
  const handle = await open(path, 'ax+', 0o600);
  await unlink(path);
  return handle;
}
