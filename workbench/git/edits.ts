// Reads unsaved edits through a copy of the index, so that the real index is neither modified nor locked.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { workLimits } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import type { GitContext } from './git.ts';
import { type Git, splitFields } from './git.ts';

export interface Edits {
  /** Uses `index`, the copy, as its index file. */
  git: Git;
  index: string;
  /** Changed, staged and untracked paths. An untracked repo ends in a slash. */
  paths: string[];
  untracked: string[];
  /** Tracked files with an index flag that hides their edits from git. `paths` includes those edits. */
  flaggedPaths: { assumeUnchanged: string[]; skipWorktree: string[] };
  submodules: string[];
  hasConflicts: boolean;
  /** Returns these edits on a second copy of the index, without reading the working files again. */
  duplicate(): Promise<Edits>;
}

/** Copies an index with its mtime, which git needs to detect files that changed within the same timestamp. */
export async function copyIndex(fs: FileSystem, sourcePath: string, targetPath: string): Promise<void> {
  if (!(await fs.findStats(sourcePath))) return;
  // An interrupted move may have left a copy at `targetPath`.
  await fs.removeTree(targetPath);
  await fs.copyFile(sourcePath, targetPath);
}

export async function setIndexFlag(git: Git, flag: string, paths: string[]): Promise<void> {
  if (paths.length > 0) await git(['update-index', flag, '-z', '--stdin'], { input: paths.join('\0') });
}

export async function withEdits<T>(
  context: GitContext,
  { path, gitDirectory }: { path: string; gitDirectory: string },
  task: (edits: Edits) => Promise<T> | T,
): Promise<T> {
  const tempDirectory = join(context.stateDirectory, 'tmp', `index-${randomUUID()}`);
  await context.fs.createDirectory(tempDirectory);
  try {
    const index = join(tempDirectory, 'index');
    await copyIndex(context.fs, join(gitDirectory, 'index'), index);
    const createIndexGit = (file: string) =>
      context.git(path, {
        GIT_DIR: gitDirectory,
        GIT_WORK_TREE: path,
        GIT_INDEX_FILE: file,
        GIT_OPTIONAL_LOCKS: '1',
      });
    const git = createIndexGit(index);

    const flaggedPaths: Edits['flaggedPaths'] = { assumeUnchanged: [], skipWorktree: [] };
    const submodules: string[] = [];
    let hasConflicts = false;
    for (const entry of splitFields(await git(['ls-files', '-z', '-v', '--stage']))) {
      const tag = entry.charAt(0);
      const name = entry.slice(entry.indexOf('\t') + 1);
      if (entry.startsWith('160000', 2)) submodules.push(name);
      if (tag === 'M' || tag === 'm') hasConflicts = true;
      if (tag === 'h' || tag === 's') flaggedPaths.assumeUnchanged.push(name);
      // A skip-worktree file that is missing is outside a sparse checkout, and has not been deleted.
      if ((tag === 'S' || tag === 's') && (await context.fs.findStats(join(path, name))))
        flaggedPaths.skipWorktree.push(name);
    }
    await setIndexFlag(git, '--no-assume-unchanged', flaggedPaths.assumeUnchanged);
    await setIndexFlag(git, '--no-skip-worktree', flaggedPaths.skipWorktree);

    const status = splitFields(
      await git(['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=dirty']),
    );
    const paths = [...new Set(status.map((entry) => entry.slice(3)))];
    const untracked = status.filter((entry) => entry.startsWith('??')).map((entry) => entry.slice(3));
    async function duplicate(): Promise<Edits> {
      const indexCopy = join(tempDirectory, randomUUID());
      await copyIndex(context.fs, index, indexCopy);
      return { ...edits, git: createIndexGit(indexCopy), index: indexCopy };
    }
    const edits: Edits = { git, index, paths, untracked, flaggedPaths, submodules, hasConflicts, duplicate };
    return await task(edits);
  } finally {
    await context.fs.removeTree(tempDirectory);
  }
}

/** The files among `paths`, relative to `directory`, that are larger than `workLimits.snapshotFileBytes`. */
export async function listOversizedFiles(fs: FileSystem, directory: string, paths: string[]): Promise<string[]> {
  const oversized: string[] = [];
  for (const path of paths) {
    if (((await fs.findStats(join(directory, path)))?.size ?? 0) > workLimits.snapshotFileBytes) oversized.push(path);
  }
  return oversized;
}

/** Stages `edits` in their index, except `excludedPaths`, nested repos and oversized untracked files. */
export async function stageEdits(
  fs: FileSystem,
  directory: string,
  edits: Edits,
  excludedPaths: string[],
  flags: string[] = [],
): Promise<void> {
  const nestedRepos = edits.untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  const skippedPaths = [
    ...excludedPaths,
    ...nestedRepos,
    ...(await listOversizedFiles(fs, directory, edits.untracked)),
  ];
  await edits.git(['add', '--all', '--sparse', ...flags, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    optional: flags.includes('--ignore-errors'),
    input: ['.', ...skippedPaths.map((path) => `:(exclude,literal)${path}`)].join('\0'),
  });
}

/** The checked-out `submodules` of `directory` and the repos among `untrackedPaths`, each with its git directory. */
export async function listNestedRepos(
  context: GitContext,
  directory: string,
  submodules: string[],
  untrackedPaths: string[],
) {
  const repos: { name: string; path: string; gitDirectory: string }[] = [];
  for (const name of [
    ...submodules,
    ...untrackedPaths.filter((path) => path.endsWith('/')).map((targetPath) => targetPath.slice(0, -1)),
  ]) {
    const path = join(directory, name);
    if (!(await context.fs.findStats(path))?.isDirectory() || !(await context.fs.findStats(join(path, '.git'))))
      continue;
    repos.push({ name, path, gitDirectory: await context.git(path)(['rev-parse', '--absolute-git-dir']) });
  }
  return repos;
}
