// Queries for the watches in the record and their stored state.
import type { WatchSourceName } from '../../../protocol/api/watches.ts';
import type { Sql } from '../../record/database.ts';

export interface WatchState {
  /** The last successful reading. Undefined if the record was restored from its events alone. */
  reading?: unknown;
  checkedAt?: number;
  /** The consecutive failed checks since `checkedAt`. `said` is whether they have been reported in the Mood. */
  failure?: { why: string; count: number; since: number; said: boolean };
}

export interface WatchRow {
  id: string;
  mood: number;
  source: WatchSourceName;
  target: string;
  useToken: boolean;
  wakes: boolean;
  author: string;
  state: WatchState;
  nextAt: number;
  /** Whether its Mood is neither archived nor closed. */
  open: boolean;
}

type StoredWatchRow = Omit<WatchRow, 'useToken' | 'wakes' | 'open' | 'state'> &
  Record<'useToken' | 'wakes' | 'open', number> & { state: string };

const watchRowsQuery = `(SELECT w.*, coalesce(s.state, '{}') AS state, coalesce(s.nextAt, 0) AS nextAt,
  NOT (m.archived OR m.closed) AS open
  FROM watches w CROSS JOIN moods m ON m.key = w.mood LEFT JOIN watch_states s ON s.id = w.id)`;

const selectWatches = (sql: Sql, condition: string, ...values: (string | number)[]): WatchRow[] =>
  sql.all<StoredWatchRow>(`SELECT * FROM ${watchRowsQuery} w WHERE ${condition}`, ...values).map((row) => ({
    ...row,
    useToken: row.useToken === 1,
    wakes: row.wakes === 1,
    open: row.open === 1,
    state: JSON.parse(row.state),
  }));

export const findWatchById = (sql: Sql, id: string): WatchRow | undefined => selectWatches(sql, 'id = ?', id)[0];

/** Ordered oldest first. */
export const listMoodWatches = (sql: Sql, mood: number): WatchRow[] =>
  selectWatches(sql, 'mood = ? ORDER BY (SELECT seq FROM events WHERE id = w.id)', mood);

export const listOpenWatches = (sql: Sql): WatchRow[] => selectWatches(sql, 'open');

export const listNextDueWatches = (sql: Sql, count: number): WatchRow[] =>
  selectWatches(sql, 'open ORDER BY nextAt LIMIT ?', count);

/** Counts the requests needed to check each open GitHub watch once. */
export const countGitHubRequestsPerRound = (sql: Sql, useToken: boolean): number =>
  sql.get<{ requests: number }>(
    `SELECT total(CASE source WHEN 'pull' THEN 3 WHEN 'issue' THEN 1 ELSE 2 * useToken END) AS requests
     FROM ${watchRowsQuery} WHERE open AND useToken = ?`,
    Number(useToken),
  )?.requests ?? 0;

export function saveWatchState(sql: Sql, id: string, state: WatchState, nextAt: number): void {
  sql.run('INSERT OR REPLACE INTO watch_states VALUES (?, ?, ?)', id, JSON.stringify(state), nextAt);
}
