import type Database from 'better-sqlite3';
import type { Clock } from '../clock.ts';
import { isStorageFailure, maxInlineCheckpointPages, maxWalPages, runCheckpoint } from './database.ts';
import { startWorkerThread, type WorkerThread } from './start-thread.ts';

/**
 * Checkpoints the write-ahead log (WAL). SQLite's automatic checkpoint runs inside a commit, and a backup defers it, so
 * one commit after an import and a backup would take seconds. Here a worker thread copies all but the last pages.
 */
export class Checkpointer {
  readonly #database: Database.Database;
  readonly #clock: Clock;
  #thread: WorkerThread | undefined;
  #cancelRetry = () => {};

  constructor(database: Database.Database, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
    database.pragma('wal_autocheckpoint = 0');
    // The process may have crashed between an erasure and its truncation.
    this.truncateWal();
  }

  /**
   * Truncates the WAL, which still contains the pages of erased bodies. Returns whether it succeeded. While a reader or
   * a full disk blocks it, it is retried every second.
   */
  truncateWal(): boolean {
    this.#cancelRetry();
    const isTruncated = this.#tryCheckpoint('TRUNCATE');
    if (!isTruncated) this.#cancelRetry = this.#clock.after(1000, () => this.truncateWal());
    return isTruncated;
  }

  afterCommit(): void {
    if (this.#thread) return;
    const { log, checkpointed } = runCheckpoint(this.#database, 'NOOP');
    if (log < maxWalPages) return;
    if (log - checkpointed > maxInlineCheckpointPages) {
      this.#thread = startWorkerThread('checkpoint-thread', import.meta.url, this.#database.name);
      // A failed checkpoint, as on a full disk, leaves the WAL intact. The next commit retries it.
      this.#thread.worker.on('exit', () => {
        this.#thread = undefined;
      });
      return;
    }
    // SQLite resets the WAL only if no commit happens between its checkpoint and the next write.
    this.#tryCheckpoint('PASSIVE');
  }

  /** Cancels retries. Returns a promise only if a checkpoint thread is running. */
  stop(): Promise<number> | undefined {
    this.#cancelRetry();
    return this.#thread?.stop();
  }

  #tryCheckpoint(mode: 'PASSIVE' | 'TRUNCATE'): boolean {
    try {
      return !runCheckpoint(this.#database, mode).busy;
    } catch (error) {
      if (!isStorageFailure(error)) throw error;
      return false;
    }
  }
}
