import { once } from 'node:events';
import { MagentaError } from '../../protocol/errors.ts';
import type { Event } from '../../protocol/events.ts';
import { createMutex } from '../../protocol/mutex.ts';
import { readEventsBySeq } from './events.ts';
import type { RecordStore } from './record.ts';
import type { SearchParameters } from './search.ts';
import { startWorkerThread, type WorkerThread } from './start-thread.ts';

/** A search still runs after its client disconnects, so an unbounded queue could block search for hours. */
const maxPendingSearches = 200;

/** Runs searches serially in a lazily started worker thread, so that a slow search never delays a post. */
export class Searcher {
  /** Runs a task while no search is reading the record. */
  readonly runExclusive = createMutex();
  readonly #record: RecordStore;
  #thread: WorkerThread | undefined;
  #isClosed = false;
  #pendingCount = 0;

  constructor(record: RecordStore) {
    this.#record = record;
  }

  /** Returns seqs, newest first. With an empty `q`, only the other `parameters` filter the result. */
  async searchSeqs(parameters: SearchParameters): Promise<number[]> {
    if (this.#pendingCount >= maxPendingSearches)
      throw new MagentaError(
        'rate_limited',
        `${maxPendingSearches} searches are already pending. Try again shortly.`,
        5,
      );
    this.#pendingCount++;
    return this.runExclusive(() => this.#queryThread(parameters)).finally(() => this.#pendingCount--);
  }

  /**
   * Returns events, newest first. They are read after the search completes, so text erased in the meantime is not
   * returned.
   */
  async searchEvents(parameters: SearchParameters): Promise<Event[]> {
    return readEventsBySeq(this.#record.sql, await this.searchSeqs(parameters)).reverse();
  }

  async close(): Promise<void> {
    await this.runExclusive(() => {
      this.#isClosed = true;
      return this.#thread?.stop();
    });
  }

  async #queryThread(parameters: SearchParameters): Promise<number[]> {
    if (this.#isClosed) throw new MagentaError('unreachable', 'The server is stopping. Search again once it is back.');
    this.#thread ??= startWorkerThread('search-thread', import.meta.url, this.#record.file);
    this.#thread.worker.postMessage(parameters);
    try {
      return (await once(this.#thread.worker, 'message'))[0];
    } catch (error) {
      // An uncaught error terminates the thread.
      this.#thread = undefined;
      throw error;
    }
  }
}
