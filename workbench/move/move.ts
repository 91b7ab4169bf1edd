// A move renames each thread's directory and re-attaches its worktrees, so no file is copied, checked out or deleted.
// Recovery rolls back a journal whose step is `preparing`, and completes one whose step is `moving`.
import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { backUpUnmanagedRepos } from '../backups/unmanaged-repos.ts';
import { unrestrictedFileSystem } from '../files/file-system.ts';
import { readJson, readJsonFiles, writeJson } from '../files/json-files.ts';
import { ignoreNotFound } from '../files/trees.ts';
import { resolveCommit } from '../git/git.ts';
import { attachSubmodule } from '../git/submodules.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { createWorkspaceDirectory, getWorkspaceDirectory } from '../moods/directories.ts';
import { hasExpired } from '../moods/retention.ts';
import { relinkWorktrees } from '../repos/relink.ts';
import { readTrash, recoverThreadTrash, saveTrashEntry } from '../trash/trash.ts';
import { type MovedWorktree, MoveJournal, type MovePlan } from './journal-schema.ts';
import { pairClones, prepareMove } from './prepare-move.ts';

/** Outside the sandbox's paths, so the journals need `unrestrictedFileSystem`. */
const getJournalsDirectory = ({ stateDirectory }: KeeperContext): string => join(stateDirectory, 'moves');
const getJournalPath = (context: KeeperContext, job: JobInput<'move'>): string =>
  join(getJournalsDirectory(context), `${job.operation}.json`);
const saveJournal = (context: KeeperContext, journal: MoveJournal) =>
  writeJson(unrestrictedFileSystem, getJournalPath(context, journal.job), journal);

const getStagingDirectory = (context: KeeperContext, { to, operation }: JobInput<'move'>): string =>
  join(context.moodsDirectory, to, `.moved-${createHash('sha256').update(operation).digest('hex').slice(0, 12)}`);

const getThreadDirectories = (
  context: KeeperContext,
  job: JobInput<'move'>,
  { thread, as }: { thread: string; as: string },
) => ({
  from: getWorkspaceDirectory(context, { mood: job.from, thread }),
  to: getWorkspaceDirectory(context, { mood: job.to, thread: as }),
});

/** Deletes the branch `name` if it is still at `commit` and not checked out. A failure is only logged. */
async function deleteBranch(context: KeeperContext, clone: string, name: string, commit: string): Promise<void> {
  const git = context.git(clone);
  try {
    if ((await resolveCommit(git, `refs/heads/${name}`)) === commit) await git(['branch', '--quiet', '-D', '--', name]);
  } catch (error) {
    context.log.warn(`Could not delete the branch ${name} in ${clone}: ${getErrorMessage(error)}`);
  }
}

async function rollBackMove(context: KeeperContext, { job, plan }: MoveJournal): Promise<void> {
  for (const thread of plan.threads) {
    const { from, to } = getThreadDirectories(context, job, thread);
    if (thread.inode && (await context.fs.findInode(to)) === thread.inode) await context.fs.renameDurably(to, from);
    for (const { gitDirectory } of thread.worktrees) await context.fs.removeTree(gitDirectory);
  }
  for (const { target, as, commit } of plan.branches) await deleteBranch(context, target, as, commit);
  await context.fs.removeTree(getStagingDirectory(context, job));
  await unrestrictedFileSystem.removeTree(getJournalPath(context, job));
}

async function reattachWorktree(context: KeeperContext, directory: string, worktree: MovedWorktree): Promise<void> {
  const { name, repo, oldGitDirectory, gitDirectory } = worktree;
  const path = join(directory, repo);
  if (!(await context.fs.findStats(path))) await context.fs.renameDurably(join(directory, name), path);
  for (const entryName of ['modules', 'info', 'magenta-owes-copy', 'magenta-owes-setup']) {
    await ignoreNotFound(context.fs.renameDurably(join(oldGitDirectory, entryName), join(gitDirectory, entryName)));
  }
  await context.fs.replaceLine(join(gitDirectory, 'gitdir'), join(path, '.git'));
  await context.fs.replaceLine(join(path, '.git'), `gitdir: ${gitDirectory}`);
  for (const submodule of worktree.submodules) await attachSubmodule(context, { path, gitDirectory }, submodule);
  await context.fs.removeTree(oldGitDirectory);
}

async function completeMove(context: KeeperContext, journal: MoveJournal): Promise<void> {
  const { job, plan } = journal;
  try {
    for (const thread of plan.threads) {
      const { from, to } = getThreadDirectories(context, job, thread);
      if (thread.inode && (await context.fs.findInode(to)) !== thread.inode) await context.fs.renameDurably(from, to);
    }
  } catch (error) {
    // No worktree is re-attached until every directory has been renamed, so a rollback is still possible.
    await saveJournal(context, { ...journal, step: 'preparing' });
    await rollBackMove(context, journal);
    throw new MagentaError('conflict', `Nothing was moved: ${getErrorMessage(error)}`);
  }
  for (const thread of plan.threads) thread.inode = undefined;
  await saveJournal(context, journal);

  const trash = await readTrash(context);
  const repos = new Map(plan.repos);
  for (const thread of plan.threads) {
    for (const worktree of thread.worktrees)
      await reattachWorktree(context, getThreadDirectories(context, job, thread).to, worktree);
    for (const entry of trash.filter((other) => other.mood === job.from && other.thread === thread.thread)) {
      const repo = repos.get(entry.repo) ?? entry.repo;
      await saveTrashEntry(context, { ...entry, mood: job.to, thread: thread.as, branch: thread.branch, repo });
    }
  }
  const threadBranches = new Set(job.threads.map(({ branch }) => branch));
  for (const { source, name, was } of plan.branches)
    if (threadBranches.has(name)) await deleteBranch(context, source, name, was);
  await context.fs.removeTree(getStagingDirectory(context, job));
  await saveJournal(context, { ...journal, step: 'done' });
}

