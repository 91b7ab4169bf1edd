// `magenta redact`: removes a secret from all that is stored, and adds its fingerprints to the erasure list.
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import type { ScrubResult } from '../../../protocol/api/archive.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { redactionMarker } from '../../../redaction/redactor.ts';
import type { Context } from '../../context.ts';
import { scrubRecord } from '../../moderation/scrub-record.ts';
import { SecretPatterns } from '../../moderation/secret-patterns.ts';
import { getMoodByKey } from '../../moods/moods.ts';
import { insertErasure } from '../../record/erasure-list.ts';
import type { Transaction } from '../../record/record.ts';
import type { Searcher } from '../../record/searcher.ts';
import type { TextTransform } from '../../record/secret-fingerprints.ts';
import { createFingerprints } from '../../record/secret-fingerprints.ts';
import { listRunningTurns } from '../../record/turns.ts';
import { isTainted, taintSession } from '../../turns/session-invalidation.ts';
import type { DeltaStreams } from '../../turns/streams.ts';
import type { TurnSupervisor } from '../../turns/turn-supervisor.ts';
import { getVerifyDirectory } from './verify.ts';

export interface ScrubContext extends Context {
  turns: TurnSupervisor;
  streams: DeltaStreams;
  searcher: Searcher;
  scrubDeployLogs(context: Context, redactText: TextTransform): Promise<ScrubResult['deployLogs']>;
}

/** Idempotent: if it is interrupted, a second run completes it. */
export async function scrubSecret(context: ScrubContext, author: string, secret: string): Promise<ScrubResult> {
  const { record, config, turns, streams, searcher, scrubDeployLogs } = context;
  if (redactionMarker.includes(secret))
    throw new MagentaError(
      'bad_request',
      `The secret is part of the marker ${redactionMarker}. Give the original text.`,
    );
  const patterns = new SecretPatterns(secret);
  const redactText = (text: string) => patterns.redactText(text);
  const listedPatterns = new Set<string>();

  /** From the commit of `tx` on, the write path redacts each pattern that is known by now. */
  function listNewPatterns(tx: Transaction): void {
    const newPatterns = new Set([...patterns.encodings, ...patterns.fragments]).difference(listedPatterns);
    if (newPatterns.size === 0) return;
    for (const pattern of newPatterns) listedPatterns.add(pattern);
    const fingerprints = createFingerprints(newPatterns);
    insertErasure(tx, { id: randomUUID(), kind: 'secret', author, fingerprints });
    tx.afterCommit(() => record.erasedSecrets.addFingerprints(fingerprints));
  }

  /** A turn whose context contains the secret could repeat it in a form that no pattern matches. */
  function stopTaintedTurns(tx: Transaction): void {
    for (const turn of listRunningTurns(tx))
      if (!turn.stoppedBy && isTainted(tx, turn)) turns.stopTurn(tx, turn, author, 'erasure');
  }

  // A runner redacts its output before control receives it, and that may leave a fragment. These calls collect those.
  const { baseRedactor } = record;
  for (const prefix of ['', 'PASSWORD=', 'password: ']) redactText(baseRedactor.redactText(prefix + secret));

  await record.write((tx) => {
    const blocks = streams.suppressOpenBlocks().filter(({ text }) => redactText(text) !== text);
    for (const turn of listRunningTurns(tx)) if (blocks.some((block) => block.turn === turn.id)) taintSession(tx, turn);
    stopTaintedTurns(tx);
    listNewPatterns(tx);
  });
  const { eventCount, moodKeys, envelopeSeqs } = await scrubRecord(record, {
    author,
    redactText,
    substrings: [...patterns.encodings, redactionMarker],
    wikiUrl: config().wiki?.url,
    onChange(tx) {
      stopTaintedTurns(tx);
      listNewPatterns(tx);
    },
    onComplete: listNewPatterns,
  });

  await rm(getVerifyDirectory(record), { recursive: true, force: true });
  const isLogEmpty = await searcher.runExclusive(() => record.checkpoints.truncateWal());
  const deployLogs = await scrubDeployLogs(context, redactText);
  if (!isLogEmpty) {
    const cause = 'The secret is out of the record, but a backup or a full disk keeps it in the write-ahead log.';
    throw new MagentaError('conflict', `${cause} It goes when that has ended. Run this again then, to be sure.`);
  }
  const moods = moodKeys.map((key) => getMoodByKey(record.sql, key).slug);
  return { events: eventCount, moods, envelopes: envelopeSeqs, deployLogs };
}
