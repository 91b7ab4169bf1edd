// A workbench token names one SSH key and that key's generation. Each revocation increments the generation, so a
// revoked token stays invalid when the key is authorized again.
import { fingerprintKey, type KeyGeneration } from '../../protocol/link/host.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import { isBanned } from './moderation-state.ts';

export type WorkbenchKey = Pick<KeyGeneration, 'person' | 'key'>;

export const isSameKey = (left: WorkbenchKey, right: WorkbenchKey): boolean =>
  left.person === right.person && left.key === right.key;

/** The keys that may log in to the workbench now. */
export const listAuthorizedKeys = ({ config, record }: Context): WorkbenchKey[] =>
  config()
    .people.filter(({ name, shell }) => shell && !isBanned(record.sql, name))
    .flatMap(({ name, keys }) => keys.map((line) => ({ person: name, key: fingerprintKey(line) })));

/** The keys that were authorized when `recordKeyChanges` last ran. */
export const listRecordedKeys = (sql: Sql): WorkbenchKey[] =>
  sql.all('SELECT person, key FROM workbench_keys WHERE isAuthorized');

/** Omits generation 0, which every key starts with. */
export const listGenerations = (sql: Sql): KeyGeneration[] =>
  sql.all('SELECT person, key, generation FROM workbench_keys WHERE generation > 0');

export const getGeneration = (sql: Sql, { person, key }: WorkbenchKey): number =>
  sql.get<KeyGeneration>('SELECT generation FROM workbench_keys WHERE person = ? AND key = ?', person, key)
    ?.generation ?? 0;

/** Invalidates the workbench tokens of all keys of `person`. */
export function incrementGenerations(sql: Sql, person: string): void {
  sql.run('UPDATE workbench_keys SET generation = generation + 1 WHERE person = ?', person);
}

/** Invalidates the tokens of the `revoked` keys, then records the `authorized` ones. */
export function recordKeyChanges(sql: Sql, revoked: WorkbenchKey[], authorized: WorkbenchKey[]): void {
  for (const { person, key } of revoked) {
    sql.run(
      'UPDATE workbench_keys SET generation = generation + 1, isAuthorized = 0 WHERE person = ? AND key = ? AND isAuthorized',
      ...[person, key],
    );
  }
  for (const { person, key } of authorized)
    sql.run('INSERT INTO workbench_keys VALUES (?, ?, 0, 1) ON CONFLICT DO UPDATE SET isAuthorized = 1', person, key);
}
