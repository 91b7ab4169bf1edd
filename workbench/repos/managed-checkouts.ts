// Distinguishes the worktrees that the keeper created from those that were added by hand.

import { basename, join } from 'node:path';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import type { KeeperContext, MoodsContext } from '../moods/context.ts';
import { type Checkout, listCheckouts } from './checkouts.ts';
import { relinkWorktrees } from './relink.ts';

/** The lock prevents `git worktree prune`. This reason marks a worktree whose checkout is complete. */
export const lockReason = 'Kept by Magenta until its thread is closed';
export const readLockReason = async (fs: FileSystem, gitDirectory: string) =>
  (await fs.readText(join(gitDirectory, 'locked')))?.trim();

/**
 * A Mood's clones, or a thread's worktrees without those that were added by hand. A worktree has the name of its clone,
 * unless the clone has been renamed since.
 */
export async function listManagedCheckouts(context: MoodsContext, workspace: WorkspaceRef): Promise<Checkout[]> {
  const checkouts: Checkout[] = [];
  for (const checkout of await listCheckouts(context, workspace)) {
    const hasCloneName = basename(checkout.path) === checkout.repo;
    if (hasCloneName || (await readLockReason(context.fs, checkout.gitDirectory)) === lockReason)
      checkouts.push(checkout);
  }
  return checkouts;
}

/** The thread's worktree of the clone `repo`. */
export async function findWorktree(
  context: KeeperContext,
  thread: WorkspaceRef,
  repo: string,
): Promise<Checkout | undefined> {
  await relinkWorktrees(context, thread);
  return (await listManagedCheckouts(context, thread)).find((worktree) => worktree.repo === repo);
}
