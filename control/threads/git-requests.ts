// Sends git requests to the keeper, and appends their results to the Mood.

import type { NewRepo, PushResult, Worktree } from '../../protocol/api/threads.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { systemAuthor } from '../../protocol/events.ts';
import type { Fingerprint, Repo, RestoredWork } from '../../protocol/work/work.ts';
import type { Context } from '../context.ts';
import {
  getMoodByKey,
  listDescendantThreads,
  listRepoNames,
  type MoodRow,
  requireOpenMood,
  type ThreadRow,
} from '../moods/moods.ts';
import { findEventById } from '../record/events.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { getMoodByWorkspace } from './keeper-reports.ts';
import { formatFiles, formatList, formatSetupResult } from './notice-text.ts';
import { appendReopened, appendRestored, getThreadRef, requireUnlocked } from './threads.ts';

export interface Requester {
  author: string;
  mayRunSetup: boolean;
  /** Whether a running turn made the request. An operation waits for that turn, so its lock does not apply. */
  isInTurn: boolean;
}

/** If `mood` is a thread, the repo is cloned into its root Mood. */
export async function addRepo(
  { config }: Context,
  workers: KeeperLookup,
  mood: MoodRow,
  { url, name, confirm }: NewRepo,
): Promise<Repo> {
  requireOpenMood(mood);
  const result = await workers.getKeeper(mood.key).request('clone', {
    mood: mood.directory,
    url,
    name,
    confirmed: confirm || !config().public,
  });
  if (result.outcome === 'cloned') return result.repo;
  throw new MagentaError(
    'needs_confirmation',
    'This repo can be read only with a credential, and this Mood is public: what an agent reads in it can appear here ' +
      'for anyone. Confirm to clone it anyway.',
  );
}

function getOnlyRepo(repos: string[], emptyMessage: string): string {
  const [onlyRepo, ...otherRepos] = repos;
  if (onlyRepo === undefined) throw new MagentaError('not_found', emptyMessage);
  if (otherRepos.length > 0) throw new MagentaError('bad_request', `Specify a repo: ${formatList(repos)}.`);
  return onlyRepo;
}

export async function createWorktree(
  { record }: Context,
  workers: KeeperLookup,
  thread: ThreadRow,
  requestedRepo: string | undefined,
  requester: Requester,
): Promise<Worktree> {
  requireOpenMood(thread);
  if (!requester.isInTurn) requireUnlocked(thread);
  const repo =
    requestedRepo ??
    getOnlyRepo(
      (await workers.getKeeper(thread.key).request('list_repos', { mood: thread.directory })).repos.map(
        ({ name }) => name,
      ),
      'This Mood has no repo yet. `magenta repo add` clones one.',
    );
  const worktree = await workers.getKeeper(thread.key).request('open_worktree', {
    ...getThreadRef(record.sql, thread),
    repo,
    mayRunSetup: requester.mayRunSetup,
  });
  const { path, branch, created, setup } = worktree;
  await record.write((tx) => {
    const isKnown = listRepoNames(tx, thread.key).includes(repo);
    if (isKnown && setup.outcome !== 'ran' && setup.outcome !== 'failed') return;
    const text = `The worktree of ${repo} is at ${path}, on ${branch}. ${formatSetupResult(setup)}`.trim();
    tx.append(thread.key, { kind: 'worktree_made', author: requester.author, text, repo });
  });
  return { path, branch, created, setup };
}

export async function pushBranch(
  { record }: Context,
  workers: KeeperLookup,
  thread: ThreadRow,
  requestedRepo: string | undefined,
  requester: Requester,
): Promise<PushResult> {
  if (!requester.isInTurn) requireUnlocked(thread);
  const repo =
    requestedRepo ??
    getOnlyRepo(listRepoNames(record.sql, thread.key), 'This thread has no worktree, so there is nothing to push.');
  const result = await workers.getKeeper(thread.key).request('push', { ...getThreadRef(record.sql, thread), repo });
  const { branch, pullRequest, unsaved } = result;
  const unsavedNote = unsaved.count > 0 ? ` Not committed, so not pushed: ${formatFiles(unsaved)}.` : '';
  const text = `${requester.author} pushed ${branch} of ${repo}.${unsavedNote}`;
  await record.write((tx) =>
    tx.append(thread.key, { kind: 'branch_pushed', author: requester.author, text, repo, branch, pullRequest }),
  );
  return result;
}

/** Restores the backup or trash entry `id`. If it belongs to a closed thread, that thread is reopened. */
export async function restoreSavedWork(
  { record }: Context,
  workers: KeeperLookup,
  mood: MoodRow,
  id: string,
  author: string,
): Promise<RestoredWork> {
  // `id` may belong to any thread under the root of `mood`, and only the keeper knows which.
  const lockedThreads = listDescendantThreads(record.sql, getMoodByKey(record.sql, mood.root))
    .filter(({ lockedBy }) => lockedBy)
    .map(({ name }) => name);
  const restored = await workers.getKeeper(mood.key).request('restore', { mood: mood.directory, id, lockedThreads });
  await record.write((tx) => {
    const targetMood = getMoodByWorkspace(tx, { mood: mood.directory, thread: restored.thread });
    appendReopened(tx, targetMood, author);
    appendRestored(tx, targetMood, author, restored);
  });
  await workers.getKeeper(mood.key).reconcile([mood.root]);
  return restored;
}

/** Posts a notice if the Mood's clones differ from `fingerprint`. Shell commands cannot be redirected to the worktree. */
export async function reportCloneChanges(
  { record }: Context,
  workers: KeeperLookup,
  thread: ThreadRow,
  fingerprint: Fingerprint,
  event: { id: string; turn: string },
): Promise<void> {
  const { changes } = await workers
    .getKeeper(thread.key)
    .request('list_clone_changes', { mood: thread.directory, fingerprint });
  const lines = changes.map(({ repo, headMoved, files: changedFiles }) => {
    const details = [headMoved && 'its HEAD moved', changedFiles.count > 0 && formatFiles(changedFiles)]
      .filter(Boolean)
      .join('; ');
    return `The Mood's own clone of ${repo} changed during this turn (${details}). That change is not on this thread's branch.`;
  });
  if (lines.length === 0) return;
  await record.write((tx) => {
    if (!findEventById(tx, event.id))
      tx.append(thread.key, { ...event, kind: 'notice', author: systemAuthor, text: lines.join('\n'), brief: true });
  });
}
