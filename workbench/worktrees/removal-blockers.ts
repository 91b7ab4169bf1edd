// Finds the work that would be lost if a worktree were removed.

import { join } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { RemovalBlocker } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import type { FileSystem } from '../files/file-system.ts';
import { listNestedRepos, withEdits } from '../git/edits.ts';
import { type Git, listStashes, readCurrentBranch, resolveCommit, splitFields, splitLines } from '../git/git.ts';
import { listRemotes } from '../git/remotes.ts';
import type { KeeperContext } from '../moods/context.ts';
import type { Checkout } from '../repos/checkouts.ts';
import { fetchFlags, type Transport } from '../transport/transport.ts';
import { readStartCommit } from './worktrees.ts';

const operationFiles = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick'],
  ['BISECT_LOG', 'bisect'],
] as const;

export async function findOperationInProgress(fs: FileSystem, { gitDirectory }: Checkout) {
  for (const [file, operation] of operationFiles) if (await fs.findStats(join(gitDirectory, file))) return operation;
  return undefined;
}

/**
 * Whether a commit on `remotes` has the tree that results from squashing or rebasing `tip` onto its ancestor. Later
 * commits on the remote do not affect the result, and a commit added to the branch since makes it false.
 */
async function wasMerged(git: Git, tip: string, remotes: string[], safeRevisions: string[]): Promise<boolean> {
  const ownRevisions = ['--no-merges', '--ignore-missing', tip, '--not', ...safeRevisions];
  const changedPaths = [
    ...new Set(
      splitFields(await git(['log', '-z', '--format=', '--name-only', '--no-renames', ...ownRevisions, '--'])),
    ),
  ];
  if (changedPaths.length === 0) return false;
  const count = Number(await git(['rev-list', '--count', ...ownRevisions, '--']));
  const candidates = await git([
    ...[
      '--literal-pathspecs',
      'log',
      '--no-follow',
      '--format=%H %T',
      '--no-merges',
      '--full-history',
      '--max-count=200',
    ],
    ...[...remotes, '--not', tip, '--', ...changedPaths.slice(0, 200)],
  ]);
  for (const [commit, tree] of splitLines(candidates)
    .reverse()
    .map((line) => line.split(' '))) {
    for (const distance of new Set([1, count])) {
      // merge-tree fails without that ancestor or without shared history, and then `commit` is not the merge.
      if ((await git(['merge-tree', '--write-tree', `${commit}~${distance}`, tip]).catch(() => '')) === tree)
        return true;
    }
  }
  return false;
}

/** The commits at which a detached HEAD was left, which only this worktree's reflog may reference. */
async function listDetachedCommits(git: Git): Promise<string[]> {
  const reflog = await git(['log', '--walk-reflogs', '--ignore-missing', '--format=%gs', 'HEAD', '--']);
  const commits = [...reflog.matchAll(/^checkout: moving from ([0-9a-f]{40,64}) to /gm)].map((match) => match[1] ?? '');
  return [...new Set(commits)];
}

/** The tips of the commits that were made on a detached HEAD and are now unreachable. */
export async function listAbandonedTips(git: Git): Promise<string[]> {
  const commits = await listDetachedCommits(git);
  if (commits.length === 0) return [];
  const unreachableCommits = new Set(
    splitLines(
      await git(['rev-list', '--ignore-missing', ...commits, '--not', '--branches', '--remotes', 'HEAD', '--']),
    ),
  );
  const tips = commits.filter((commit) => unreachableCommits.has(commit));
  return tips.length > 1 ? splitLines(await git(['merge-base', '--independent', ...tips])) : tips;
}

/**
 * Mirrors the current branches of each remote, so that a deleted one does not count as pushed. These refs are private
 * to the worktree and can be pruned, whereas `refs/remotes` may contain refs that were created by hand.
 */
const fetchedRefPrefix = 'refs/worktree/magenta';

/** Runs `update` under the clone's lock. */
type WithCloneLock = (update: () => Promise<void>) => Promise<void>;

async function fetchRemoteBranches(
  transport: Transport,
  git: Git,
  withCloneLock: WithCloneLock,
  remote: string,
  threadBranch: string,
): Promise<void> {
  const [fetchedPrefix, trackingPrefix] = [`${fetchedRefPrefix}/${remote}`, `refs/remotes/${remote}`];
  await transport.fetchBranches(git, remote, fetchedPrefix);
  await withCloneLock(async () => {
    // A stale tracking ref would make backups treat the thread's commits as pushed.
    if (!(await resolveCommit(git, `${fetchedPrefix}/${threadBranch}`)))
      await git(['update-ref', '-d', `${trackingPrefix}/${threadBranch}`]);
    // A stale `a` conflicts with a new `a/b`. The other refs are still updated, and closing needs none of them.
    await git(['fetch', ...fetchFlags, '--no-prune', '--', '.', `+${fetchedPrefix}/*:${trackingPrefix}/*`], {
      optional: true,
    });
  });
}

