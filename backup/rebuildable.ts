// Finds the directories that a backup excludes because an install recreates them. An uncertain case is included.
import { type Dirent, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { generatedDirectoryChecks } from '../protocol/work/generated-directories.ts';
import { readRegularFile } from './symlinks.ts';

function listEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    // tar reports an unreadable directory.
    return [];
  }
}

const hasEntry = (entries: Dirent[], expectedName: string): boolean =>
  entries.some(({ name }) => name === expectedName);

const listNames = (entries: Dirent[]): string[] => entries.map(({ name }) => name);

/** Whether git may track a file in `directory`. */
type TrackedPredicate = (directory: string) => boolean;

/**
 * Whether a path in the git `index` starts with `prefix`. A match after a slash is inside a longer path, unless that
 * byte is the path's length, which directly precedes the path in an entry.
 */
function hasPathPrefix(index: Buffer, prefix: string): boolean {
  const slash = 0x2f;
  for (let offset = index.indexOf(prefix); offset >= 0; offset = index.indexOf(prefix, offset + 1))
    if (index[offset - 1] !== slash || (index.indexOf(0, offset) - offset) % 256 === slash) return true;
  return false;
}

/** Reads the index directly, because this process may be root, and git runs the programs that a clone's config names. */
function createTrackedPredicate(worktree: string, gitDirectory: string): TrackedPredicate {
  const index = readRegularFile(join(gitDirectory, 'index'), 2 ** 28);
  // Only versions 2 and 3 store paths uncompressed, and a split index stores some in another file.
  const isSplit = listEntries(gitDirectory).some(({ name }) => name.startsWith('sharedindex.'));
  if (!index || ![2, 3].includes(index[7] ?? 0) || isSplit) return () => true;
  return (directory) => hasPathPrefix(index, `${relative(worktree, directory)}/`);
}

/** Returns paths relative to `root`. `findGitDirectory` locates the index of a directory that has a `.git` entry. */
function listRebuildable(root: string, findGitDirectory: (worktree: string) => string): string[] {
  const rebuildablePaths: string[] = [];
  const pending: [string, TrackedPredicate][] = [[root, () => false]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [directory, inheritedPredicate] = next;
    const entries = listEntries(directory);
    if (hasEntry(entries, 'HEAD') && hasEntry(entries, 'objects')) continue;
    const isTracked = hasEntry(entries, '.git')
      ? createTrackedPredicate(directory, findGitDirectory(directory))
      : inheritedPredicate;
    for (const { name } of entries.filter((entry) => entry.isDirectory() && entry.name !== '.git')) {
      const [path, isGenerated] = [join(directory, name), generatedDirectoryChecks.get(name)];
      if (!isGenerated) pending.push([path, isTracked]);
      else if (isGenerated(listNames(listEntries(path)), listNames(entries)) && !isTracked(path))
        rebuildablePaths.push(relative(root, path));
    }
  }
  return rebuildablePaths;
}

const readGitPointer = (worktree: string): string =>
  /^gitdir: (.*)/.exec(`${readRegularFile(join(worktree, '.git'), 8192)}`)?.[1] ?? '.git';

/** Returns paths relative to `moodsDirectory`, which git's own files refer to as `workerMoodsPath`. */
export const listRebuildableInMoods = (moodsDirectory: string, workerMoodsPath: string): string[] =>
  listRebuildable(moodsDirectory, (worktree) => {
    const pointer = readGitPointer(worktree);
    const isInMoods = pointer.startsWith(`${workerMoodsPath}/`);
    return resolve(worktree, isInMoods ? moodsDirectory + pointer.slice(workerMoodsPath.length) : pointer);
  });

/**
 * Returns paths relative to `keeperState`. A worktree in the trash is `trash/<id>/files`, and its git directory is
 * `trash/<id>/git`. Its `.git` file is stale, and may name the git directory of a newer worktree.
 */
export const listRebuildableInTrash = (keeperState: string): string[] =>
  listRebuildable(keeperState, (worktree) =>
    /^trash\/[^/]+\/files$/.test(relative(keeperState, worktree))
      ? join(dirname(worktree), 'git')
      : join(worktree, '.git'),
  );

/** The caches at the top of a home. Programs that are installed in a home are included. */
export const homeCacheNames = ['.cache', '.npm', '.vscode-server'];

export const listCachesInHomes = (homesDirectory: string): string[] =>
  listEntries(homesDirectory).flatMap(({ name }) => homeCacheNames.map((cache) => join(name, cache)));
