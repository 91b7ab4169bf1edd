import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import type { EventOf, Operation } from '../../protocol/events.ts';
import { type Context, runInBackground } from '../context.ts';
import { getMoodByKey, getMoodBySlug, type MoodRow, type ThreadRow } from '../moods/moods.ts';
import { findEventById } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { listRunningTurnsInMood } from '../record/turns.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { requireThread, requireUnlocked } from './threads.ts';

type OperationKind = Operation['is'];
export type OperationOf<K extends OperationKind> = Operation & { is: K };

/** An operation as its `operation_started` event stores it. `id` is the event's, and is the same in every attempt. */
export interface OperationRun<K extends OperationKind> {
  id: string;
  author: string;
  thread: ThreadRow;
  operation: OperationOf<K>;
}

/** Both methods run again after a crash, so they must be idempotent. */
export interface OperationHandler<K extends OperationKind, Result> {
  /** Runs before `execute`. If it rejects, the operation is retried. */
  prepare?(run: OperationRun<K>): Promise<void>;
  /**
   * Does the work outside the record, and resolves with the command that appends the result. The result's event must
   * have a projection that ends the operation. A rejection with the code `worker_offline` or `unfinished` causes a
   * retry, and any other fails the operation.
   */
  execute(run: OperationRun<K>): Promise<(tx: Transaction) => Result>;
}

/** Validates the request, and returns what to journal and the threads to lock. It runs in the journalling transaction. */
type OperationPlanner<K extends OperationKind> = (
  tx: Transaction,
  thread: ThreadRow,
) => { operation: OperationOf<K>; locks: MoodRow[] };

/** Starts an operation on the thread `slug`, and resolves once its result is stored. */
export type OperationStarter<K extends OperationKind, Result> = (
  author: string,
  slug: string,
  plan: OperationPlanner<K>,
) => Promise<Result>;

const retryDelayMs = 5000;

/**
 * The journal of thread operations. An operation is stored first, which holds new turns in its locked threads. It runs
 * once their running turns have ended, and again after each restart until its result is stored.
 */
export class ThreadOperations {
  readonly #context: Context;
  readonly #workers: KeeperLookup;
  readonly #handlers = new Map<OperationKind, OperationHandler<OperationKind, unknown>>();
  readonly #runningIds = new Set<string>();
  /** The requests that await a result, by the id of the operation. A restart loses these, but not the operations. */
  readonly #waiters = new Map<string, Omit<PromiseWithResolvers<unknown>, 'promise'>>();
  #isClosed = false;

  constructor(context: Context, workers: KeeperLookup) {
    this.#context = context;
    this.#workers = workers;
    context.record.subscribe((entries) => {
      if (entries.some(({ event }) => event.kind === 'turn_ended' || event.kind === 'operation_started'))
        this.runReadyOperations();
    });
  }

  /** Sets the handler of `kind`. Call it during start-up, before the first `runReadyOperations`. */
  register<K extends OperationKind, Result>(
    kind: K,
    handler: OperationHandler<K, Result>,
  ): OperationStarter<K, Result> {
    this.#handlers.set(kind, handler);
    return (author, slug, plan) => this.#startOperation(author, slug, plan) as Promise<Result>;
  }

  close(): void {
    this.#isClosed = true;
    for (const { reject } of this.#waiters.values())
      reject(new MagentaError('unreachable', 'The server is stopping. It resumes the operation at its next start.'));
  }

  async #startOperation(author: string, slug: string, plan: OperationPlanner<OperationKind>): Promise<unknown> {
    const { record } = this.#context;
    await this.#workers.getKeeper(getMoodBySlug(record.sql, slug).key).waitUntilConnected();
    const waiter = Promise.withResolvers<unknown>();
    await record.write((tx) => {
      const thread = requireThread(getMoodBySlug(tx, slug));
      const { operation, locks } = plan(tx, thread);
      locks.forEach(requireUnlocked);
      const lockedKeys = locks.map(({ key }) => key);
      const text = this.#hasRunningTurn(lockedKeys)
        ? `${author} asked to ${operation.is} this thread. That waits for the running turn.`
        : '';
      const { id } = tx.append(thread.key, { kind: 'operation_started', author, text, operation, locks: lockedKeys });
      tx.afterCommit(() => this.#waiters.set(id, waiter));
    });
    return waiter.promise;
  }

  #hasRunningTurn(moods: number[]): boolean {
    return moods.some((key) => listRunningTurnsInMood(this.#context.record.sql, key).length > 0);
  }

  /** Runs each journalled operation whose locked threads have no running turn. Call it once at start-up. */
  runReadyOperations(): void {
    if (this.#isClosed) return;
    const { record, clock } = this.#context;
    for (const { id, mood } of record.sql.all<{ id: string; mood: number }>('SELECT id, mood FROM operations')) {
      const event = findEventById(record.sql, id);
      if (event?.kind !== 'operation_started' || this.#runningIds.has(id)) continue;
      const handler = this.#handlers.get(event.operation.is);
      if (!handler || this.#hasRunningTurn(event.locks)) continue;
      this.#runningIds.add(id);
      const thread = requireThread(getMoodByKey(record.sql, mood));
      const attempt = this.#runOperation(handler, event, thread).finally(() => this.#runningIds.delete(id));
      attempt.catch(() => clock.after(retryDelayMs, () => this.runReadyOperations()));
      runInBackground(this.#context, attempt);
    }
  }

  /** Rejects only if the result is unknown or could not be stored. The operation then stays in the journal. */
  async #runOperation(
    handler: OperationHandler<OperationKind, unknown>,
    { id, author, operation }: EventOf<'operation_started'>,
    thread: ThreadRow,
  ): Promise<void> {
    const { record } = this.#context;
    const run = { id, author, thread, operation };
    await handler.prepare?.(run);
    let failure: unknown;
    const appendResult = await handler.execute(run).catch((error) => {
      const code = getErrorCode(error);
      if (code === 'unfinished') this.#waiters.get(id)?.reject(error);
      if (code === 'worker_offline' || code === 'unfinished') throw error;
      failure = error;
      const text = `The ${operation.is} failed: ${getErrorMessage(error)}`;
      return (tx: Transaction) => tx.append(thread.key, { kind: 'operation_failed', author, text, operation: id });
    });
    const result = await record.write(appendResult);
    // A move changes the thread's root.
    for (const root of new Set([thread.root, getMoodByKey(record.sql, thread.key).root])) {
      const keeper = this.#workers.getKeeper(root);
      keeper.renewWatches();
      runInBackground(this.#context, keeper.reconcile([root]));
    }
    if (failure) this.#waiters.get(id)?.reject(failure);
    else this.#waiters.get(id)?.resolve(result);
    this.#waiters.delete(id);
  }
}
