// A worktree's submodules have their git directories inside the worktree's git directory, and must move with it.

import { join, relative } from 'node:path';
import { isWithin } from '../../system/paths.ts';
import { listNestedRepos, withEdits } from './edits.ts';
import type { GitContext } from './git.ts';
import { splitFields } from './git.ts';
import { readPointer } from './pointers.ts';
import type { Submodule } from './submodule-schema.ts';

type RepoLocation = { path: string; gitDirectory: string };

/** The checked-out submodules among `names` under `path`, recursively, parents first. */
export async function listSubmodules(context: GitContext, worktree: RepoLocation, path: string, names: string[]) {
  const submodules: Submodule[] = [];
  for (const repo of await listNestedRepos(context, path, names, [])) {
    if (!isWithin(worktree.gitDirectory, repo.gitDirectory)) continue;
    submodules.push(
      { path: relative(worktree.path, repo.path), gitDirectory: relative(worktree.gitDirectory, repo.gitDirectory) },
      ...(await listSubmodules(
        context,
        worktree,
        repo.path,
        await withEdits(context, repo, (edits) => edits.submodules),
      )),
    );
  }
  return submodules;
}

/**
 * Lists the checked-out submodules of `worktree`, parents first, without resolving their links through git. Those
 * may still be the links that were written at the `previous` location of the worktree's files and git directory.
 */
export async function listCheckedOutSubmodules(context: GitContext, worktree: RepoLocation, previous: RepoLocation) {
  const submodules: Submodule[] = [];
  async function visitRepo(repoPath: string, gitDirectory: string): Promise<void> {
    for (const name of await listGitlinks(context, { path: join(worktree.path, repoPath), gitDirectory })) {
      const path = join(repoPath, name);
      const submoduleGitDirectory = await readPointer(
        context.fs,
        join(worktree.path, path, '.git'),
        join(previous.path, path),
      );
      const parent = [previous.gitDirectory, worktree.gitDirectory].find(
        (root) => submoduleGitDirectory && isWithin(root, submoduleGitDirectory),
      );
      if (!submoduleGitDirectory || !parent) continue;
      submodules.push({ path, gitDirectory: relative(parent, submoduleGitDirectory) });
      await visitRepo(path, join(worktree.gitDirectory, relative(parent, submoduleGitDirectory)));
    }
  }
  await visitRepo('', worktree.gitDirectory);
  return submodules;
}

/** The paths that the index records as submodules. */
export async function listGitlinks(context: GitContext, { path, gitDirectory }: RepoLocation): Promise<string[]> {
  const git = context.git(path, { GIT_DIR: gitDirectory, GIT_WORK_TREE: path });
  return splitFields(await git(['ls-files', '-z', '--stage']))
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** Links a submodule's working files and git directory to each other. The files are under `currentWorktreePath` now. */
export async function attachSubmodule(
  context: GitContext,
  worktree: RepoLocation,
  submodule: Submodule,
  currentWorktreePath = worktree.path,
): Promise<void> {
  const [submodulePath, submoduleGitDirectory] = [
    join(worktree.path, submodule.path),
    join(worktree.gitDirectory, submodule.gitDirectory),
  ];
  await context.fs.replaceLine(join(currentWorktreePath, submodule.path, '.git'), `gitdir: ${submoduleGitDirectory}`);
  await context.git(join(context.stateDirectory, 'tmp'))([
    'config',
    '--file',
    join(submoduleGitDirectory, 'config'),
    'core.worktree',
    submodulePath,
  ]);
}
