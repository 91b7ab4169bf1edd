// Brings a record up to date with an erasure list that is newer than it, as after a restore.

import { getCausePolicy } from '../../protocol/causes.ts';
import { systemAuthor } from '../../protocol/events.ts';
import type { MediaStore } from '../chat/media.ts';
import type { Context } from '../context.ts';
import {
  createErasureFileWriter,
  type ErasureEntry,
  getErasureFile,
  hasErasure,
  insertErasure,
  readErasureFile,
} from '../record/erasure-list.ts';
import { findEventById } from '../record/events.ts';
import type { RecordStore, Transaction } from '../record/record.ts';
import { FingerprintMatcher } from '../record/secret-fingerprints.ts';
import { listRunningTurns } from '../record/turns.ts';
import { isTainted } from '../turns/session-invalidation.ts';
import { requestStop } from '../turns/turn-lifecycle.ts';
import { eraseWithCopies } from './erasure.ts';
import { scrubRecord } from './scrub-record.ts';

/** No runner is connected yet. The next one to connect ends these turns instead of resuming them. */
function stopTaintedTurns(tx: Transaction): void {
  for (const turn of listRunningTurns(tx))
    if (getCausePolicy(turn.cause).onEnd === 'store_digest' || isTainted(tx, turn))
      requestStop(tx, turn, systemAuthor, 'erasure');
}

/**
 * Applies those of `entries` that the record lacks, and returns their count. Call it before the record is served.
 * The list holds no text, so a post that was edited after the record's state is erased.
 */
export async function reapplyErasures(
  record: RecordStore,
  media: MediaStore,
  entries: ErasureEntry[],
  wikiUrl: string | undefined,
): Promise<number> {
  const missing = new Map(entries.filter(({ id }) => !hasErasure(record.sql, id)).map((entry) => [entry.id, entry]));
  if (missing.size === 0) return 0;
  const eventEntries = [...missing.values()].filter((entry) => entry.kind === 'event');
  const secretEntries = [...missing.values()].filter((entry) => entry.kind === 'secret');

  const attachmentHashes = await record.write((tx) => {
    const hashes = eventEntries.flatMap((entry) => {
      insertErasure(tx, entry);
      const event = findEventById(tx, entry.target);
      return event ? eraseWithCopies(tx, entry.author, event) : [];
    });
    stopTaintedTurns(tx);
    return hashes;
  });
  if (attachmentHashes.length > 0) await media.removeUnused(attachmentHashes);

  if (secretEntries.length > 0) {
    const fingerprints = secretEntries.flatMap((entry) => entry.fingerprints);
    const matcher = new FingerprintMatcher();
    matcher.addFingerprints(fingerprints);
    await scrubRecord(record, {
      author: systemAuthor,
      redactText: (text) => matcher.redactText(text),
      wikiUrl,
      // The entries are inserted last, so an interrupted run is repeated.
      onComplete(tx) {
        stopTaintedTurns(tx);
        for (const entry of secretEntries) insertErasure(tx, entry);
      },
    });
    record.erasedSecrets.addFingerprints(fingerprints);
    record.checkpoints.truncateWal();
  }
  return missing.size;
}

/** Applies the erasure file to the record, and from then on appends each new entry to it before the command is acknowledged. */
export async function syncErasureFile({ record, config, log }: Context, media: MediaStore): Promise<void> {
  const file = getErasureFile(record.file);
  const entries = readErasureFile(file);
  await reapplyErasures(record, media, entries, config().wiki?.url);
  const appendNewEntries = createErasureFileWriter(record.sql, file, entries);
  function updateFile(): void {
    try {
      appendNewEntries();
    } catch (error) {
      log.error(error, `Could not append to ${file}. It is retried at the next erasure and the next start.`);
    }
  }
  updateFile();
  record.subscribe((committed) => {
    if (committed.some(({ event: { kind } }) => kind === 'erasure' || kind === 'edit' || kind === 'redaction'))
      updateFile();
  });
}