async function listCommitBlockers(
  transport: Transport,
  git: Git,
  withCloneLock: WithCloneLock,
  threadBranch: string,
): Promise<RemovalBlocker[]> {
  const remoteNames = (await listRemotes(git)).map(({ name }) => name);
  try {
    try {
      for (const name of remoteNames) await fetchRemoteBranches(transport, git, withCloneLock, name, threadBranch);
    } catch (error) {
      return [{ kind: 'fetch_failed', message: getErrorMessage(error) }];
    }
    return await listUnpushedWork(git, threadBranch, remoteNames);
  } finally {
    // Garbage collection in the clone does not see these refs, and could leave them dangling.
    const input = await git(['for-each-ref', '--format=delete %(refname)', fetchedRefPrefix]);
    if (input) await withCloneLock(async () => void (await git(['update-ref', '--stdin'], { input: `${input}\n` })));
  }
}

async function listUnpushedWork(git: Git, threadBranch: string, remoteNames: string[]): Promise<RemovalBlocker[]> {
  const blockers: RemovalBlocker[] = [];
  const remotes = remoteNames.map((name) => `--glob=${fetchedRefPrefix}/${name}/*`);
  const [currentBranch, startCommit] = await Promise.all([readCurrentBranch(git), readStartCommit(git, threadBranch)]);
  const safeRevisions = /^[0-9a-f]+$/.test(startCommit) ? [...remotes, startCommit] : remotes;
  async function countUnpushedCommits(tip: string, excludedRevisions: string[]): Promise<number> {
    const count = Number(
      await git(['rev-list', '--count', '--ignore-missing', tip, '--not', ...excludedRevisions, '--']),
    );
    return count > 0 && remotes.length > 0 && (await wasMerged(git, tip, remotes, excludedRevisions)) ? 0 : count;
  }

  const branches = new Set([threadBranch, currentBranch].filter(Boolean));
  for (const branch of branches) {
    const count = await countUnpushedCommits(`refs/heads/${branch}`, safeRevisions);
    if (count > 0) blockers.push({ kind: 'unpushed_commits', branch, count, hasRemote: remoteNames.length > 0 });
  }

  const head = await resolveCommit(git, 'HEAD');
  if (!currentBranch) {
    const excludedRevisions = [...safeRevisions, `refs/heads/${threadBranch}`];
    const count = await countUnpushedCommits(head, excludedRevisions);
    if (count > 0) blockers.push({ kind: 'detached_commits', commit: head, count });
  }
  for (const commit of head ? await listDetachedCommits(git) : []) {
    const count = await countUnpushedCommits(commit, [...safeRevisions, '--branches', '--tags', head]);
    if (count > 0) blockers.push({ kind: 'detached_commits', commit, count });
  }

  const stashes = (await listStashes(git)).filter(({ branch }) => branches.has(branch));
  if (stashes.length > 0) blockers.push({ kind: 'stashes', count: stashes.length });
  return blockers;
}

/** The unsaved paths of `checkout`, and its nested repos at any depth, ignored ones too, that have unsaved work. */
async function findUnsavedWork(context: KeeperContext, checkout: { path: string; gitDirectory: string }) {
  const { paths, submodules, repos } = await withEdits(context, checkout, async ({ git, paths, submodules }) => {
    const untrackedPaths = splitFields(await git(['ls-files', '-z', '--others']));
    return { paths, submodules, repos: await listNestedRepos(context, checkout.path, submodules, untrackedPaths) };
  });
  const nested: string[] = [];
  for (const name of submodules.filter((name) => !repos.some((repo) => repo.name === name))) {
    // git does not look into a submodule that is not checked out.
    if ((await context.fs.listNames(join(checkout.path, name))).length > 0) nested.push(name);
  }
  for (const repo of repos) {
    const nestedWork = await findUnsavedWork(context, repo);
    // A linked worktree shares its branches with a clone that stays.
    const tips = (await context.fs.findStats(join(repo.gitDirectory, 'commondir'))) ? [] : ['--branches', 'refs/stash'];
    const unpushed = await context.git(repo.path)([
      ...['rev-list', '--max-count=1', '--ignore-missing', 'HEAD', ...tips, '--not', '--remotes', '--'],
    ]);
    if (unpushed || nestedWork.paths.length > 0) nested.push(repo.name);
    nested.push(...nestedWork.nested.map((name) => `${repo.name}/${name}`));
  }
  return { paths, nested };
}

/** Fetches first. The caller holds the thread's lock but not the clone's, which is taken only to update refs. */
export async function listRemovalBlockers(
  context: KeeperContext,
  worktree: Checkout,
  branch: string,
): Promise<RemovalBlocker[]> {
  const withCloneLock: WithCloneLock = (update) => context.withLocks([worktree.clone], update);
  const blockers = await listCommitBlockers(context.transport, context.git(worktree.path), withCloneLock, branch);
  const { paths, nested } = await findUnsavedWork(context, worktree);
  const operation = await findOperationInProgress(context.fs, worktree);
  if (paths.length > 0) blockers.push({ kind: 'unsaved_edits', files: summarizeFiles(paths) });
  if (nested.length > 0) blockers.push({ kind: 'nested_repos', files: summarizeFiles(nested) });
  if (operation) blockers.push({ kind: 'in_progress', operation });
  return blockers;
}
