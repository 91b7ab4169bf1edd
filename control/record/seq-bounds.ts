// The seq range of each day and each heap, which limits how much of the log a query scans.
import type { Event } from '../../protocol/events.ts';
import { day } from '../clock.ts';
import type { Sql } from './database.ts';

const toDayNumber = (time: number): number => Math.floor(time / day);

export function extendSeqBounds(sql: Sql, { seq, at, heap }: Event): void {
  sql.run(
    'INSERT INTO days VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last = excluded.last',
    toDayNumber(Date.parse(at)),
    seq,
    seq,
  );
  if (heap) sql.run('INSERT INTO heaps VALUES (?, ?) ON CONFLICT DO UPDATE SET last = excluded.last', heap, seq);
}

/**
 * Returns a seq range that contains all events between the times `from` and `to`. It may contain others, since imports
 * are not in time order.
 */
export function getSeqRange(sql: Sql, from: number, to: number): { first: number; last: number } {
  const query = 'SELECT min(first) first, max(last) last FROM days WHERE day BETWEEN ? AND ? HAVING count(*)';
  return sql.get(query, toDayNumber(from), toDayNumber(to)) ?? { first: Number.MAX_SAFE_INTEGER, last: 0 };
}
