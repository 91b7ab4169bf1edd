import { randomUUID } from 'node:crypto';
import type Database from 'better-sqlite3';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import type { Event, EventKind, EventOf } from '../../protocol/events.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import { type Clock, formatIsoTime } from '../clock.ts';
import { Checkpointer } from './checkpoints.ts';
import { createStatementCache, isStorageFailure, openDatabase, type Sql } from './database.ts';
import { listFingerprints } from './erasure-list.ts';
import { getLastSeq } from './events.ts';
import { flushSearchIndex } from './search.ts';
import { combineRedactors, FingerprintMatcher } from './secret-fingerprints.ts';
import type { TableSet } from './table-set.ts';

/** An event that has not been assigned a seq yet. */
export type NewEvent<K extends EventKind = EventKind> = K extends EventKind
  ? Omit<EventOf<K>, 'seq' | 'id' | 'mood' | 'at' | 'erased'> & {
      id?: string;
      /** The original time of an imported event. Defaults to now. */
      at?: number;
    }
  : never;

/** The Mood key of server-wide events. */
export const serverScope = 0;

/** An event, with the key of its Mood. */
export interface CommittedEvent {
  mood: number;
  event: Event;
}

export interface Transaction extends Sql {
  /** Redacts `newEvent`, stores it and updates the projections. For `mood_created`, pass `'new'` as `mood`. */
  append<D extends NewEvent>(mood: number | 'new', newEvent: D): EventOf<D['kind']>;
  /**
   * Runs `task` after this transaction is synced and broadcast, and never if it fails. An error in `task` is logged.
   */
  afterCommit(task: () => void): void;
}

interface Command {
  run(transaction: Transaction): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** These fields and `text` form an event's body. The other fields contain no user content, and are never erased. */
const bodyFields = new Set(['input', 'mentions', 'links', 'attachments']);

/** The event log and its projections. All writes go through `write`, and reads through `sql`. */
export class RecordStore {
  readonly file: string;
  readonly sql: Sql;
  /** Each appended event is projected into these, in order. */
  readonly tableSets: TableSet[];
  /** Combines `baseRedactor` and `erasedSecrets`. */
  readonly redactor: Redactor;
  readonly baseRedactor: Redactor;
  /** Matches the secrets on the erasure list. */
  readonly erasedSecrets = new FingerprintMatcher();
  readonly checkpoints: Checkpointer;
  readonly #database: Database.Database;
  readonly #clock: Clock;
  readonly #runInTransaction: (task: () => unknown) => unknown;
  readonly #beforeCommitHooks: ((entries: CommittedEvent[]) => void)[] = [];
  readonly #listeners: ((entries: CommittedEvent[]) => void)[] = [];
  readonly #onTaskError: (error: unknown) => void;
  #queue: Command[] = [];

