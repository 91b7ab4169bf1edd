// Queries on the projections of turns and sessions.
import { type CausePolicy, listCauses } from '../../protocol/causes.ts';
import type { Cause, Event, StopReason, Tier, TurnOutcome } from '../../protocol/events.ts';
import { day } from '../clock.ts';
import type { Sql } from './database.ts';
import { readEventsBySeq } from './events.ts';

/** An SQL condition that holds if the policy of the column `cause` satisfies `predicate`. */
export const buildCauseCondition = (predicate: (policy: CausePolicy) => boolean): string =>
  `cause IN (${listCauses(predicate).map((cause) => `'${cause}'`)})`;

export const hasSessionCondition = buildCauseCondition(({ session }) => session !== 'none');

export interface Turn {
  /** `seq` and `id` are those of the `turn_started` event. */
  seq: number;
  id: string;
  mood: number;
  agent: string;
  tier: Tier;
  cause: Cause;
  startedAt: number;
  runner: string;
  /** The number of times that it was resumed after a crash. */
  resumed: number;
  /** The amount charged to the budget until the actual cost is known. */
  reservedUsd: number;
  stoppedBy: string | null;
  /** Also null for a stop that was stored in format 1. */
  stopReason: StopReason | null;
  outcome: TurnOutcome | null;
}

/** Identifies a session: there is one for each Mood, agent and tier. */
export type SessionKey = Pick<Turn, 'mood' | 'agent' | 'tier'>;

export interface Session {
  id: string;
  heap: string;
  start: 'new' | 'fork';
  /** The seq at which the session started. Its context includes the agent's later output at this tier. */
  since: number;
  /** The session has received every post before this seq. */
  seen: number;
  harness: string | null;
  usedTokens: number | null;
}

export const findTurnById = (sql: Sql, id: string): Turn | undefined => sql.get('SELECT * FROM turns WHERE id = ?', id);

export const listRunningTurns = (sql: Sql): Turn[] => sql.all('SELECT * FROM turns WHERE outcome IS NULL');

export const listRunningTurnsInMood = (sql: Sql, mood: number): Turn[] =>
  sql.all('SELECT * FROM turns INDEXED BY turns_running WHERE outcome IS NULL AND mood = ?', mood);

export const findSession = (sql: Sql, { mood, agent, tier }: SessionKey): Session | undefined =>
  sql.get(
    'SELECT id, heap, start, since, seen, harness, usedTokens FROM sessions WHERE mood = ? AND agent = ? AND tier = ?',
    mood,
    agent,
    tier,
  );

/** Lists the posts, or the `errand` event, that woke `turn`. */
export function listWakeEvents(sql: Sql, turn: Turn): Event[] {
  const [started] = readEventsBySeq(sql, [turn.seq]);
  return readEventsBySeq(sql, started?.kind === 'turn_started' ? started.posts : []);
}

/** Finds the running turn of a session. While a mention preempts a look, it returns the mention's turn. */
export const findRunningTurn = (sql: Sql, { mood, agent, tier }: SessionKey): Turn | undefined =>
  listRunningTurnsInMood(sql, mood).findLast((turn) => turn.agent === agent && turn.tier === tier);

export interface RecentTurn extends Pick<Turn, 'mood' | 'tier' | 'cause' | 'outcome'> {
  at: number;
  /** The actual cost or, while that is unknown, the reserved amount. */
  usd: number;
}

/**
 * Lists the turns of `agent` within 24 hours of `now`, oldest first. Future ones are included, so that setting the
 * clock back frees no budget.
 */
export const listRecentTurns = (sql: Sql, agent: string, now: number): RecentTurn[] =>
  sql.all(
    `SELECT mood, tier, cause, outcome, startedAt at, coalesce(costUsd, reservedUsd) usd FROM turns
     WHERE agent = ? AND startedAt > ? AND startedAt <= ? ORDER BY startedAt`,
    ...[agent, now - day, now + day],
  );
