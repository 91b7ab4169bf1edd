// Unmanaged repos are those created by hand: below a Mood's top level, in a thread's directory, or at the Mood's root.
import { join, relative } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import { type SavedWorkEntry, type WorkspaceRef, workLimits } from '../../protocol/work/work.ts';
import { readPointer } from '../git/pointers.ts';
import type { MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import type { Checkout } from '../repos/checkouts.ts';
import { listManagedCheckouts } from '../repos/managed-checkouts.ts';
import { backUpCheckout, getStoreLockKey } from './backups.ts';

/** Installed packages, and the keeper's temporary directories. */
const skippedDirectoryName = /^(node_modules$|\.git$|\.magenta-|\.moved-)/;

/** The `repo` of each result is its path relative to the Mood's directory. */
async function listUnmanagedRepos(context: MoodsContext, { mood, thread }: WorkspaceRef): Promise<Checkout[]> {
  const root = getWorkspaceDirectory(context, { mood });
  const managedCheckouts = await listManagedCheckouts(context, { mood, thread });
  const excludedPaths = new Set([join(root, 'threads'), ...managedCheckouts.map(({ path }) => path)]);
  const repos: Checkout[] = [];
  async function visitDirectory(path: string, depth: number): Promise<void> {
    // An unreadable directory cannot be backed up.
    const entries = await context.fs.listEntries(path).catch(() => []);
    if (entries.some(({ name }) => name === '.git')) {
      const repo = relative(root, path) || '.';
      const gitDirectory = (await readPointer(context.fs, join(path, '.git'))) ?? join(path, '.git');
      repos.push({ mood, thread, repo, path, gitDirectory, clone: getStoreLockKey(context, mood, repo) });
      if (depth > 0) return;
    }
    if (depth === workLimits.repoDepth) return;
    for (const entry of entries) {
      const childPath = join(path, entry.name);
      if (entry.isDirectory() && !skippedDirectoryName.test(entry.name) && !excludedPaths.has(childPath))
        await visitDirectory(childPath, depth + 1);
    }
  }
  const workspaceDirectory = getWorkspaceDirectory(context, { mood, thread });
  if (await context.fs.isDirectory(workspaceDirectory)) await visitDirectory(workspaceDirectory, 0);
  return repos;
}

/** A failure is only logged, since the keeper never removes these repos. The caller must not hold a clone's lock. */
export async function backUpUnmanagedRepos(
  context: MoodsContext,
  workspace: WorkspaceRef,
  cause: SavedWorkEntry['cause'],
): Promise<void> {
  for (const repo of await listUnmanagedRepos(context, workspace)) {
    await context
      .withLocks([repo.clone], () => backUpCheckout(context, repo, cause))
      .catch((error) => context.log.warn(`Could not back up ${repo.path}: ${getErrorMessage(error)}`));
  }
}
