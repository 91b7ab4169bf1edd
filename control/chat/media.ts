import { hash as digest } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/events.ts';
import { createMutex } from '../../protocol/mutex.ts';
import { day } from '../clock.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import { resizeForModel, sanitizeMedia } from './media-formats.ts';

export function getAttachment(sql: Sql, hash: string): Attachment {
  const row = sql.get<{ attachment: string }>('SELECT attachment FROM media WHERE hash = ?', hash);
  if (!row)
    throw new MagentaError('not_found', `File "${hash}" does not exist. It may have been deleted: upload it again.`);
  return JSON.parse(row.attachment);
}

/** The quota is global: external accounts are free to create, so a per-account quota would not protect the disk. */
const externalQuotaBytesPerDay = 1024 ** 3;

/** Rejects an external device's upload if all uploads of the last 24 hours total `externalQuotaBytesPerDay` or more. */
export function requireExternalUploadQuota({ record, clock, externalAccounts }: Context): void {
  const query = "SELECT count(*) FROM media WHERE at > ? HAVING total(attachment ->> 'bytes') >= ?";
  if (record.sql.get(query, clock.now() - day, externalQuotaBytesPerDay))
    throw new MagentaError(
      'rate_limited',
      `Uploads in the last 24 hours total 1 GB or more, so uploads from ${externalAccounts.id} devices are suspended. Try again later.`,
      3600,
    );
}

const unusedCondition = 'NOT EXISTS (SELECT 1 FROM attachments a WHERE a.hash = media.hash)';

/** Images and audio, each in a file named by the hash of its content. */
export class MediaStore {
  readonly directory: string;
  readonly #context: Pick<Context, 'record' | 'clock'>;
  /** Serializes jobs, which bounds decoding memory and prevents a removal from racing an upload of the same file. */
  readonly #runExclusive = createMutex();

  constructor(context: Pick<Context, 'record' | 'clock'>, directory: string) {
    this.#context = context;
    this.directory = directory;
  }

  storeFile(upload: Buffer): Promise<Attachment> {
    const { record, clock } = this.#context;
    return this.#runExclusive(async () => {
      const { content, ...metadata } = await sanitizeMedia(upload);
      const attachment = { hash: digest('sha256', content), bytes: content.length, ...metadata };
      await mkdir(this.directory, { recursive: true });
      await writeFile(join(this.directory, 'incoming'), content, { flush: true });
      await rename(join(this.directory, 'incoming'), join(this.directory, attachment.hash));
      await record.write((tx) =>
        tx.run(
          'INSERT OR REPLACE INTO media VALUES (?, ?, ?)',
          attachment.hash,
          JSON.stringify(attachment),
          clock.now(),
        ),
      );
      return attachment;
    });
  }

  readImageForModel(hash: string): Promise<Buffer> {
    return this.#runExclusive(async () => resizeForModel(await readFile(join(this.directory, hash))));
  }

  /** Deletes the files in `hashes` that no post references, and all unreferenced uploads older than a day. */
  removeUnused(hashes: string[] = []): Promise<void> {
    const { record, clock } = this.#context;
    const query = `DELETE FROM media WHERE (at < ? OR hash IN (SELECT value FROM json_each(?))) AND ${unusedCondition} RETURNING hash`;
    return this.#runExclusive(async () => {
      const deletedRows = await record.write((tx) =>
        tx.all<{ hash: string }>(query, clock.now() - day, JSON.stringify(hashes)),
      );
      for (const { hash } of deletedRows) await rm(join(this.directory, hash), { force: true });
    });
  }
}
