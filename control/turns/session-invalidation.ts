// A session that received text which is later erased is tainted. It is dropped, and its runner deletes the transcript.

import { type Event, systemAuthor } from '../../protocol/events.ts';
import { getMoodBySlug } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { insertErasure } from '../record/erasure-list.ts';
import type { Transaction } from '../record/record.ts';
import { findRunningTurn, type SessionKey } from '../record/turns.ts';

/** Records that a tool returned the events `seqs` to a turn. Read them in `tx`, so that no erasure can intervene. */
export function markServed(tx: Transaction, sessionKey: SessionKey, seqs: number[]): void {
  const turn = findRunningTurn(tx, sessionKey);
  if (turn) tx.run('INSERT OR IGNORE INTO served SELECT value, ? FROM json_each(?)', turn.seq, JSON.stringify(seqs));
}

export const isTainted = (sql: Sql, { mood, agent, tier }: SessionKey): boolean =>
  sql.get('SELECT 1 FROM tainted WHERE (mood, agent, tier) = (?, ?, ?)', mood, agent, tier) !== undefined;

export function taintSession(sql: Sql, { mood, agent, tier }: SessionKey): void {
  sql.run('INSERT OR IGNORE INTO tainted VALUES (?, ?, ?)', mood, agent, tier);
}

/** Taints each session that may contain the event `seq`: from a prompt, from a tool, or as a fork of such a session. */
export function taintSessions(sql: Sql, mood: number, seq: number): void {
  sql.run(
    `WITH RECURSIVE
       shown AS (SELECT t.mood, t.agent, t.tier, t.seq FROM served s JOIN turns t ON t.seq = s.turn WHERE s.seq = $seq),
       reached (mood, agent, tier) AS (
         SELECT $mood, NULL, NULL UNION SELECT mood, agent, tier FROM shown
         UNION SELECT m.key, r.agent, r.tier FROM reached r JOIN moods m ON m.origin = r.mood AND m.forkAt >= $seq)
     INSERT OR IGNORE INTO tainted
     SELECT DISTINCT t.mood, t.agent, t.tier FROM reached r JOIN turns t ON t.mood = r.mood
     WHERE (r.agent IS NULL OR (r.agent, r.tier) = (t.agent, t.tier))
       AND (t.seq > $seq OR t.seq IN (
         SELECT seq FROM shown UNION ALL SELECT seq FROM turns WHERE id = (SELECT turn FROM events WHERE seq = $seq)))`,
    { mood, seq },
  );
}

/** Appends the erasure of `event`, adds it to the erasure list, and taints the sessions that received it. */
export function eraseBody(tx: Transaction, author: string, event: Event): void {
  const { key } = getMoodBySlug(tx, event.mood);
  const { id } = tx.append(key, { kind: 'erasure', author, text: '', target: event.seq });
  insertErasure(tx, { id, kind: 'event', author, target: event.id });
  taintSessions(tx, key, event.seq);
}

/** Drops the tainted sessions in which no turn is running. Returns the agents that have transcripts to delete. */
export function dropTaintedSessions(tx: Transaction): Set<string> {
  const sessionKeys = tx
    .all<SessionKey>('SELECT * FROM tainted')
    .filter((sessionKey) => !findRunningTurn(tx, sessionKey));
  for (const { mood, agent, tier } of sessionKeys) {
    const sessionCondition = 'mood = ? AND agent = ? AND tier = ?';
    tx.run(
      `INSERT OR IGNORE INTO to_forget (session, agent) SELECT session, agent FROM turns WHERE ${sessionCondition} AND session IS NOT NULL`,
      mood,
      agent,
      tier,
    );
    tx.run(`DELETE FROM tainted WHERE ${sessionCondition}`, mood, agent, tier);
    tx.append(mood, { kind: 'session_dropped', author: agent, text: '', tier });
  }
  return new Set(sessionKeys.map(({ agent }) => agent));
}

/** Posts a notice in the Mood of `session`, the first time that its transcript could not be deleted. */
export function reportDeletionFailure(tx: Transaction, agent: string, session: string): void {
  if (tx.run('UPDATE to_forget SET failureReported = 1 WHERE session = ? AND NOT failureReported', session) === 0)
    return;
  const turn = tx.get<{ mood: number }>('SELECT mood FROM turns WHERE agent = ? AND session = ?', agent, session);
  const text = `${agent} could not delete a transcript that contains erased text. It is retried each minute, and the server's log has the cause.`;
  if (turn) tx.append(turn.mood, { kind: 'notice', author: systemAuthor, text });
}
