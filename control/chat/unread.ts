// Read marks, unread counts and the inbox.
import type { UnreadCounts } from '../../protocol/api/chat.ts';
import type { Event } from '../../protocol/events.ts';
import type { Sql } from '../record/database.ts';
import { getLastSeq, maxSeq, selectEvents } from '../record/events.ts';

export const getReadMark = (sql: Sql, name: string, mood: number): number =>
  sql.get<{ seq: number }>('SELECT seq FROM read_marks WHERE name = ? AND mood = ?', name, mood)?.seq ?? 0;

/** Moves the read mark of `name` in `mood` to `seq`. It never decreases. */
export function advanceReadMark(sql: Sql, name: string, mood: number, seq: number): void {
  sql.run(
    `INSERT INTO read_marks VALUES ($mood, $name, $seq, (SELECT messageCount FROM moods WHERE key = $mood) - (
       SELECT count(*) FROM events e INDEXED BY messages_by_mood
       WHERE e.mood = $mood AND e.kind = 'message' AND e.seq > $seq AND e.seq NOT IN (SELECT seq FROM erased)))
     ON CONFLICT DO UPDATE SET seq = excluded.seq, passed = excluded.passed WHERE excluded.seq > seq`,
    { name, mood, seq: Math.min(seq, getLastSeq(sql)) },
  );
}

/** Each count is capped at 100, so that the cost does not grow with the number of unread messages. */
export function countUnread(sql: Sql, name: string): UnreadCounts {
  const moods = sql.all<UnreadCounts['moods'][number]>(
    `SELECT key, read, unread,
       (SELECT count(*) FROM (SELECT 1 FROM inbox i WHERE i.name = $name AND i.mood = key AND i.seq > read LIMIT 100)) mentions
     FROM (SELECT key, coalesce(r.seq, 0) read, min(messageCount - coalesce(passed, 0), 100) unread
           FROM moods LEFT JOIN read_marks r ON r.name = $name AND r.mood = key)`,
    { name },
  );
  return { moods: moods.filter(({ unread, mentions }) => unread + mentions > 0), seq: getLastSeq(sql) };
}

export function readInbox(sql: Sql, name: string, before: number | undefined, limit: number): Event[] {
  const subquery =
    'SELECT seq FROM inbox INDEXED BY inbox_by_name WHERE name = ? AND seq < ? ORDER BY seq DESC LIMIT ?';
  return selectEvents(sql, `WHERE e.seq IN (${subquery}) ORDER BY e.seq DESC`, name, before ?? maxSeq, limit);
}
