// An era is a named time range that ends when the next one starts. Events belong to it by timestamp, not by seq.
import type { Era, EraSummary } from '../../protocol/api/agents.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { formatIsoTime } from '../clock.ts';
import type { Sql } from '../record/database.ts';
import { maxSeq } from '../record/events.ts';

export const listEras = (sql: Sql): Era[] =>
  sql
    .all<{ id: string; name: string; start: number; end: number | null }>(
      'SELECT id, name, start, lead(start) OVER (ORDER BY start) end FROM eras',
    )
    .map(({ id, name, start, end }) => ({
      id,
      name,
      from: formatIsoTime(start),
      to: end === null ? undefined : formatIsoTime(end),
    }));

/** Returns the era that matches `idOrName`, or the latest era if that is unset. */
export function getEra(sql: Sql, idOrName?: string): Era {
  const eras = listEras(sql);
  const era = eras.findLast(
    ({ id, name }) => !idOrName || id === idOrName || name.toLowerCase() === idOrName.trim().toLowerCase(),
  );
  if (era) return era;
  const eraNames = eras.map(({ name }) => `"${name}"`).join(', ');
  throw new MagentaError(
    'not_found',
    eraNames ? `Era "${idOrName}" does not exist. The eras are ${eraNames}.` : 'No era has been named yet.',
  );
}

export const getEraTimeRange = ({ from, to }: Era): [number, number] => [
  Date.parse(from),
  to ? Date.parse(to) : maxSeq,
];

export function summarizeEra(sql: Sql, era: Era): EraSummary {
  const messagesQuery =
    "SELECT mood, author, seq FROM events INDEXED BY messages_by_time WHERE kind = 'message' AND at >= ? AND at < ?";
  return {
    ...era,
    moods: sql.all(
      `SELECT slug, title, messages, (SELECT id FROM events WHERE seq = first) first
       FROM (SELECT mood, count(*) messages, min(seq) first FROM (${messagesQuery}) GROUP BY mood ORDER BY 2 DESC LIMIT 100) JOIN moods ON key = mood`,
      ...getEraTimeRange(era),
    ),
    authors: sql.all(
      `SELECT author name, count(*) messages FROM (${messagesQuery}) GROUP BY author ORDER BY 2 DESC LIMIT 100`,
      ...getEraTimeRange(era),
    ),
  };
}
