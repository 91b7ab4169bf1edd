// Queries on the event log.

import { MagentaError } from '../../protocol/errors.ts';
import type { Event, EventKind } from '../../protocol/events.ts';
import { formatIsoTime } from '../clock.ts';
import type { Sql } from './database.ts';
import { getSeqRange } from './seq-bounds.ts';

interface EventRow {
  seq: number;
  id: string;
  mood: string;
  kind: EventKind;
  author: string;
  at: number;
  turn: string | null;
  heap: string | null;
  facts: string;
  text: string | null;
  details: string | null;
  reactions: string | null;
  height: number | null;
}

/** A cursor greater than every seq. */
export const maxSeq = Number.MAX_SAFE_INTEGER;

const toEvent = ({ at, turn, heap, facts, text, details, reactions, height, ...envelope }: EventRow): Event => ({
  ...envelope,
  at: formatIsoTime(at),
  text: text ?? '',
  ...(turn !== null && { turn }),
  ...(heap !== null && { heap }),
  ...(height !== null && { height }),
  ...JSON.parse(facts),
  ...(details === null ? { erased: true } : JSON.parse(details)),
  ...(reactions && reactions !== '{}' && { reactions: JSON.parse(reactions) }),
});

const reactionsSubquery = `(SELECT json_group_object(emoji, json(names)) FROM (
  SELECT emoji, json_group_array(name ORDER BY since) names FROM reactions WHERE seq = e.seq GROUP BY emoji ORDER BY min(since)))`;

/**
 * `clause` follows the FROM, which aliases `events` as `e`. It must not contain user input: pass that in `parameters`.
 */
export function selectEvents(sql: Sql, clause: string, ...parameters: (string | number)[]): Event[] {
  const query = `SELECT e.seq, e.id, coalesce(m.slug, '') AS mood, e.kind, e.author, e.at, e.turn, e.heap, e.facts, b.text, b.details,
    iif(e.kind = 'message', ${reactionsSubquery}, NULL) AS reactions,
    iif(e.kind = 'message', (SELECT height FROM heights WHERE seq = e.seq), NULL) AS height
    FROM events e LEFT JOIN moods m ON m.key = e.mood LEFT JOIN bodies b ON b.seq = e.seq ${clause}`;
  return sql.all<EventRow>(query, ...parameters).map(toEvent);
}

export const getLastSeq = (sql: Sql): number =>
  sql.get<{ seq: number | null }>('SELECT max(seq) seq FROM events')?.seq ?? 0;

export const findEventById = (sql: Sql, id: string): Event | undefined => selectEvents(sql, 'WHERE e.id = ?', id)[0];

export const readEventsBySeq = (sql: Sql, seqs: number[]): Event[] =>
  selectEvents(sql, 'WHERE e.seq IN (SELECT value FROM json_each(?)) ORDER BY e.seq', JSON.stringify(seqs));

export interface Page {
  /** A Mood's key. Defaults to all Moods. */
  mood?: number;
  after?: number;
  before?: number;
  kinds?: EventKind[];
  limit: number;
  /** Which end of the range to read. Defaults to `oldest` if `after` is set, and otherwise to `newest`. */
  take?: 'oldest' | 'newest';
}

/** One page of events, oldest first. */
export function readEvents(sql: Sql, page: Page): Event[] {
  const { mood, after, before, kinds, limit, take = after === undefined ? 'newest' : 'oldest' } = page;
  const conditions = ['e.seq > ? AND e.seq < ?'];
  const parameters: (string | number)[] = [after ?? 0, before ?? maxSeq];
  if (mood !== undefined) {
    conditions.push('e.mood = ?');
    parameters.push(mood);
  }
  if (kinds?.join() === 'message') {
    // A literal, so that SQLite can use the partial index on messages.
    conditions.push("e.kind = 'message'");
  } else if (kinds) {
    conditions.push('e.kind IN (SELECT value FROM json_each(?))');
    parameters.push(JSON.stringify(kinds));
  }
  const order = take === 'newest' ? 'DESC' : 'ASC';
  const events = selectEvents(
    sql,
    `WHERE ${conditions.join(' AND ')} ORDER BY e.seq ${order} LIMIT ?`,
    ...parameters,
    limit,
  );
  return take === 'newest' ? events.reverse() : events;
}

export const findLastRedactionSeq = (sql: Sql): number | undefined =>
  sql.get<{ seq: number }>("SELECT seq FROM events WHERE mood = 0 AND kind = 'redaction' ORDER BY seq DESC LIMIT 1")
    ?.seq;

/** The messages that mention `name`, newest first. */
export function readMentions(sql: Sql, name: string, before: number | undefined, limit: number): Event[] {
  const subquery = 'SELECT seq FROM mentions WHERE name = ? AND seq < ? ORDER BY seq DESC LIMIT ?';
  return selectEvents(sql, `WHERE e.seq IN (${subquery}) ORDER BY e.seq DESC`, name, before ?? maxSeq, limit);
}

/** Returns the seq of the first message in `mood` at or after `time`, or `maxSeq` if there is none. */
export function getSeqAtTime(sql: Sql, mood: number, time: number): number {
  const query =
    "SELECT seq FROM events INDEXED BY messages_by_mood WHERE mood = ? AND kind = 'message' AND seq >= ? AND at >= ? ORDER BY seq LIMIT 1";
  return sql.get<{ seq: number }>(query, mood, getSeqRange(sql, time, maxSeq).first, time)?.seq ?? maxSeq;
}

/** Returns the seq of the first message in `mood` that is not known to precede `height`. */
export function getSeqAtHeight(sql: Sql, mood: number, height: number): number {
  const previousQuery = 'SELECT at FROM heights WHERE height < ? ORDER BY height DESC, at DESC LIMIT 1';
  const previous = sql.get<{ at: number }>(previousQuery, height);
  if (!previous && !sql.get('SELECT 1 FROM heights WHERE height >= 0'))
    throw new MagentaError('not_found', 'No message has a block height yet. They come from `chain` in magenta.yaml.');
  return getSeqAtTime(sql, mood, previous ? previous.at + 1 : 0);
}
