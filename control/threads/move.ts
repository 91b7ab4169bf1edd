// The plan, the handler and the result of the operation that moves a thread.

import { MagentaError } from '../../protocol/errors.ts';
import { systemAuthor, type Tier } from '../../protocol/events.ts';
import type { keeperJobs } from '../../protocol/link/keeper.ts';
import type { CallOutput } from '../../protocol/link/link.ts';
import type { Context } from '../context.ts';
import type { HookHandlers } from '../hooks.ts';
import { allocateThreadSlug } from '../moods/lifecycle.ts';
import {
  getMoodByKey,
  getMoodDirectory,
  listDescendantThreads,
  type MoodRow,
  requireOpenMood,
  type ThreadRow,
} from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import type { Transaction } from '../record/record.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { formatList } from './notice-text.ts';
import type { OperationHandler, OperationOf, OperationRun } from './operations.ts';
import { findFreeDirectoryName, getDepth, requireDepth, requireThread } from './threads.ts';

type Move = OperationOf<'move'>;
type MoveResult = CallOutput<typeof keeperJobs, 'move'>;

/** Lists `thread` and its descendants, each with the name of its directory under the root of `to`. */
export function planMove(sql: Sql, thread: ThreadRow, to: MoodRow): Move['threads'] {
  const threads = [thread, ...listDescendantThreads(sql, thread)];
  if (threads.some(({ key }) => key === to.key))
    throw new MagentaError('bad_request', `${thread.slug} cannot move into itself or into one of its threads.`);
  if (thread.parent === to.key) throw new MagentaError('bad_request', `${thread.slug} is in ${to.slug} already.`);
  requireOpenMood(to);
  const usedNames: string[] = [];
  return threads.map((item) => {
    const segments = [...to.slug.split('.').slice(1), ...item.slug.split('.').slice(getDepth(thread))];
    requireDepth(segments.length);
    const name =
      thread.root === to.root ? item.name : findFreeDirectoryName(sql, to.root, segments, item.key, usedNames);
    usedNames.push(name);
    return { key: item.key, name };
  });
}

function appendErrands({ config }: Context, tx: Transaction, thread: ThreadRow, move: Move): void {
  const agents = config().agents.map(({ name }) => name);
  const errand = { kind: 'errand', author: systemAuthor, text: '' } as const;
  const deliverTo = [
    ...(move.incorporateLeaving ? [thread.parent] : []),
    ...(move.incorporateJoining ? [move.to] : []),
  ];
  if (deliverTo.length > 0) {
    const lastAgent = tx.get<{ agent: string }>(
      'SELECT agent FROM turns WHERE mood = ? ORDER BY seq DESC',
      thread.key,
    )?.agent;
    const agent = agents.find((name) => name === lastAgent) ?? agents[0];
    if (agent)
      tx.append(thread.key, { ...errand, agent, cause: 'summary', tier: move.trusted ? 'full' : 'look', deliverTo });
    else
      tx.append(thread.key, { kind: 'notice', author: systemAuthor, text: 'There is no agent to sum this thread up.' });
  }
  // A compaction runs no tool and its prompt has no user text, so any requester may start one at either tier.
  for (const { key } of move.compact ? move.threads : []) {
    for (const session of tx.all<{ agent: string; tier: Tier }>(
      'SELECT agent, tier FROM sessions WHERE mood = ?',
      key,
    )) {
      if (agents.includes(session.agent)) tx.append(key, { ...errand, ...session, cause: 'compact' });
    }
  }
}

/** `moveResult` is undefined if the thread stayed under its root, in which case no file was moved. */
function appendMoveResult(
  context: Context,
  tx: Transaction,
  { id: operation, author, thread, operation: move }: OperationRun<'move'>,
  moveResult: MoveResult | undefined,
): void {
  for (const { key, name } of move.threads) {
    const previous = requireThread(getMoodByKey(tx, key));
    const result = moveResult?.threads.find((item) => item.thread === name);
    const parent = key === thread.key ? move.to : previous.parent;
    const slug = allocateThreadSlug(tx, parent, previous);
    const branch = result?.branch ?? previous.branch;
    const repos = result?.worktrees.map(({ repo }) => repo);
    tx.append(key, { kind: 'thread_moved', author, text: '', operation, slug, parent, name, branch, repos });

    const wipRepos = result?.worktrees.filter((worktree) => worktree.wip).map(({ repo }) => repo) ?? [];
    const recoveryBranches = result?.worktrees.flatMap((worktree) => worktree.recovered ?? []) ?? [];
    const text = [
      move.announce &&
        `${author} moved this thread. It now lives at ${slug}, in ${getMoodDirectory(context, getMoodByKey(tx, key))}.`,
      wipRepos.length > 0 && `Unsaved edits in ${formatList(wipRepos)} were committed as wip.`,
      recoveryBranches.length > 0 && `Commits that were on no branch are now on ${formatList(recoveryBranches)}.`,
      branch !== previous.branch && `The name of its branch was taken there, so it is now ${branch}.`,
    ];
    if (text.some(Boolean))
      tx.append(key, { kind: 'notice', author: systemAuthor, text: text.filter(Boolean).join(' '), brief: true });
  }
  const text = `${author} moved the thread "${thread.title}" from ${getMoodByKey(tx, thread.parent).slug} to ${getMoodByKey(tx, move.to).slug}.`;
  for (const mood of [thread.parent, move.to]) tx.append(mood, { kind: 'notice', author: systemAuthor, text });
  appendErrands(context, tx, thread, move);
}

export const createMoveHandler = (
  context: Context,
  workers: KeeperLookup,
  releaseThreads: HookHandlers['releaseThreads'],
): OperationHandler<'move', void> => ({
  prepare: ({ operation, author }) =>
    releaseThreads(
      operation.threads.map(({ key }) => key),
      author,
    ),

  async execute(run) {
    const { sql } = context.record;
    const { id, thread, operation } = run;
    const [from, to] = [thread.directory, getMoodByKey(sql, operation.to).directory];
    const threads = operation.threads.map(({ key, name: newName }) => {
      const { name, branch } = requireThread(getMoodByKey(sql, key));
      return { thread: name, branch, as: newName };
    });
    const { link } = workers.getKeeper(thread.key);
    const result = from === to ? undefined : await link.call('move', { operation: id, from, to, threads });
    return (tx) => appendMoveResult(context, tx, run, result);
  },
});
