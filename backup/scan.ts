import { lstatSync, readdirSync } from 'node:fs';
import { getErrorCode } from '../protocol/errors.ts';

/** A path with one character for each byte (Latin-1), so that a name which is not valid UTF-8 survives. */
export type BytePath = string;

export const encodePath = (path: string): BytePath => Buffer.from(path).toString('latin1');
export const decodePath = (path: BytePath): string => Buffer.from(path, 'latin1').toString();
export const resolveBytePath = (root: string, path: BytePath): Buffer =>
  Buffer.from(`${encodePath(root)}/${path}`, 'latin1');

export interface TreeEntry {
  type: 'directory' | 'file' | 'symlink' | 'other';
  /** Differs after any write. Constant for a directory. */
  version: string;
  /** Excludes the holes of a sparse file, and counts the data of hard links once. */
  dataBytes: number;
}

export interface TreeScan {
  /** By path relative to the root. */
  entries: Map<BytePath, TreeEntry>;
  /** The topmost paths that exceed the system's length limit. tar can archive them, but cannot extract them. */
  overlongPaths: BytePath[];
}

/** Lists the tree under `root` without following symlinks. Omits what `isExcluded` matches, and what is unreadable. */
export function scanTree(root: string, isExcluded: (path: BytePath) => boolean = () => false): TreeScan {
  const scan: TreeScan = { entries: new Map(), overlongPaths: [] };
  const linkedInodes = new Set<number>();
  const pendingPaths: BytePath[] = [];

  function queueChildren(prefix: BytePath): void {
    for (const name of readdirSync(resolveBytePath(root, prefix), 'latin1'))
      if (!isExcluded(prefix + name)) pendingPaths.push(prefix + name);
  }

  function addEntry(path: BytePath): void {
    const stats = lstatSync(resolveBytePath(root, path));
    if (stats.isDirectory()) {
      scan.entries.set(path, { type: 'directory', version: '', dataBytes: 0 });
      queueChildren(`${path}/`);
      return;
    }
    const { ino, size, blocks, mtimeMs, ctimeMs, nlink } = stats;
    scan.entries.set(path, {
      type: stats.isFile() ? 'file' : stats.isSymbolicLink() ? 'symlink' : 'other',
      version: [ino, size, mtimeMs, ctimeMs].join(),
      dataBytes: linkedInodes.has(ino) ? 0 : Math.min(size, blocks * 512),
    });
    if (nlink > 1) linkedInodes.add(ino);
  }

  queueChildren('');
  for (let path = pendingPaths.pop(); path !== undefined; path = pendingPaths.pop()) {
    try {
      addEntry(path);
    } catch (error) {
      // Any other path was deleted meanwhile, or is unreadable, which tar reports.
      if (getErrorCode(error) === 'ENAMETOOLONG') scan.overlongPaths.push(path);
    }
  }
  return scan;
}
