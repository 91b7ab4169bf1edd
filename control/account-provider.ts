import type { Config, Person } from '../protocol/config/config.ts';
import type { Principal } from '../protocol/permissions.ts';
import type { Sql } from './record/database.ts';

/**
 * A feature that lets people sign in with an account of another service. Such an external account has no privileges,
 * and anyone may be able to create one.
 */
export interface AccountProvider {
  /** The `via` of its devices' events, and its name in messages. */
  id: NonNullable<Principal['via']>;
  /** Ends the local name of each account that is not linked to a configured person. */
  nameSuffix: string;
  isEnabled(config: Config): boolean;
  /** Whether it admits every account, and not only those of listed people and groups. */
  admitsAnyone(config: Config): boolean;
  hasAccount(sql: Sql, name: string): boolean;
  /** The local names of the newest accounts that are not linked to a configured person. */
  listNames(sql: Sql): string[];
  isInAdmittedGroup(sql: Sql, config: Config, name: string): boolean;
  /** The person as whom the account with `accountKey` acts. Undefined if it is no longer admitted. */
  findPerson(sql: Sql, config: Config, accountKey: number): Person | 'banned' | undefined;
}
