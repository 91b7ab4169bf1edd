// Registers close, reopen and move with the journal of operations.
import type { ClosedThread } from '../../protocol/api/threads.ts';
import type { MoveOptions } from '../../protocol/events.ts';
import type { Context } from '../context.ts';
import { getMoodByKey, getMoodBySlug, type MoodRow } from '../moods/moods.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { createCloseHandler, createReopenHandler, type ReleaseThreads, restoreTrash } from './close.ts';
import { createMoveHandler, planMove } from './move.ts';
import type { ThreadOperations } from './operations.ts';
import { requireThread, requireUnlocked } from './threads.ts';

interface ThreadCommandDependencies {
  operations: Pick<ThreadOperations, 'register'>;
  workers: KeeperLookup;
  releaseThreads: ReleaseThreads;
}

export type ThreadCommands = ReturnType<typeof registerThreadCommands>;

export function registerThreadCommands(
  context: Context,
  { operations, workers, releaseThreads }: ThreadCommandDependencies,
) {
  const { record } = context;
  const startClose = operations.register('close', createCloseHandler(context, workers, releaseThreads));
  const startReopen = operations.register('reopen', createReopenHandler(context, workers));
  const startMove = operations.register('move', createMoveHandler(context, workers, releaseThreads));

  return {
    closeThread: (author: string, slug: string): Promise<ClosedThread> =>
      startClose(author, slug, (_, thread) => ({ operation: { is: 'close' }, locks: [thread] })),

    /** A thread that is already open has no state to change, so only its trash is restored, without the journal. */
    async reopenThread(author: string, slug: string): Promise<MoodRow> {
      const thread = requireThread(getMoodBySlug(record.sql, slug));
      requireUnlocked(thread);
      if (thread.closed) await startReopen(author, slug, (_, row) => ({ operation: { is: 'reopen' }, locks: [row] }));
      else await restoreTrash(context, workers, thread, author);
      return getMoodByKey(record.sql, thread.key);
    },

    async moveThread(
      author: string,
      trusted: boolean,
      slug: string,
      targetSlug: string,
      options: MoveOptions,
    ): Promise<MoodRow> {
      await startMove(author, slug, (tx, thread) => {
        const target = getMoodBySlug(tx, targetSlug);
        const threads = planMove(tx, thread, target);
        // A target that is a thread is locked too, so that it cannot move during the operation.
        const locks = [...threads.map(({ key }) => getMoodByKey(tx, key)), ...(target.parent === null ? [] : [target])];
        return { operation: { is: 'move', ...options, to: target.key, trusted, threads }, locks };
      });
      return getMoodBySlug(record.sql, slug);
    },
  };
}
