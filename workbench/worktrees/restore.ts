import { basename, dirname, join } from 'node:path';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import {
  type RestoredWork,
  SavedWorkEntry,
  type ThreadRef,
  type WorkspaceRef,
  workLimits,
} from '../../protocol/work/work.ts';
import { isWithin } from '../../system/paths.ts';
import { readBackups } from '../backups/backups.ts';
import { restoreBackup } from '../backups/restore-backup.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { resolveCommit } from '../git/git.ts';
import { attachSubmodule } from '../git/submodules.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { createWorkspaceDirectory, getWorkspaceDirectory } from '../moods/directories.ts';
import { type Checkout, listClones } from '../repos/checkouts.ts';
import {
  describeTrashEntry,
  findTrashEntry,
  getTrashedFilesPath,
  getTrashedGitDirectory,
  readTrash,
  recoverThreadTrash,
  saveTrashEntry,
} from '../trash/trash.ts';
import type { TrashEntry } from '../trash/trash-schema.ts';
import { ensureWorktree } from './worktrees.ts';

async function listWorkspaceTrash(context: KeeperContext, { mood, thread }: WorkspaceRef): Promise<TrashEntry[]> {
  return (await readTrash(context))
    .filter((entry) => entry.mood === mood && (thread ?? entry.thread) === entry.thread && entry.paths.length > 0)
    .sort((a, b) => b.at - a.at);
}

export async function listSavedWork(context: KeeperContext, workspace: WorkspaceRef): JobResult<'list_saved_work'> {
  const backups = (await readBackups(context, workspace.mood))
    .filter((backup) => (workspace.thread ?? backup.thread) === backup.thread)
    .map((backup) => SavedWorkEntry.parse(backup));
  const saved = [...backups, ...(await listWorkspaceTrash(context, workspace)).map(describeTrashEntry)];
  return { saved: saved.sort((a, b) => b.at - a.at).slice(0, workLimits.listedSavedEntries) };
}

/** Restores each submodule whose path is still empty, with its git directory. Returns their paths. */
async function restoreSubmodules(context: KeeperContext, { id, submodules = [] }: TrashEntry, worktree: Checkout) {
  const savedTo = getTrashedFilesPath(context, id);
  const restoredPaths: string[] = [];
  for (const { path, gitDirectory } of submodules) {
    const [submodulePath, submoduleGitDirectory] = [
      join(worktree.path, path),
      join(worktree.gitDirectory, gitDirectory),
    ];
    if (
      !(await context.fs.findStats(join(savedTo, path, '.git'))) ||
      !(await context.fs.createParents(worktree.path, path))
    )
      continue;
    await context.fs.removeIfEmpty(submodulePath);
    if (await context.fs.findStats(submodulePath)) continue;
    if (!(await context.fs.findStats(submoduleGitDirectory))) {
      await context.fs.createDirectory(dirname(submoduleGitDirectory));
      await context.fs.moveTree(join(getTrashedGitDirectory(context, id), gitDirectory), submoduleGitDirectory);
    }
    for (const submodule of submodules.filter((other) => isWithin(path, other.path))) {
      await attachSubmodule(context, worktree, submodule, savedTo);
    }
    await context.fs.moveTree(join(savedTo, path), submodulePath);
    restoredPaths.push(path);
  }
  return restoredPaths;
}

/** The current name of the clone of `entry`. If it was renamed, it is the one clone that has the thread's branch. */
async function resolveCloneName(context: KeeperContext, entry: TrashEntry): Promise<string> {
  const clones = await listClones(context, entry.mood);
  if (clones.some(({ repo }) => repo === entry.repo)) return entry.repo;
  const otherRepos = (await readTrash(context))
    .filter(({ mood, thread }) => mood === entry.mood && thread === entry.thread)
    .map(({ repo }) => repo);
  const candidates: string[] = [];
  for (const { repo, path } of clones) {
    // A clone that the thread has used under its present name is a different repo.
    if (otherRepos.includes(repo) || (await context.fs.findStats(join(getWorkspaceDirectory(context, entry), repo))))
      continue;
    if (await resolveCommit(context.git(path), `refs/heads/${entry.branch}`)) candidates.push(repo);
  }
  return (candidates.length === 1 && candidates[0]) || entry.repo;
}

