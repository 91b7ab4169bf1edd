// Selects the harness session that a turn resumes or forks.

import type { Harness } from '../../protocol/config/harness.ts';
import { harnessCapabilities } from '../../protocol/config/harness.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import type { Sql } from '../record/database.ts';
import { findSession, listWakeEvents, type Session, type Turn } from '../record/turns.ts';
import { type ForkPoint, filterMessages, findForkPoint } from './prompt-history.ts';

/** The session of `turn`, unless a harness other than `harness` created it. */
export function findResumableSession(sql: Sql, turn: Turn, harness: Harness): Session | undefined {
  const session = findSession(sql, turn);
  return (session?.harness ?? harness) === harness ? session : undefined;
}

/** A thread forks only its first session. After that one is lost, rotated or dropped, it starts new ones. */
export function findInitialFork(sql: Sql, turn: Turn, harness: Harness): ForkPoint | undefined {
  const earlierSessionQuery = 'SELECT 1 FROM turns WHERE mood = ? AND agent = ? AND tier = ? AND session IS NOT NULL';
  const session = findSession(sql, turn);
  const isForking = session
    ? session.start === 'fork' && !session.seen
    : !sql.get(earlierSessionQuery, turn.mood, turn.agent, turn.tier);
  return isForking ? findForkPoint(sql, turn, harness) : undefined;
}

/** The id of the terminal session that requested `turn`. Its content is unrestricted, so only the full tier gets it. */
export function findTerminalSession(sql: Sql, turn: Turn, harness: Harness): string | undefined {
  if (turn.tier !== 'full' || !harnessCapabilities[harness].canForkTerminalSession || turn.resumed > 0)
    return undefined;
  return filterMessages(listWakeEvents(sql, turn)).findLast(({ terminal }) => terminal)?.terminal;
}

export function selectSession(sql: Sql, turn: Turn, harness: Harness): TurnJob['session'] {
  // A person may still be using the terminal session, so it is forked and never written to.
  const terminalSession = findTerminalSession(sql, turn, harness);
  if (terminalSession) return { id: terminalSession, fork: true };
  const session = findResumableSession(sql, turn, harness);
  if (session) return { id: session.id, fork: false };
  const fork = findInitialFork(sql, turn, harness);
  return fork && { id: fork.session, fork: true, checkpoint: fork.checkpoint };
}
