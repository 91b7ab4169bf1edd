import { join } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import type { ThreadRef } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import type { FileSystem } from '../files/file-system.ts';
import { type Git, readCurrentBranch, splitLines } from '../git/git.ts';
import { readPointer } from '../git/pointers.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { createWorkspaceDirectory, getWorkspaceDirectory } from '../moods/directories.ts';
import { waitForAll } from '../moods/locks.ts';
import { type Checkout, findWorktreeAt, getClone } from '../repos/checkouts.ts';
import { findWorktree, lockReason, readLockReason } from '../repos/managed-checkouts.ts';
import { moveToTrash, recoverThreadTrash } from '../trash/trash.ts';
import { markSetupPending, setUpWorktree } from './setup.ts';

const unfinishedReason = 'Being made by Magenta';

/** The config key for the commit at which `branch` started. Earlier commits are not the thread's work. */
export const getStartCommitKey = (branch: string): string => `branch.${branch}.magentastart`;
export const readStartCommit = (git: Git, branch: string): Promise<string> =>
  git(['config', '--local', '--get', getStartCommitKey(branch)], { optional: true });

/** Moves an incomplete worktree at `path`, or the git directory of a deleted one, to the trash. */
async function removeStaleWorktree(
  context: KeeperContext,
  thread: ThreadRef,
  clone: Checkout,
  path: string,
): Promise<void> {
  const worktreesDirectory = join(clone.gitDirectory, 'worktrees');
  await recoverThreadTrash(context, thread);
  await context.fs.removeIfEmpty(path);
  for (const name of await context.fs.listNames(worktreesDirectory)) {
    const gitDirectory = join(worktreesDirectory, name);
    if ((await readPointer(context.fs, join(gitDirectory, 'gitdir'))) !== join(path, '.git')) continue;
    if ((await isUnfinished(context.fs, gitDirectory)) || !(await context.fs.findStats(path))) {
      await moveToTrash(context, { ...clone, thread: thread.thread, path, gitDirectory }, thread.branch, 'repair');
    }
  }
  if (await context.fs.findStats(path)) {
    throw new MagentaError(
      'conflict',
      `${path} exists, but is not a worktree of ${clone.repo}. Move it, and try again.`,
    );
  }
}

const isUnfinished = async (fs: FileSystem, gitDirectory: string): Promise<boolean> =>
  (await readLockReason(fs, gitDirectory)) === unfinishedReason;

/** The caller holds the thread's lock. */
export async function ensureWorktree(context: KeeperContext, thread: ThreadRef, repo: string) {
  const clone = await getClone(context, thread.mood, repo);
  const existingWorktree = await findWorktree(context, thread, repo);
  if (existingWorktree && !(await isUnfinished(context.fs, existingWorktree.gitDirectory)))
    return { worktree: existingWorktree, created: false };

  return context.withLocks([clone.path], async () => {
    const path = join(await createWorkspaceDirectory(context, thread), repo);
    await removeStaleWorktree(context, thread, clone, path);
    const git = context.git(clone.path);
    const { branch, parentBranch } = thread;
    const threadRefs = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
    const candidateRefs = [...threadRefs, ...(parentBranch ? [`refs/heads/${parentBranch}`] : []), 'HEAD'];
    const commits = splitLines(
      await git(['cat-file', '--batch-check=%(objectname)'], { input: candidateRefs.join('\n') }),
    );
    const refIndex = commits.findIndex((commit) => !commit.includes(' '));
    const startCommit = commits[refIndex];
    if (!startCommit)
      throw new MagentaError('conflict', `${repo} has no commit to branch from. Make its first one in the Mood.`);
    const addArgs = refIndex === 0 ? [path, branch] : ['--no-track', '-b', branch, path, startCommit];
    await waitForAll([
      git(['worktree', 'add', '--quiet', '--lock', '--reason', unfinishedReason, ...addArgs]),
      refIndex >= threadRefs.length && git(['config', getStartCommitKey(branch), startCommit]),
    ]);

    const worktree = await findWorktreeAt(context, thread, repo);
    if (!worktree) throw new MagentaError('conflict', `${path} was modified while it was being created. Try again.`);
    await markSetupPending(context.fs, worktree);
    await context.fs.writeFile(join(worktree.gitDirectory, 'locked'), lockReason);
    return { worktree, created: true };
  });
}

export function openWorktree(context: KeeperContext, job: JobInput<'open_worktree'>): JobResult<'open_worktree'> {
  return context.withLocks([getWorkspaceDirectory(context, job)], async () => {
    const { worktree, created } = await ensureWorktree(context, job, job.repo);
    const copied: string[] = [];
    const setup = await setUpWorktree(context, worktree, job.mayRunSetup, copied);
    const branch = (!created && (await readCurrentBranch(context.git(worktree.path)))) || job.branch;
    return { path: worktree.path, branch, created, copied: summarizeFiles(copied), setup };
  });
}
