// A worktree's `.git` file holds the absolute path of its git directory, so renaming the clone breaks the link.
import { basename, join } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import { readPointer } from '../git/pointers.ts';
import { attachSubmodule, listCheckedOutSubmodules } from '../git/submodules.ts';
import type { KeeperContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { listClones } from './checkouts.ts';

const isGitDirectoryOf = async (fs: FileSystem, gitDirectory: string, path: string): Promise<boolean> =>
  (await readPointer(fs, join(gitDirectory, 'gitdir'))) === join(path, '.git');

/** Relinks the worktree at `path` if its git directory is now in another clone of `mood`. Returns whether it did. */
async function relinkWorktree(context: KeeperContext, mood: string, path: string): Promise<boolean> {
  const oldGitDirectory = await readPointer(context.fs, join(path, '.git'));
  // After `cp -r` the original clone still owns the worktree.
  if (!oldGitDirectory || (await isGitDirectoryOf(context.fs, oldGitDirectory, path))) return false;
  for (const clone of await listClones(context, mood)) {
    const gitDirectory = join(clone.gitDirectory, 'worktrees', basename(oldGitDirectory));
    if (!(await isGitDirectoryOf(context.fs, gitDirectory, path))) continue;
    const worktree = { path, gitDirectory };
    // The worktree's own link is written last, so that an interrupted run is repeated.
    for (const submodule of await listCheckedOutSubmodules(context, worktree, {
      path,
      gitDirectory: oldGitDirectory,
    })) {
      await attachSubmodule(context, worktree, submodule);
    }
    await context.fs.replaceLine(join(path, '.git'), `gitdir: ${gitDirectory}`);
    return true;
  }
  return false;
}

/** Repairs the worktrees of a thread whose clone was renamed. The caller may hold the thread's lock. */
export async function relinkWorktrees(context: KeeperContext, workspace: WorkspaceRef): Promise<void> {
  if (workspace.thread === undefined) return;
  const directory = getWorkspaceDirectory(context, workspace);
  await context.withLocks([`relink ${directory}`], async () => {
    let isChanged = false;
    for (const name of await context.fs.listRepoNames(directory)) {
      const path = join(directory, name);
      try {
        if ((await context.fs.isDirectory(path)) && (await relinkWorktree(context, workspace.mood, path)))
          isChanged = true;
      } catch (error) {
        context.log.warn(`Could not relink ${path} to its clone: ${getErrorMessage(error)}`);
      }
    }
    if (isChanged) await context.reportWorktrees({ mood: workspace.mood, thread: workspace.thread });
  });
}

export async function relinkAllWorktrees(context: KeeperContext, mood: string): Promise<void> {
  for (const thread of await context.fs.listNames(join(getWorkspaceDirectory(context, { mood }), 'threads'))) {
    await relinkWorktrees(context, { mood, thread });
  }
}
