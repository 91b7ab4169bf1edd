// The wiki accounts that have signed in, and their local identities. An account is identified by its wiki user id,
// never by its username.

import { type Config, Person } from '../../../protocol/config/config.ts';
import { systemAuthor } from '../../../protocol/events.ts';
import { wikiSuffix } from '../../../protocol/wiki/accounts.ts';
import { normalizeWikiTitle } from '../../../protocol/wiki/titles.ts';
import { addExternalDevice } from '../../access/devices.ts';
import { isBanned } from '../../access/moderation-state.ts';
import type { AccountProvider } from '../../account-provider.ts';
import type { Context } from '../../context.ts';
import type { Sql } from '../../record/database.ts';

/** An account's profile, as the wiki returns it. */
export interface WikiProfile {
  id: number;
  username: string;
  groups: string[];
}

export interface WikiAccount extends Omit<WikiProfile, 'groups'> {
  key: number;
  wiki: string;
  /** A JSON array of group names. */
  groups: string;
  /** The local name, which ends in `wikiSuffix` and never changes. */
  name: string;
  /** The `people[].wiki` value that this account matched first. It is kept if the account is renamed on the wiki. */
  claim: string | null;
  /** The person that it last signed in as. A ban of that person still applies after their removal from the config. */
  person: string | null;
}

/** Identifies the configured wiki, which scopes the user ids. Undefined if wiki sign-in is not configured. */
export const findWikiId = ({ wiki }: Config): string | undefined => wiki?.oauth && wiki.api?.replace(/^https?:/i, '');

const findAccountByKey = (sql: Sql, key: number): WikiAccount | undefined =>
  sql.get('SELECT * FROM wiki_accounts WHERE key = ?', key);

/** Whether `name` is the local name of a wiki account. */
const isWikiName = (sql: Sql, name: string): boolean =>
  name.endsWith(wikiSuffix) && sql.get('SELECT 1 FROM wiki_accounts WHERE name = ?', name) !== undefined;

/** Lists the local names of the 500 newest accounts that are not linked to a configured person. */
const listWikiNames = (sql: Sql): string[] =>
  sql
    .all<{ name: string }>('SELECT name FROM wiki_accounts WHERE name = person ORDER BY key DESC LIMIT 500')
    .map(({ name }) => name);

const matchesWikiUsername = ({ wiki }: Person, username: string | null): boolean =>
  typeof wiki === 'string' && normalizeWikiTitle(wiki) === username;

const unprivilegedPerson = Person.parse({ name: 'nobody' });

/** Undefined if `wiki.oauth.groups` is not set. */
function hasListedGroup({ wiki }: Config, account: WikiAccount): boolean | undefined {
  const groups: string[] = JSON.parse(account.groups);
  return wiki?.oauth?.groups?.some((group) => groups.includes(group));
}

/** Whether the account with the local name `name` is a member of one of `wiki.oauth.groups`. */
function isInAdmittedGroup(sql: Sql, config: Config, name: string): boolean {
  const account = sql.get<WikiAccount>(
    'SELECT * FROM wiki_accounts WHERE name = ? AND wiki = ?',
    name,
    findWikiId(config) ?? '',
  );
  return account !== undefined && hasListedGroup(config, account) === true;
}

/** Resolves `account` to a person without privileges, or to the reason why it is denied access. */
export function resolveAccountAccess(
  sql: Sql,
  config: Config,
  account: WikiAccount,
): Person | 'off' | 'banned' | 'uninvited' {
  const { people, public: isPublic } = config;
  if (account.wiki !== findWikiId(config)) return 'off';
  const linkedPerson =
    people.find((person) => person.wiki === account.id) ??
    people.find((person) => matchesWikiUsername(person, account.claim));
  const name = linkedPerson?.name ?? account.name;
  if ([name, account.name, account.person].some((alias) => alias && isBanned(sql, alias))) return 'banned';
  // Most wikis allow anyone to register, so an account alone must not grant access to a private server.
  const isAdmitted = linkedPerson || (hasListedGroup(config, account) ?? isPublic);
  return isAdmitted ? { ...unprivilegedPerson, name } : 'uninvited';
}

/**
 * Normalizes confusable characters in `name`: removes `-` and `_`, and maps `rn` to `m`, `1` and `i` to `l`, and `0` to
 * `o`.
 */
const normalizeConfusables = (name: string): string =>
  name.replace(/[-_]/g, '').replaceAll('rn', 'm').replace(/[1i]/g, 'l').replaceAll('0', 'o');

/** `asciiName` is the username in lower-case letters, digits and hyphens. */
function allocateAccountName(sql: Sql, { people, agents }: Config, id: number, asciiName: string): string {
  const reservedNames = [systemAuthor, ...[...people, ...agents].map(({ name }) => name)];
  const isUsable =
    /^[a-z]/.test(asciiName) &&
    !reservedNames.some((name) => normalizeConfusables(name) === normalizeConfusables(asciiName));
  let name = isUsable ? asciiName : `user-${id}`;
  for (let attempt = 0; isWikiName(sql, name + wikiSuffix); attempt++)
    name = `${isUsable ? asciiName : 'user'}-${id + attempt}`;
  return name + wikiSuffix;
}

/** Inserts or updates the account with the profile that the wiki returned. */
export function upsertAccount(
  sql: Sql,
  config: Config,
  { id, username, groups }: WikiProfile,
  asciiName: string,
): WikiAccount {
  const wiki = findWikiId(config) ?? '';
  const existing = sql.get<WikiAccount>('SELECT * FROM wiki_accounts WHERE wiki = ? AND id = ?', wiki, id);
  const name = existing?.name ?? allocateAccountName(sql, config, id, asciiName);
  const isFirstClaim =
    config.people.some((person) => matchesWikiUsername(person, username)) &&
    !sql.get('SELECT 1 FROM wiki_accounts WHERE wiki = ? AND claim = ?', wiki, username);
  const claim = isFirstClaim ? username : (existing?.claim ?? null);
  return sql.get(
    `INSERT INTO wiki_accounts (wiki, id, username, groups, name, claim)
     VALUES ($wiki, $id, $username, $groups, $name, $claim)
     ON CONFLICT (wiki, id) DO UPDATE SET username = $username, groups = $groups, claim = $claim RETURNING *`,
    { wiki, id, username, groups: JSON.stringify(groups), name, claim },
  ) as WikiAccount;
}

export const wikiAccountProvider: AccountProvider = {
  id: 'wiki',
  nameSuffix: wikiSuffix,
  isEnabled: ({ wiki }) => wiki?.oauth !== undefined,
  admitsAnyone: ({ wiki, public: isPublic }) =>
    isPublic && wiki?.oauth !== undefined && wiki.oauth.groups === undefined,
  hasAccount: isWikiName,
  listNames: listWikiNames,
  isInAdmittedGroup,
  findPerson(sql, config, accountKey) {
    const account = findAccountByKey(sql, accountKey);
    const access = account && resolveAccountAccess(sql, config, account);
    return access === 'off' || access === 'uninvited' ? undefined : access;
  },
};

/** Creates a device for the account with `accountKey`, which has signed in as `person`. */
export function addWikiDevice(context: Context, sql: Sql, accountKey: number, person: string, label: string) {
  sql.run('UPDATE wiki_accounts SET person = ? WHERE key = ?', person, accountKey);
  return addExternalDevice(context, sql, accountKey, person, label);
}
