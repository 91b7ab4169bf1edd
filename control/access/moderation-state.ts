import type { Viewer } from '../../protocol/api/core.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Sql } from '../record/database.ts';
import { selectEvents } from '../record/events.ts';

export function findActiveAz5(sql: Sql): Viewer['az5'] {
  const [event] = selectEvents(sql, 'WHERE e.seq IN (SELECT seq FROM az5)');
  return event && { by: event.author, at: event.at, reason: event.text };
}

export function requireNoAz5(sql: Sql): void {
  const az5 = sql.get('SELECT 1 FROM az5') ? findActiveAz5(sql) : undefined;
  if (az5)
    throw new MagentaError(
      'az5',
      `${az5.by} called AZ5, the emergency stop. Posting is locked until an admin lifts it.`,
    );
}

export const listBannedNames = (sql: Sql): string[] =>
  sql.all<{ person: string }>('SELECT person FROM bans').map(({ person }) => person);

export const isBanned = (sql: Sql, person: string): boolean =>
  sql.get('SELECT 1 FROM bans WHERE person = ?', person) !== undefined;
