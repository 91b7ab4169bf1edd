// A worktree is never deleted. It is moved here with its git directory, so a write that races with a close is kept.
import { basename, dirname, join } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { SavedWorkEntry, WorkspaceRef } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { readJson, readJsonFiles, writeJson } from '../files/json-files.ts';
import { splitFields } from '../git/git.ts';
import { readPointer } from '../git/pointers.ts';
import { listCheckedOutSubmodules, listGitlinks } from '../git/submodules.ts';
import type { MoodsContext } from '../moods/context.ts';
import { createSavedWorkId, hasExpired } from '../moods/retention.ts';
import type { Checkout } from '../repos/checkouts.ts';
import { removeGeneratedDirectories } from './generated-directories.ts';
import { TrashEntry } from './trash-schema.ts';

const getTrashDirectory = ({ stateDirectory }: MoodsContext): string => join(stateDirectory, 'trash');
const getManifestPath = (context: MoodsContext, id: string): string => join(getTrashDirectory(context), `${id}.json`);
export const getTrashedFilesPath = (context: MoodsContext, id: string): string =>
  join(getTrashDirectory(context), id, 'files');
export const getTrashedGitDirectory = (context: MoodsContext, id: string): string =>
  join(getTrashDirectory(context), id, 'git');
export const readTrash = (context: MoodsContext) =>
  readJsonFiles(context.fs, context.log, TrashEntry, getTrashDirectory(context));
export const findTrashEntry = (context: MoodsContext, id: string) =>
  readJson(context.fs, context.log, TrashEntry, getManifestPath(context, id));
export const saveTrashEntry = (context: MoodsContext, entry: TrashEntry) =>
  writeJson(context.fs, getManifestPath(context, entry.id), entry);

export function describeTrashEntry({ id, at, cause, thread, repo, branch, paths }: TrashEntry): SavedWorkEntry {
  return { id, kind: 'trash', at, cause, thread, repo, branch, files: summarizeFiles(paths), commits: 0 };
}

/** The rename to this path is the commit point of a removal, also when the trash is on another file system. */
const getTemporaryPath = (path: string, id: string): string => join(dirname(path), `.magenta-closing-${id}`);

async function deleteTrashEntry(context: MoodsContext, id: string): Promise<void> {
  await context.fs.removeTree(join(getTrashDirectory(context), id));
  await context.fs.removeTree(getManifestPath(context, id));
}

/** Fills in `paths` and `submodules` from the files in the trash and the git directory, which is still at `previous`. */
async function fillEntryContents(
  context: MoodsContext,
  entry: TrashEntry,
  previous: { path: string; gitDirectory: string },
) {
  const files = getTrashedFilesPath(context, entry.id);
  const paths = new Set<string>();
  const submodules = await listCheckedOutSubmodules(
    context,
    { path: files, gitDirectory: previous.gitDirectory },
    previous,
  );
  for (const repo of [{ path: '', gitDirectory: '' }, ...submodules]) {
    const location = { path: join(files, repo.path), gitDirectory: join(previous.gitDirectory, repo.gitDirectory) };
    const git = context.git(location.path, { GIT_DIR: location.gitDirectory, GIT_WORK_TREE: location.path });
    // A tracked file counts if it was changed after the last check.
    const untrackedOutput = await git([
      'ls-files',
      '-z',
      '--others',
      '--modified',
      '--directory',
      '--no-empty-directory',
    ]);
    for (const name of splitFields(untrackedOutput)) paths.add(join(repo.path, name.replace(/\/$/, '')));
    for (const name of await listGitlinks(context, location)) {
      const path = join(repo.path, name);
      const isCheckedOut = submodules.some((submodule) => submodule.path === path);
      if (!isCheckedOut && (await context.fs.listNames(join(files, path))).length > 0) paths.add(path);
    }
  }
  Object.assign(entry, { paths: [...paths], submodules });
}

