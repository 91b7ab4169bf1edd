// Sends imported entries to the server in ordered batches.
import { setTimeout } from 'node:timers/promises';
import type { ImportEntry, ImportResult, TranscriptBatch } from '../../protocol/api/archive.ts';
import { getMaxTextLength, importLimits, summarizeToolInput } from '../../protocol/api/import-limits.ts';
import type { Client } from '../../protocol/client/client.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import { createRedactor } from '../../redaction/redactor.ts';
import { isSecretName } from '../../redaction/secret-names.ts';
import type { ImportStats } from './import-stats.ts';

/** Characters sent beyond the server's length limit, so that it can redact a secret that spans the truncation point. */
const redactionMarginLength = 8192;

/** The secrets in this process's environment. A tool may have printed one, and the server does not know them. */
const secrets = Object.entries(process.env).flatMap(([name, value = '']) =>
  isSecretName(name) && value.length >= 8 && !value.startsWith('/') ? [value] : [],
);
const redactor = createRedactor(secrets);

/**
 * Truncates `entry`. Redacts it only if it is truncated here or contains a local secret: the server redacts the rest.
 */
function fitEntryToLimits(entry: ImportEntry, stats: ImportStats): ImportEntry {
  const maxLength = getMaxTextLength(entry.kind);
  if (entry.text.length > maxLength) stats.cut++;
  const needsRedaction =
    entry.text.length > maxLength + redactionMarginLength || secrets.some((secret) => entry.text.includes(secret));
  const text = needsRedaction
    ? truncateText(redactor.redactText(entry.text), maxLength + redactionMarginLength)
    : entry.text;
  if (entry.kind !== 'tool_call') return { ...entry, text };
  const call = summarizeToolInput(redactor.redactValue(entry.input));
  return { ...entry, text: text || call.text, input: call.input };
}

/** Posts one batch. On `rate_limited`, retries after the server's `retryAfter`. */
export async function postBatch(
  client: Client,
  slug: string,
  route: 'transcript' | 'history',
  body: TranscriptBatch,
): Promise<ImportResult> {
  for (;;) {
    try {
      return await client.request(`POST /api/moods/:slug/${route}`, { params: { slug }, body });
    } catch (error) {
      if (!(error instanceof MagentaError) || error.code !== 'rate_limited') throw error;
      await setTimeout((error.retryAfter ?? 1) * 1000);
    }
  }
}

export type BatchSender = (entries: ImportEntry[]) => Promise<ImportResult>;

/** Buffers entries. At most one request is in flight while the next batch fills, so memory use is bounded. */
export class EntryBatcher {
  readonly #sendBatch: BatchSender;
  readonly #stats: ImportStats;
  #entries: ImportEntry[] = [];
  #characterCount = 0;
  #pendingRequest: Promise<void> = Promise.resolve();

  constructor(sendBatch: BatchSender, stats: ImportStats) {
    this.#sendBatch = sendBatch;
    this.#stats = stats;
  }

  async add(input: ImportEntry): Promise<void> {
    const entry = fitEntryToLimits(input, this.#stats);
    this.#entries.push(entry);
    this.#characterCount += entry.text.length + (entry.kind === 'tool_call' ? JSON.stringify(entry.input).length : 0);
    if (this.#entries.length >= importLimits.batchEntries || this.#characterCount >= importLimits.batchCharacters)
      await this.#startRequest();
  }

  /** Resolves once the server has stored every added entry. */
  async flush(): Promise<void> {
    if (this.#entries.length > 0) await this.#startRequest();
    await this.#pendingRequest;
  }

  async #startRequest(): Promise<void> {
    await this.#pendingRequest;
    this.#pendingRequest = this.#sendBatch(this.#entries).then(({ stored, known, authors = [] }) => {
      for (const { written, name } of authors) this.#stats.authors[written] = name;
      this.#stats.stored += stored;
      this.#stats.known += known;
    });
    // Prevents an unhandled rejection. The next `await` of this promise throws the error.
    this.#pendingRequest.catch(() => {});
    [this.#entries, this.#characterCount] = [[], 0];
  }
}
