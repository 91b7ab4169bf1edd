// The handlers of the operations that close and reopen a thread.

import type { ClosedThread } from '../../protocol/api/threads.ts';
import type { Context } from '../context.ts';
import type { HookHandlers } from '../hooks.ts';
import type { ThreadRow } from '../moods/moods.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { formatClosedWorktree, formatReasons } from './notice-text.ts';
import type { OperationHandler } from './operations.ts';
import { appendReopened, appendRestored, getThreadRef } from './threads.ts';

export type ReleaseThreads = HookHandlers['releaseThreads'];

export const createCloseHandler = (
  { record }: Context,
  workers: KeeperLookup,
  releaseThreads: ReleaseThreads,
): OperationHandler<'close', ClosedThread> => ({
  prepare: ({ thread, author }) => releaseThreads([thread.key], author),

  async execute({ id, author, thread }) {
    const { link } = workers.getKeeper(thread.key);
    const result = await link.call('close', { ...getThreadRef(record.sql, thread), operation: id }, id);
    const text = [`${author} closed this thread.`, ...result.worktrees.map(formatClosedWorktree)].join('\n');
    const worktrees = result.worktrees.map((worktree) => ({
      repo: worktree.repo,
      removed: worktree.removed,
      reason: formatReasons(worktree) || undefined,
      savedTo: worktree.trash?.savedTo,
    }));
    return (tx) => {
      tx.append(thread.key, { kind: 'thread_closed', author, text, operation: id, worktrees });
      return { worktrees };
    };
  },
});

/** Restores the files that the close moved to the trash, and lets the thread take posts again. */
export const createReopenHandler = ({ record }: Context, workers: KeeperLookup): OperationHandler<'reopen', void> => ({
  async execute({ id, author, thread }) {
    const { restored } = await workers.getKeeper(thread.key).link.call('reopen', getThreadRef(record.sql, thread), id);
    return (tx) => {
      appendReopened(tx, thread, author, id);
      for (const work of restored) appendRestored(tx, thread, author, work);
    };
  },
});

/** Restores the trash of `thread`, which is open. */
export async function restoreTrash(
  { record }: Context,
  workers: KeeperLookup,
  thread: ThreadRow,
  author: string,
): Promise<void> {
  const keeper = workers.getKeeper(thread.key);
  const { restored } = await keeper.request('reopen', getThreadRef(record.sql, thread));
  await record.write((tx) => {
    for (const work of restored) appendRestored(tx, thread, author, work);
  });
  await keeper.reconcile([thread.root]);
}