/** Completes or rolls back `journal`. Returns false if it rolled back. */
async function recoverMove(context: KeeperContext, journal: MoveJournal): Promise<boolean> {
  switch (journal.step) {
    case 'preparing':
      await rollBackMove(context, journal);
      return false;
    case 'moving':
      await completeMove(context, journal);
      return true;
    case 'done':
      return true;
  }
}

async function startMove(context: KeeperContext, job: JobInput<'move'>): Promise<MoveJournal> {
  await createWorkspaceDirectory(context, { mood: job.to, thread: '' });
  for (const { thread } of job.threads) {
    await recoverThreadTrash(context, { mood: job.from, thread });
    await relinkWorktrees(context, { mood: job.from, thread });
    await backUpUnmanagedRepos(context, { mood: job.from, thread }, 'move');
  }
  const pairs = await pairClones(context, job);
  const plan: MovePlan = { threads: [], branches: [], repos: [], cloned: [] };
  const journal: MoveJournal = { step: 'preparing', at: context.now(), job, plan };
  const clones = pairs.flatMap(({ source, target }) => [source.path, target.path]);
  return context.withLocks(clones, async () => {
    try {
      const staging = getStagingDirectory(context, job);
      await prepareMove(context, job, { pairs, plan, staging, save: () => saveJournal(context, journal) });
      for (const thread of plan.threads) {
        const { from } = getThreadDirectories(context, job, thread);
        if (await context.fs.isDirectory(dirname(from))) thread.inode = await context.fs.findInode(from);
      }
      await saveJournal(context, { ...journal, step: 'moving' });
    } catch (error) {
      await rollBackMove(context, journal);
      throw error;
    }
    journal.step = 'moving';
    await completeMove(context, journal);
    return journal;
  });
}

/** A failed move has either been rolled back, or throws `unfinished`, which makes control retry it. */
async function runMove(context: KeeperContext, job: JobInput<'move'>): Promise<MoveJournal> {
  const journalPath = getJournalPath(context, job);
  try {
    const existingJournal = await readJson(unrestrictedFileSystem, context.log, MoveJournal, journalPath);
    return existingJournal && (await recoverMove(context, existingJournal))
      ? existingJournal
      : await startMove(context, job);
  } catch (error) {
    if (!(await unrestrictedFileSystem.findStats(journalPath))) throw error;
    throw new MagentaError(
      'unfinished',
      `The move from "${job.from}" to "${job.to}" is incomplete (${getErrorMessage(error)}). It is retried until it succeeds.`,
    );
  }
}

export async function moveThreads(context: KeeperContext, job: JobInput<'move'>): JobResult<'move'> {
  const directories = job.threads.flatMap((thread) => Object.values(getThreadDirectories(context, job, thread)));
  if (job.from === job.to || new Set(directories).size < directories.length) {
    throw new MagentaError('bad_request', '`to` must differ from `from`, and `threads` must name each thread once.');
  }
  return context.withLocks(directories, async () => {
    const { plan } = await runMove(context, job);
    const threads = [];
    for (const thread of plan.threads) {
      const { from, to } = getThreadDirectories(context, job, thread);
      // Until control receives this response, one of its jobs may recreate the source directory.
      await context.fs.removeIfEmpty(from);
      const worktrees = thread.worktrees.map(({ repo, wip, recovered }) => ({
        repo,
        wip,
        recovered,
        path: join(to, repo),
      }));
      threads.push({ thread: thread.as, directory: to, branch: thread.branch, worktrees });
    }
    return { threads, cloned: plan.cloned };
  });
}

/** Completes or rolls back the moves that a crash interrupted. Call before any job runs. */
export async function recoverMoves(context: KeeperContext): Promise<void> {
  for (const journal of await readJsonFiles(
    unrestrictedFileSystem,
    context.log,
    MoveJournal,
    getJournalsDirectory(context),
  )) {
    await recoverMove(context, journal).catch((error) =>
      context.log.warn(
        `Could not recover the move from ${journal.job.from} to ${journal.job.to}: ${getErrorMessage(error)}`,
      ),
    );
  }
}

export async function deleteExpiredJournals(context: KeeperContext): Promise<void> {
  for (const { step, at, job } of await readJsonFiles(
    unrestrictedFileSystem,
    context.log,
    MoveJournal,
    getJournalsDirectory(context),
  )) {
    if (step === 'done' && hasExpired(context, at))
      await unrestrictedFileSystem.removeTree(getJournalPath(context, job));
  }
}
