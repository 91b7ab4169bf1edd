// Archives a directory while other processes write to it. A scan before and after each run of tar finds what changed.
import { basename, dirname, join } from 'node:path';
import { requireFreeSpace } from './disk-space.ts';
import { type BytePath, decodePath, encodePath, scanTree, type TreeScan } from './scan.ts';
import { appendDatabase, findDatabase } from './sqlite-files.ts';
import { addToArchive } from './tar.ts';

export interface ArchiveResult {
  /** One message for each path that the archive lacks. */
  skipped: string[];
  /** The absolute paths of the files, other than databases and git's own, that changed while they were archived. */
  changed: string[];
  /** The relative paths of the databases that were copied through SQLite. */
  databases: string[];
}

type Entries = TreeScan['entries'];

const maxPassCount = 4;
const tarHeaderBytes = 512;

const isGitInternal = (path: BytePath): boolean => /(^|\/)\.git\//.test(path);
/** A restored lock file would block git, and no process would release it. git-annex names content by its extension. */
const isGitLock = (path: BytePath): boolean =>
  path.endsWith('.lock') && isGitInternal(path) && !path.includes('/annex/objects/');

/** The shortest list of exclusions with which tar archives only `selectedPaths` of `entries`, and their ancestors. */
function listOtherPaths(entries: Entries, selectedPaths: BytePath[]): BytePath[] {
  const included = new Set(['.']);
  for (const selected of selectedPaths)
    for (let path = selected; !included.has(path); path = dirname(path)) included.add(path);
  return [...entries.keys().filter((path) => !included.has(path) && included.has(dirname(path)))];
}

/**
 * Writes the tree under `root`, except the relative `excludedPaths`, to `archive`. Further passes append the paths that
 * appeared meanwhile: a directory that was renamed, or the objects of a commit whose ref an earlier pass read.
 */
export async function archiveDirectory(
  archive: string,
  root: string,
  excludedPaths: string[] = [],
): Promise<ArchiveResult> {
  const exclusions = new Set(excludedPaths.map(encodePath));
  const skipped = new Set<string>();
  const changedPaths = new Set<BytePath>();

  function scanRoot(): Entries {
    const { entries, overlongPaths } = scanTree(root, (path) => {
      if (isGitLock(path)) exclusions.add(path);
      return exclusions.has(path);
    });
    for (const path of overlongPaths) {
      exclusions.add(path);
      skipped.add(`${join(root, decodePath(path))}: The path is too long to be restored`);
    }
    return entries;
  }

  let entries = scanRoot();
  let pendingPaths = [...entries.keys()];
  const appendedPaths = new Set<BytePath>();
  for (let pass = 0; pass === 0 || (pendingPaths.length > 0 && pass < maxPassCount); pass++) {
    const estimatedBytes = pendingPaths.reduce(
      (sum, path) => sum + tarHeaderBytes + (entries.get(path)?.dataBytes ?? 0),
      0,
    );
    requireFreeSpace(dirname(archive), estimatedBytes);
    const passExclusions = [...exclusions, ...listOtherPaths(entries, pendingPaths)];
    for (const message of await addToArchive(archive, root, { excludedPaths: passExclusions })) skipped.add(message);

    const previousEntries = entries;
    entries = scanRoot();
    for (const [path, { type, version }] of previousEntries)
      if (type !== 'directory' && entries.get(path)?.version !== version) changedPaths.add(path);
    // git moves loose refs into packed-refs, so an earlier copy of that file may lack a ref that tar did not find.
    const isRepacked = (path: BytePath) =>
      basename(path) === 'packed-refs' && entries.get(path)?.version !== previousEntries.get(path)?.version;
    pendingPaths = [...entries.keys().filter((path) => !previousEntries.has(path) || isRepacked(path))];
    for (const path of pendingPaths) appendedPaths.add(path);
  }
  for (const path of pendingPaths) if (entries.get(path)?.type !== 'directory') changedPaths.add(path);

  const writtenDatabases = new Set<string>();
  const changed: string[] = [];
  for (const bytePath of changedPaths.union(appendedPaths)) {
    const path = decodePath(bytePath);
    const database = findDatabase(root, path);
    if (database) writtenDatabases.add(database);
    else if (changedPaths.has(bytePath) && !isGitInternal(path)) changed.push(join(root, path));
  }
  const databases: string[] = [];
  for (const path of writtenDatabases) {
    const failure = await appendDatabase(archive, root, path);
    if (failure) skipped.add(failure);
    else databases.push(path);
  }
  return { skipped: [...skipped], changed: changed.sort(), databases };
}
