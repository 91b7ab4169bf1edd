import { join } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { RemovalBlocker, ThreadRef, WorktreeCloseResult } from '../../protocol/work/work.ts';
import { backUpCheckout } from '../backups/backups.ts';
import { backUpUnmanagedRepos } from '../backups/unmanaged-repos.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { listProcessesUsing } from '../files/open-files.ts';
import type { KeeperContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { type Checkout, findWorktreeAt } from '../repos/checkouts.ts';
import { relinkWorktrees } from '../repos/relink.ts';
import { getTrashedFilesPath, moveToTrash, readTrash, recoverThreadTrash } from '../trash/trash.ts';
import type { TrashEntry } from '../trash/trash-schema.ts';
import { listRemovalBlockers } from './removal-blockers.ts';

function describeRemoval(context: KeeperContext, { id, repo, paths }: TrashEntry): WorktreeCloseResult {
  const trash =
    paths.length > 0 ? { id, savedTo: getTrashedFilesPath(context, id), files: summarizeFiles(paths) } : undefined;
  return { repo, removed: true, reasons: [], trash };
}

async function closeWorktree(context: KeeperContext, worktree: Checkout, branch: string, operation?: string) {
  const blockers: RemovalBlocker[] = [];
  try {
    blockers.push(...(await listRemovalBlockers(context, worktree, branch)));
    const entry = await context.withLocks([worktree.clone], async () => {
      // During maintenance, a worktree that is kept has just been backed up.
      if (operation || blockers.length === 0) await backUpCheckout(context, worktree, 'close');
      const pids = await listProcessesUsing(worktree.path);
      if (pids.length > 0) blockers.push({ kind: 'in_use', pids });
      return blockers.length === 0 ? moveToTrash(context, worktree, branch, 'close', operation) : undefined;
    });
    if (entry) return describeRemoval(context, entry);
  } catch (error) {
    blockers.push({ kind: 'failed', message: getErrorMessage(error) });
  }
  return { repo: worktree.repo, removed: false, reasons: blockers };
}

/** Removes each worktree that has no blocker. Maintenance passes no `operation`. The caller holds the thread's lock. */
export async function closeThread(
  context: KeeperContext,
  thread: ThreadRef,
  operation?: string,
): Promise<WorktreeCloseResult[]> {
  await recoverThreadTrash(context, thread);
  await relinkWorktrees(context, thread);
  const trash = operation ? await readTrash(context) : [];
  const results = trash
    .filter((entry) => entry.operation === operation && entry.mood === thread.mood && entry.thread === thread.thread)
    .map((entry) => describeRemoval(context, entry));
  if (operation) await backUpUnmanagedRepos(context, thread, 'close');
  const directory = getWorkspaceDirectory(context, thread);
  for (const name of await context.fs.listRepoNames(directory)) {
    const path = join(directory, name);
    const worktree = await findWorktreeAt(context, thread, name);
    if (worktree) {
      results.push(await closeWorktree(context, worktree, thread.branch, operation));
    } else if ((await context.fs.isDirectory(path)) && (await context.fs.findStats(join(path, '.git')))) {
      const message = `${path} is not a worktree of a clone in this Mood, so it was not removed.`;
      results.push({ repo: name, removed: false, reasons: [{ kind: 'failed', message }] });
    }
  }
  await context.fs.removeIfEmpty(directory);
  return results.sort((a, b) => a.repo.localeCompare(b.repo));
}
