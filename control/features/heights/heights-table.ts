import type { Sql } from '../../record/database.ts';

export interface PendingMessage {
  seq: number;
  mood: number;
  at: number;
}

export const getLastQueuedSeq = (sql: Sql): number =>
  sql.get<{ seq: number | null }>('SELECT max(seq) seq FROM heights')?.seq ?? 0;

export function queueMessages(sql: Sql, afterSeq: number, getLastSeq: number): void {
  const messagesQuery = "SELECT seq, at FROM events WHERE seq > ? AND seq <= ? AND kind = 'message'";
  sql.run(`INSERT OR IGNORE INTO heights (seq, at) ${messagesQuery}`, afterSeq, getLastSeq);
}

/** Lists the messages without a height whose time is in [`from`, `to`), oldest first. */
export const listPendingMessages = (sql: Sql, from: number, to: number, limit: number): PendingMessage[] =>
  sql.all<PendingMessage>(
    `SELECT h.seq, e.mood, h.at FROM heights h JOIN events e ON e.seq = h.seq
      WHERE h.height IS NULL AND h.at >= ? AND h.at < ? ORDER BY h.at LIMIT ?`,
    from,
    to,
    limit,
  );

export function setHeight(sql: Sql, seq: number, height: number): void {
  sql.run('UPDATE heights SET height = ? WHERE seq = ?', height, seq);
}

/** Deletes all heights if `id` differs from the stored chain id. */
export function setChainId(sql: Sql, id: number): void {
  if (sql.run('DELETE FROM chain WHERE id != ?', id) > 0) sql.run('DELETE FROM heights');
  sql.run('INSERT OR IGNORE INTO chain VALUES (?)', id);
}