/** The caller holds the thread's lock. */
async function restoreTrashEntry(context: KeeperContext, entry: TrashEntry, thread: ThreadRef): Promise<RestoredWork> {
  const savedTo = getTrashedFilesPath(context, entry.id);
  const repo = await resolveCloneName(context, entry);
  const { worktree } = await ensureWorktree(context, thread, repo).catch((error) => {
    throw new MagentaError('conflict', `${getErrorMessage(error)} The files are still in ${savedTo}.`);
  });
  const restoredSubmodules = await restoreSubmodules(context, entry, worktree);
  const restoredPaths = entry.paths.filter((name) => restoredSubmodules.some((path) => isWithin(path, name)));
  const skipped: string[] = [];
  async function restorePath(name: string): Promise<void> {
    const sourcePath = join(savedTo, name);
    const targetPath = join(worktree.path, name);
    const stats = await context.fs.findStats(sourcePath);
    // A submodule's .git file points into the removed worktree's git directory, and would break the new one.
    if (!stats || (basename(name) === '.git' && stats.isFile())) return;
    if (!(await context.fs.createParents(worktree.path, name))) skipped.push(name);
    else if (!(await context.fs.findStats(targetPath))) {
      await context.fs.moveTree(sourcePath, targetPath);
      restoredPaths.push(name);
    } else if (stats.isDirectory() && (await context.fs.isDirectory(targetPath))) {
      for (const child of await context.fs.listNames(sourcePath)) await restorePath(`${name}/${child}`);
    } else skipped.push(name);
  }
  for (const name of entry.paths) await restorePath(name);
  await saveTrashEntry(context, { ...entry, paths: skipped });
  return {
    ...{ repo, path: worktree.path, thread: thread.thread, files: summarizeFiles(restoredPaths) },
    ...{ skipped: summarizeFiles(skipped), savedTo: skipped.length > 0 ? savedTo : undefined },
  };
}

export async function restoreSavedWork(
  context: KeeperContext,
  { mood, id, lockedThreads }: JobInput<'restore'>,
): JobResult<'restore'> {
  const backup = (await readBackups(context, mood)).find((other) => other.id === id);
  if (backup) return restoreBackup(context, mood, backup);
  async function getEntry(): Promise<TrashEntry> {
    const entry = await findTrashEntry(context, id);
    if (entry?.mood === mood) return entry;
    throw new MagentaError(
      'not_found',
      `This Mood has no backup or trash entry ${id}. "magenta restore" lists what it has.`,
    );
  }
  const thread = await getEntry();
  if (lockedThreads.includes(thread.thread)) {
    throw new MagentaError(
      'conflict',
      `Trash entry ${id} belongs to thread "${thread.thread}", which is being closed or moved. Try again when that is done.`,
    );
  }
  return context.withLocks([getWorkspaceDirectory(context, thread)], async () => {
    await recoverThreadTrash(context, thread);
    // A move that held the lock may have transferred the entry to another Mood.
    return restoreTrashEntry(context, await getEntry(), thread);
  });
}

export function reopenThread(context: KeeperContext, thread: ThreadRef): JobResult<'reopen'> {
  return context.withLocks([getWorkspaceDirectory(context, thread)], async () => {
    await recoverThreadTrash(context, thread);
    const path = await createWorkspaceDirectory(context, thread);
    const restored: RestoredWork[] = [];
    for (const entry of await listWorkspaceTrash(context, thread)) {
      const { id, repo, paths } = entry;
      // A deleted clone must not prevent reopening the thread.
      const result = await restoreTrashEntry(context, entry, thread).catch((error) => {
        context.log.warn(getErrorMessage(error));
        return {
          repo,
          path,
          files: summarizeFiles([]),
          skipped: summarizeFiles(paths),
          savedTo: getTrashedFilesPath(context, id),
        };
      });
      restored.push(result);
    }
    return { restored };
  });
}
