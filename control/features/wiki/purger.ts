// Notifies the wiki's extension of changes, so that it re-renders the affected pages.

import { z } from 'zod';
import { getBackoffMs } from '../../../protocol/backoff.ts';
import { getErrorMessage, MagentaError } from '../../../protocol/errors.ts';
import type { EventKind } from '../../../protocol/events.ts';
import { minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { createWikiSession } from './api-client.ts';

/** What to purge in addition to linked pages: all message lists, the server's status, or all embedded content. */
export type PurgeTopic = 'talk' | 'status' | 'everything';

/** After these events, the record no longer identifies the pages that showed the previous content. */
const fullPurgeKinds = new Set<EventKind>(['edit', 'erasure', 'redaction', 'mood_renamed', 'thread_moved']);

/** MediaWiki's limit on the number of values in one parameter. */
const maxPagesPerRequest = 50;
const baseDelayMs = 500;
const maxDelayMs = minute;

const PurgeResponse = z.object({ magentapurge: z.object({ purged: z.boolean() }) });

/**
 * Sends one request at a time, in the background, with all changes since the previous one. The queue is not persisted:
 * after an outage or a restart, a purge of `everything` covers the lost changes.
 */
export class Purger {
  readonly #context: Context;
  readonly #pages = new Set<string>();
  readonly #topics = new Set<PurgeTopic>();
  /** True during a request and the delay after it. */
  #isBusy = false;
  #failureCount = 0;
  #isClosed = false;
  #cancelDelay = () => {};

  constructor(context: Context) {
    this.#context = context;
    context.record.subscribe((entries) => {
      const events = entries.map(({ event }) => event);
      if (events.some(({ kind }) => fullPurgeKinds.has(kind))) this.purge('everything');
      this.purgeMessages(events.filter(({ kind }) => kind === 'message').map(({ seq }) => seq));
    });
  }

  purge(topic: PurgeTopic): void {
    this.#topics.add(topic);
    void this.#sendPending();
  }

  /** Purges the lists that may show these messages. */
  purgeMessages(seqs: number[]): void {
    const { record, config } = this.#context;
    if (seqs.length === 0 || !config().wiki?.extension) return;
    const query = 'SELECT page FROM wikilinks WHERE seq IN (SELECT value FROM json_each(?))';
    for (const { page } of record.sql.all<{ page: string }>(query, JSON.stringify(seqs)))
      if (this.#pages.size <= maxPagesPerRequest) this.#pages.add(page);
    this.purge('talk');
  }

  close(): void {
    this.#isClosed = true;
    this.#cancelDelay();
  }

  async #sendPending(): Promise<void> {
    const { config, clock, log } = this.#context;
    const extension = config().wiki?.extension;
    if (this.#isBusy || this.#isClosed || this.#topics.size === 0 || !extension) return;
    const changes =
      this.#pages.size > maxPagesPerRequest
        ? { topics: ['everything'] }
        : { topics: [...this.#topics], ...(this.#pages.size > 0 && { pages: [...this.#pages] }) };
    this.#topics.clear();
    this.#pages.clear();
    this.#isBusy = true;
    try {
      const parameters = { action: 'magentapurge', key: extension.key, ...changes };
      const { magentapurge } = await createWikiSession(this.#context).post(parameters, PurgeResponse);
      if (!magentapurge.purged) throw new MagentaError('unreachable', 'The wiki could not write to its main stash.');
      this.#failureCount = 0;
    } catch (error) {
      this.#topics.add('everything');
      if (this.#failureCount++ === 0)
        log.warn(`The wiki's pages were not purged, and will be later. ${getErrorMessage(error)}`);
    }
    if (this.#isClosed) return;
    this.#cancelDelay = clock.after(getBackoffMs(this.#failureCount, baseDelayMs, maxDelayMs), () => {
      this.#isBusy = false;
      void this.#sendPending();
    });
  }
}
