// Finds a Mood's clones and a thread's worktrees on disk.

import { basename, dirname, join } from 'node:path';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { RepoName, type WorkspaceRef } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import { readPointer } from '../git/pointers.ts';
import type { MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';

/** Calls `read` for each of `checkouts` in sequence. A failure is logged, and omits only that checkout. */
export async function mapReadableCheckouts<T>(
  context: MoodsContext,
  checkouts: Checkout[],
  read: (checkout: Checkout) => Promise<T>,
) {
  const results: T[] = [];
  for (const checkout of checkouts) {
    try {
      results.push(await read(checkout));
    } catch (error) {
      context.log.warn(`Could not read ${checkout.path}: ${getErrorMessage(error)}`);
    }
  }
  return results;
}

/** A clone, or a thread's worktree of one. */
export interface Checkout extends WorkspaceRef {
  repo: string;
  clone: string;
  path: string;
  /** The directory with this checkout's HEAD and index. */
  gitDirectory: string;
}

export function buildClone(context: MoodsContext, mood: string, repo: string): Checkout {
  const path = join(context.moodsDirectory, mood, repo);
  return { mood, repo, clone: path, path, gitDirectory: join(path, '.git') };
}

const isClone = async (fs: FileSystem, { path, gitDirectory }: Checkout): Promise<boolean> =>
  (await fs.isDirectory(path)) && fs.isDirectory(gitDirectory);

export async function listClones(context: MoodsContext, mood: string): Promise<Checkout[]> {
  const clones: Checkout[] = [];
  for (const name of await context.fs.listRepoNames(getWorkspaceDirectory(context, { mood }))) {
    const clone = buildClone(context, mood, name);
    if (RepoName.safeParse(name).success && (await isClone(context.fs, clone))) clones.push(clone);
  }
  return clones;
}

export async function getClone(context: MoodsContext, mood: string, repo: string): Promise<Checkout> {
  const clone = buildClone(context, mood, repo);
  if (await isClone(context.fs, clone)) return clone;
  const names = (await listClones(context, mood)).map((other) => other.repo).join(', ');
  const hint = names ? `It has: ${names}.` : 'Add one with "magenta repo add".';
  throw new MagentaError('not_found', `This Mood has no repo "${repo}". ${hint}`);
}

/** The worktree at `name` in a thread's directory, if it and a clone of the same Mood point to each other. */
export async function findWorktreeAt(
  context: MoodsContext,
  workspace: WorkspaceRef,
  name: string,
): Promise<Checkout | undefined> {
  const path = join(getWorkspaceDirectory(context, workspace), name);
  const gitDirectory = await readPointer(context.fs, join(path, '.git'));
  if (!gitDirectory || (await context.fs.findRealPath(path)) !== path) return undefined;
  const {
    repo,
    clone,
    gitDirectory: commonDirectory,
  } = buildClone(context, workspace.mood, basename(join(gitDirectory, '../../..')));
  const isLinked =
    dirname(gitDirectory) === join(commonDirectory, 'worktrees') &&
    (await readPointer(context.fs, join(gitDirectory, 'gitdir'))) === join(path, '.git');
  return isLinked ? { mood: workspace.mood, thread: workspace.thread, repo, clone, path, gitDirectory } : undefined;
}

/** A Mood's clones, or a thread's worktrees. */
export async function listCheckouts(context: MoodsContext, workspace: WorkspaceRef): Promise<Checkout[]> {
  if (workspace.thread === undefined) return listClones(context, workspace.mood);
  const names = await context.fs.listRepoNames(getWorkspaceDirectory(context, workspace));
  const worktrees = await Promise.all(names.map((name) => findWorktreeAt(context, workspace, name)));
  return worktrees.filter((worktree) => worktree !== undefined);
}