  /** `onTaskError` receives what a listener or an `afterCommit` task throws. */
  constructor(
    file: string,
    redactor: Redactor,
    clock: Clock,
    tableSets: TableSet[],
    onTaskError: (error: unknown) => void = console.error,
  ) {
    this.#onTaskError = onTaskError;
    this.file = file;
    this.tableSets = tableSets;
    this.#database = openDatabase(file);
    this.checkpoints = new Checkpointer(this.#database, clock);
    this.#runInTransaction = this.#database.transaction((task: () => unknown) => task());
    this.sql = createStatementCache(this.#database);
    this.erasedSecrets.addFingerprints(listFingerprints(this.sql));
    this.baseRedactor = redactor;
    this.redactor = combineRedactors(this.erasedSecrets, redactor);
    this.#clock = clock;
  }

  /**
   * Runs `command`, and resolves once its writes are synced to disk. Commands run in call order. Those queued in the
   * same tick, or by a running command, share one commit. A command that throws is rolled back alone.
   */
  write<T>(command: (transaction: Transaction) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ run: command, resolve, reject }) === 1) setImmediate(() => this.#commit());
    });
  }

  /**
   * `hook` runs once in each commit, after its commands, and receives their events. It must not throw. Commands that it
   * passes to `write` join the same commit, and do not run the hooks again.
   */
  beforeCommit(hook: (entries: CommittedEvent[]) => void): void {
    this.#beforeCommitHooks.push(hook);
  }

  /**
   * `listener` receives each commit's events in the same tick as the commit, so a read followed by a subscription
   * misses none.
   */
  subscribe(listener: (entries: CommittedEvent[]) => void): void {
    this.#listeners.push(listener);
  }

  /**
   * The last connection to close checkpoints the write-ahead log, so this waits for the checkpoint thread to exit
   * first.
   */
  async close(): Promise<void> {
    this.#commit();
    const threadExit = this.checkpoints.stop();
    if (threadExit) await threadExit;
    this.#database.close();
  }

  #commit(): void {
    const commands = this.#queue;
    if (commands.length === 0) return;
    let startSeq = 0;
    const entries: CommittedEvent[] = [];
    const tasks: (() => void)[] = [];
    const transaction: Transaction = {
      ...this.sql,
      append: <D extends NewEvent>(mood: number | 'new', newEvent: D) => {
        const entry = this.#append(startSeq + entries.length + 1, mood, newEvent);
        entries.push(entry);
        return entry.event as EventOf<D['kind']>;
      },
      afterCommit: (task) => void tasks.push(task),
    };

    const runCommand = ({ run, resolve, reject }: Command): void => {
      const savedLengths = { entries: entries.length, tasks: tasks.length };
      try {
        const result = this.#runInTransaction(() => run(transaction));
        tasks.push(() => resolve(result));
      } catch (error) {
        if (isStorageFailure(error) || !this.#database.inTransaction) throw error;
        entries.length = savedLengths.entries;
        tasks.length = savedLengths.tasks;
        tasks.push(() => reject(error));
      }
    };

    try {
      startSeq = getLastSeq(this.sql);
      this.#runInTransaction(() => {
        for (const command of commands) runCommand(command);
        const commandCount = commands.length;
        for (const hook of this.#beforeCommitHooks) hook(entries);
        for (const command of commands.values().drop(commandCount)) runCommand(command);
        flushSearchIndex(this.sql);
      });
    } catch (error) {
      const message = `The record could not be written (${getErrorMessage(error)}). Check the server's disk, and try again.`;
      for (const { reject } of commands) reject(new MagentaError('storage_failed', message));
      return;
    } finally {
      this.#queue = [];
    }
    if (entries.some(({ event }) => event.kind === 'erasure' || event.kind === 'edit'))
      this.#runIsolated(() => this.checkpoints.truncateWal());
    if (entries.length > 0) for (const listener of this.#listeners) this.#runIsolated(() => listener(entries));
    for (const task of tasks) this.#runIsolated(task);
    this.#runIsolated(() => this.checkpoints.afterCommit());
  }

  /** The commit is already durable, so a throw or a rejection in `task` must not affect the other tasks or the process. */
  #runIsolated(task: () => unknown): void {
    try {
      const result = task();
      if (result instanceof Promise) result.catch(this.#onTaskError);
    } catch (error) {
      this.#onTaskError(error);
    }
  }

  #append(seq: number, moodOrNew: number | 'new', newEvent: NewEvent): CommittedEvent {
    const { sql } = this;
    const mood = moodOrNew === 'new' ? seq : moodOrNew;
    const { id = randomUUID(), at = this.#clock.now(), kind, author, turn, heap, text: rawText, ...fields } = newEvent;
    const text = this.redactor.redactText(rawText.toWellFormed());
    const facts: Record<string, unknown> = {};
    const body: Record<string, unknown> = {};
    for (const [name, value] of Object.entries(fields))
      if (value !== undefined) (bodyFields.has(name) ? body : facts)[name] = value;
    const details = 'input' in body ? this.redactor.redactValue(body) : body;

    sql.run(
      'INSERT INTO events (seq, id, mood, kind, author, at, turn, heap, facts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[seq, id, mood, kind, author, at, turn ?? null, heap ?? null, JSON.stringify(facts)],
    );
    sql.run('INSERT INTO bodies (seq, text, details) VALUES (?, ?, ?)', seq, text, JSON.stringify(details));
    const event = {
      seq,
      id,
      mood: '',
      kind,
      author,
      at: formatIsoTime(at),
      text,
      turn,
      heap,
      ...facts,
      ...details,
    } as Event;
    for (const { project } of this.tableSets) project(sql, mood, event);
    event.mood = sql.get<{ slug: string }>('SELECT slug FROM moods WHERE key = ?', mood)?.slug ?? '';
    return { mood, event };
  }
}