/** Completes `entry` if its worktree was renamed to the temporary path, and otherwise deletes it. */
async function recoverEntry(context: MoodsContext, entry: TrashEntry): Promise<void> {
  if (!entry.leaving) return;
  const { path, gitDirectory } = entry.leaving;
  const files = getTrashedFilesPath(context, entry.id);
  const temporaryPath = getTemporaryPath(path, entry.id);
  if (!entry.leaving.listed) {
    if (!(await context.fs.findStats(files))) {
      if (!(await context.fs.findStats(temporaryPath))) return deleteTrashEntry(context, entry.id);
      // Before the transfer, which is a copy if the trash is on another file system.
      await removeGeneratedDirectories(context, temporaryPath).catch((error) =>
        context.log.warn(`Could not remove the generated directories of ${path}: ${getErrorMessage(error)}`),
      );
      try {
        await context.fs.moveTree(temporaryPath, files);
      } catch (error) {
        if (await context.fs.findStats(files))
          context.log.warn(`Could not remove ${temporaryPath}: ${getErrorMessage(error)}`);
        else {
          await context.fs.renameDurably(temporaryPath, path);
          await deleteTrashEntry(context, entry.id);
          throw error;
        }
      }
    }
    await context.fs.removeTree(temporaryPath).catch(() => {});
    if (entry.cause !== 'repair') await fillEntryContents(context, entry, entry.leaving);
    entry.leaving.listed = true;
    await saveTrashEntry(context, entry);
  }
  const trashedGitDirectory = getTrashedGitDirectory(context, entry.id);
  // Once the git directory has been moved, another worktree may reuse its path.
  const owner = await readPointer(context.fs, join(gitDirectory, 'gitdir'));
  if (!(await context.fs.findStats(trashedGitDirectory))) {
    if (await context.fs.findStats(gitDirectory)) await context.fs.moveTree(gitDirectory, trashedGitDirectory);
  } else if (owner === undefined || owner === join(path, '.git')) await context.fs.removeTree(gitDirectory);
  entry.leaving = undefined;
  await saveTrashEntry(context, entry);
}

/** The caller holds the locks of the thread and the clone. */
export async function moveToTrash(
  context: MoodsContext,
  { mood, thread = '', repo, path, gitDirectory }: Checkout,
  branch: string,
  cause: SavedWorkEntry['cause'],
  operation?: string,
): Promise<TrashEntry> {
  const id = createSavedWorkId(context);
  const leaving = { path, gitDirectory, listed: false };
  const entry: TrashEntry = { id, at: context.now(), cause, operation, mood, thread, repo, branch, paths: [], leaving };
  await saveTrashEntry(context, entry);
  await context.fs.createDirectory(dirname(getTrashedFilesPath(context, id)), { flush: true });
  try {
    if (await context.fs.findStats(path)) await context.fs.renameDurably(path, getTemporaryPath(path, id));
    else await context.fs.createDirectory(getTrashedFilesPath(context, id));
  } finally {
    await recoverEntry(context, entry);
  }
  return entry;
}

/** Completes or rolls back one thread's entries that an error interrupted. The caller holds the thread's lock. */
export async function recoverThreadTrash(context: MoodsContext, { mood, thread }: WorkspaceRef): Promise<void> {
  for (const entry of await readTrash(context))
    if (entry.mood === mood && entry.thread === thread) await recoverEntry(context, entry);
}

/** Completes or rolls back the entries that a crash interrupted. Call before any job runs. */
export async function recoverTrash(context: MoodsContext): Promise<void> {
  for (const entry of await readTrash(context)) {
    await recoverEntry(context, entry).catch((error) =>
      context.log.warn(`Could not finish closing ${basename(entry.leaving?.path ?? '')}: ${getErrorMessage(error)}`),
    );
  }
}

export async function deleteExpiredTrash(context: MoodsContext): Promise<void> {
  for (const { id, at, leaving } of await readTrash(context)) {
    if (leaving || !hasExpired(context, at)) continue;
    await deleteTrashEntry(context, id).catch((error) =>
      context.log.warn(`Could not empty trash ${id}: ${getErrorMessage(error)}`),
    );
  }
}
