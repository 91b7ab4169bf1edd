import { join } from 'node:path';
import { getErrorMessage } from '../protocol/errors.ts';
import type { ThreadRef, WorktreeCloseResult } from '../protocol/work/work.ts';
import { backUpCheckout, deleteExpiredBackups } from './backups/backups.ts';
import { backUpLooseFiles } from './backups/loose-files.ts';
import { backUpUnmanagedRepos } from './backups/unmanaged-repos.ts';
import type { KeeperContext } from './moods/context.ts';
import { getWorkspaceDirectory } from './moods/directories.ts';
import { deleteExpiredJournals } from './move/move.ts';
import { listManagedCheckouts } from './repos/managed-checkouts.ts';
import { relinkWorktrees } from './repos/relink.ts';
import { deleteExpiredTrash } from './trash/trash.ts';
import { closeThread } from './worktrees/close.ts';

export interface MaintenanceHooks {
  /** The branch of `thread`, if control last reported it as closed. */
  findClosedBranch(mood: string, thread: string): string | undefined;
  onMoodVisited(mood: string): Promise<void>;
  onWorktreeRemoved(thread: ThreadRef, worktree: WorktreeCloseResult): void;
  signal: AbortSignal;
}

/** The hourly maintenance, one repo at a time. It reads its state from disk, so it runs while control is disconnected. */
export async function runMaintenance(context: KeeperContext, hooks: MaintenanceHooks): Promise<void> {
  const createErrorLogger = (path: string) => (error: unknown) =>
    context.log.warn(`Maintenance of ${path} failed: ${getErrorMessage(error)}`);

  async function maintainWorkspace(mood: string, thread?: string): Promise<void> {
    await relinkWorktrees(context, { mood, thread });
    for (const checkout of await listManagedCheckouts(context, { mood, thread })) {
      await context
        .withLocks([checkout.clone], () => backUpCheckout(context, checkout, 'hourly'))
        .catch(createErrorLogger(checkout.path));
    }
    await backUpUnmanagedRepos(context, { mood, thread }, 'hourly');
    await backUpLooseFiles(context, { mood, thread }).catch(
      createErrorLogger(getWorkspaceDirectory(context, { mood, thread })),
    );
    const branch = thread && hooks.findClosedBranch(mood, thread);
    if (!thread || !branch) return;
    for (const worktree of await closeThread(context, { mood, thread, branch })) {
      if (worktree.removed) hooks.onWorktreeRemoved({ mood, thread, branch }, worktree);
    }
  }

  for (const mood of await context.fs.listNames(context.moodsDirectory)) {
    const directory = getWorkspaceDirectory(context, { mood });
    if (hooks.signal.aborted) return;
    if (!(await context.fs.isDirectory(directory))) continue;
    await hooks.onMoodVisited(mood);
    await maintainWorkspace(mood).catch(createErrorLogger(directory));
    for (const thread of await context.fs.listNames(join(directory, 'threads')).catch(() => [])) {
      const path = getWorkspaceDirectory(context, { mood, thread });
      await context.withLocks([path], () => maintainWorkspace(mood, thread)).catch(createErrorLogger(path));
    }
  }
  await deleteExpiredBackups(context);
  await deleteExpiredTrash(context);
  await deleteExpiredJournals(context);
}
