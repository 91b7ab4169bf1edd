// Walks directories for credential files. A repeated scan costs one stat call for each directory and credential file.
import { constants, lstatSync, type Stats } from 'node:fs';
import { open, readdir, readlink, realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { extractSecrets, isCredentialFile } from './credential-files.ts';

/** The limits of one root in one scan. The walk is breadth-first, so a limit omits the deepest paths. */
export const scanLimits = { directoryCount: 5000, fileCount: 500, fileBytes: 256 * 1024, totalBytes: 4 * 1024 * 1024 };

const maxCacheBytes = 16 * 1024 * 1024;
/** A second change within a file system's timestamp resolution leaves ctime equal, so a newer entry is not cached. */
const timestampResolutionMs = 2000;
/** Synchronous stat calls are several times cheaper than the thread pool's. The scan yields after each batch. */
const statBatchSize = 128;
const skippedDirectoryName = /^(?:\.git|node_modules|\.?venv|site-packages|__pycache__|\.cache|\.next|\.pnpm-store)$/;

/** A path with one character for each byte, so that a name that is not UTF-8 can still be opened. */
type BytePath = string;
const toBuffer = (path: BytePath): Buffer => Buffer.from(path, 'latin1');
const resolveBytePath = (path: string | Buffer): Promise<BytePath | undefined> =>
  realpath(path, 'latin1').catch(() => undefined);

function findStats(path: BytePath): Stats | undefined {
  try {
    return lstatSync(toBuffer(path));
  } catch {
    // The path was removed or is not accessible, so it has no value that this process's children could print.
    return undefined;
  }
}

/** Returns the names of the subdirectories, each with a trailing slash, and of the credential files. */
async function listDirectory(directory: BytePath): Promise<string[]> {
  const entries = await readdir(toBuffer(directory), { withFileTypes: true, encoding: 'latin1' });
  return entries.flatMap((entry) => {
    if (entry.isDirectory()) return skippedDirectoryName.test(entry.name) ? [] : [`${entry.name}/`];
    return isCredentialFile(`${directory}/${entry.name}`) ? [entry.name] : [];
  });
}

async function readSecrets(path: BytePath, fileName: string): Promise<string[]> {
  // The flags keep a file that was just replaced by a FIFO or a symlink from blocking or redirecting the read.
  await using file = await open(toBuffer(path), constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  if (process.platform === 'linux' && (await readlink(`/proc/self/fd/${file.fd}`, 'latin1')) !== path) {
    throw new Error('A parent directory of the credential file was replaced during the scan.');
  }
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(scanLimits.fileBytes), 0, scanLimits.fileBytes, 0);
  return extractSecrets(fileName, buffer.subarray(0, bytesRead));
}

export interface ScanResult {
  /** In the order of `roots`, and by depth within each. */
  secrets: string[];
  /** The roots at which one of `scanLimits` was reached. */
  truncatedRoots: string[];
}

export class CredentialScanner {
  readonly #cache = new Map<BytePath, { version: string; items: string[] }>();
  #cacheBytes = 0;

  /** Scans each of `roots` once. A symlinked file is read only if its target is inside `boundary`. Never rejects. */
  async scan(roots: string[], boundary: string): Promise<ScanResult> {
    const [realBoundary, ...realRoots] = await Promise.all([boundary, ...roots].map(resolveBytePath));
    const isInBoundary = (path: BytePath | undefined): path is BytePath =>
      realBoundary !== undefined && `${path}/`.startsWith(`${realBoundary}/`);
    const result: ScanResult = { secrets: [], truncatedRoots: [] };
    const visitedRoots = new Set<BytePath>();
    for (const [index, root] of realRoots.entries()) {
      if (!isInBoundary(root) || visitedRoots.has(root)) continue;
      const { files, isTruncated } = await this.#findFiles(root, visitedRoots);
      visitedRoots.add(root);
      let remainingBytes = scanLimits.totalBytes;
      for (const file of files) {
        const path = findStats(file)?.isSymbolicLink() ? await resolveBytePath(toBuffer(file)) : file;
        if (!isInBoundary(path)) continue;
        const stats = findStats(path);
        if (!stats?.isFile()) continue;
        remainingBytes -= Math.min(stats.size, scanLimits.fileBytes);
        if (remainingBytes < 0) break;
        result.secrets.push(...(await this.#readCached(file, stats, () => readSecrets(path, posix.basename(file)))));
      }
      if (isTruncated || remainingBytes < 0) result.truncatedRoots.push(roots[index] ?? root);
    }
    return result;
  }

  async #findFiles(root: BytePath, excludedDirectories: Set<BytePath>) {
    const directories = [root];
    const files: BytePath[] = [];
    let isTruncated = false;
    for (const [index, directory] of directories.entries()) {
      if (index % statBatchSize === statBatchSize - 1) await setImmediate();
      const stats = findStats(directory);
      if (!stats?.isDirectory() || excludedDirectories.has(directory)) continue;
      for (const name of await this.#readCached(directory, stats, () => listDirectory(directory))) {
        const isDirectory = name.endsWith('/');
        const [paths, maxCount] = isDirectory
          ? [directories, scanLimits.directoryCount]
          : [files, scanLimits.fileCount];
        if (paths.length < maxCount) paths.push(`${directory}/${isDirectory ? name.slice(0, -1) : name}`);
        else isTruncated = true;
      }
    }
    return { files, isTruncated };
  }

  /** Calls `read` unless `path` is unchanged since the last call. An unreadable path has no items. */
  async #readCached(path: BytePath, stats: Stats, read: () => Promise<string[]>): Promise<string[]> {
    const version = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const cached = this.#cache.get(path);
    if (cached?.version === version) return cached.items;
    const isStable = Date.now() - stats.ctimeMs > timestampResolutionMs;
    const items = await read().catch(() => undefined);
    if (items && isStable) {
      this.#cacheBytes += items.reduce((total, item) => total + item.length + 32, path.length + 128);
      if (this.#cacheBytes > maxCacheBytes) {
        this.#cache.clear();
        this.#cacheBytes = 0;
      }
      this.#cache.set(path, { version, items });
    }
    return items ?? [];
  }
}
