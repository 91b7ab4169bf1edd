import { randomUUID } from 'node:crypto';
import type { Device, LoginGrant, LoginPurpose } from '../../protocol/api/core.ts';
import { type Config, getKeyIdentity, type Person } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { formatIsoTime, hour, minute } from '../clock.ts';
import { type Context, runInBackground } from '../context.ts';
import type { Sql } from '../record/database.ts';
import type { Caller } from './callers.ts';
import { generateToken, hashToken } from './keys.ts';
import { isBanned } from './moderation-state.ts';
import { findSignInProvider, getPersonName } from './permissions.ts';

/** A person, and the SSH key that authenticated them. `key` is null if the server's own account did. */
export interface VerifiedIdentity {
  person: string;
  key: string | null;
}

const appendOnlyTtlHours = 12;
const maxDevicesPerAccount = 20;

const findListedPerson = ({ people }: Config, { person, key }: VerifiedIdentity): Person | undefined =>
  people.find(
    ({ name, keys }) => name === person && (key === null || keys.some((line) => getKeyIdentity(line) === key)),
  );

/** Returns the person only if the config still lists them with the key of `identity`, and they are not banned. */
export const findAuthorizedPerson = ({ config, record }: Context, identity: VerifiedIdentity): Person | undefined =>
  isBanned(record.sql, identity.person) ? undefined : findListedPerson(config(), identity);

function insertDevice(sql: Sql, { person, key }: VerifiedIdentity, label: string, now: number, appendOnly = false) {
  const [device, token] = [randomUUID(), generateToken()];
  sql.run(
    'INSERT INTO devices (id, hash, person, key, label, createdAt, lastSeenAt, appendOnly) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
    ...[device, hashToken(token), person, key, label, now, now, Number(appendOnly)],
  );
  return { device, token };
}

/**
 * Creates a credential for untrusted code. It expires after `appendOnlyTtlHours`, or when the SSH key of `caller` is
 * revoked.
 */
export function addAppendOnlyDevice({ record, clock }: Context, caller: Caller) {
  const findDeviceKey = (id: string) =>
    record.sql.get<VerifiedIdentity>('SELECT key FROM devices WHERE id = ?', id)?.key;
  const key = caller.is === 'shell' ? caller.key : (caller.is === 'device' && findDeviceKey(caller.device)) || null;
  const identity = { person: getPersonName(caller), key };
  return record.write((sql) => insertDevice(sql, identity, 'A branch being tried (append-only)', clock.now(), true));
}

/** Anyone can create an external account, so each keeps only its newest `maxDevicesPerAccount` devices. */
export function addExternalDevice({ clock }: Context, sql: Sql, account: number, person: string, label: string) {
  const { device, token } = insertDevice(sql, { person, key: null }, label, clock.now());
  sql.run('UPDATE devices SET account = ? WHERE id = ?', account, device);
  sql.run(
    `DELETE FROM devices WHERE account = $account AND rowid NOT IN (
       SELECT rowid FROM devices WHERE account = $account AND person = $person ORDER BY rowid DESC LIMIT ${maxDevicesPerAccount})`,
    { account, person },
  );
  return { token };
}

const deviceColumns = 'id, person, key, createdAt, lastSeenAt, appendOnly, account';

interface DeviceRow extends VerifiedIdentity {
  id: string;
  createdAt: number;
  lastSeenAt: number;
  appendOnly: number;
  account: number | null;
}

/** An external device is valid only while its account is admitted, and resolves to the name that it signed in with. */
function findDeviceOwner(context: Context, row: DeviceRow): Person | undefined {
  if (row.account === null) return findAuthorizedPerson(context, row);
  const person = context.externalAccounts.findPerson(context.record.sql, context.config(), row.account);
  return typeof person === 'object' && person.name === row.person ? person : undefined;
}

/** The devices and sign-in links whose key, person or external account is no longer admitted. A ban only suspends them. */
export function listRevokedCredentials(context: Context): { deviceIds: string[]; linkHashes: string[] } {
  const { sql } = context.record;
  const isUnlisted = (identity: VerifiedIdentity) => !findListedPerson(context.config(), identity);
  function isRevoked(row: DeviceRow): boolean {
    if (row.account === null) return isUnlisted(row);
    const isBanned = context.externalAccounts.findPerson(sql, context.config(), row.account) === 'banned';
    return !findDeviceOwner(context, row) && !isBanned;
  }
  const links = sql.all<VerifiedIdentity & { hash: string }>('SELECT hash, person, key FROM login_links');
  return {
    deviceIds: sql
      .all<DeviceRow>(`SELECT ${deviceColumns} FROM devices`)
      .flatMap((row) => (isRevoked(row) ? row.id : [])),
    linkHashes: links.filter(isUnlisted).map(({ hash }) => hash),
  };
}

export function findDeviceCaller(context: Context, column: 'id' | 'hash', value: string): Caller | undefined {
  const { record, clock } = context;
  const row = record.sql.get<DeviceRow>(`SELECT ${deviceColumns} FROM devices WHERE ${column} = ?`, value);
  const person = row && findDeviceOwner(context, row);
  if (!row || !person) return undefined;
  if (clock.now() - row.lastSeenAt > hour) {
    runInBackground(
      context,
      record.write((sql) => sql.run('UPDATE devices SET lastSeenAt = ? WHERE id = ?', clock.now(), row.id)),
    );
  }
  if (row.account !== null)
    return { is: 'device', device: row.id, person, appendOnly: false, via: context.externalAccounts.id };
  if (!row.appendOnly) return { is: 'device', device: row.id, person, appendOnly: false };
  if (clock.now() - row.createdAt >= appendOnlyTtlHours * hour) return undefined;
  return {
    is: 'device',
    device: row.id,
    person: { ...person, trusted: false, shell: false, admin: false },
    appendOnly: true,
  };
}

/** Selects the caller's devices. An external device can see only external devices. */
const visibilityCondition = 'person = $person AND (account IS NOT NULL OR NOT $isExternal)';
const buildVisibilityParameters = (caller: Caller) => ({
  person: getPersonName(caller),
  isExternal: Number(findSignInProvider(caller) !== undefined),
});

export function listDevices({ record }: Context, caller: Caller, currentDeviceId: string | undefined): Device[] {
  return record.sql
    .all<{ id: string; label: string; createdAt: number; lastSeenAt: number }>(
      `SELECT id, label, createdAt, lastSeenAt FROM devices WHERE ${visibilityCondition} ORDER BY createdAt DESC`,
      buildVisibilityParameters(caller),
    )
    .map((row) => ({
      ...row,
      createdAt: formatIsoTime(row.createdAt),
      lastSeenAt: formatIsoTime(row.lastSeenAt),
      current: row.id === currentDeviceId,
    }));
}

export async function removeDevice({ record }: Context, caller: Caller, id: string): Promise<void> {
  const deletedCount = await record.write((sql) =>
    sql.run(`DELETE FROM devices WHERE id = $id AND ${visibilityCondition}`, {
      id,
      ...buildVisibilityParameters(caller),
    }),
  );
  if (deletedCount === 0)
    throw new MagentaError('not_found', `You have no device with the id "${id}". \`magenta device list\` shows yours.`);
}

/** Returns the code of a new one-time sign-in link. */
function createLoginLink({ record, clock }: Context, { person, key }: VerifiedIdentity): Promise<string> {
  return record.write((sql) => {
    const code = generateToken();
    const expiresAt = clock.now() + limits.loginLinkMinutes * minute;
    sql.run('DELETE FROM login_links WHERE expiresAt <= ?', clock.now());
    sql.run('INSERT INTO login_links VALUES (?, ?, ?, ?)', hashToken(code), person, key, expiresAt);
    return code;
  });
}

/** Issues a token or a sign-in link. Only its hash is stored, so it cannot be retrieved later. */
export async function issueGrant(
  context: Context,
  origin: string,
  identity: VerifiedIdentity,
  purpose: LoginPurpose,
  label = 'A token',
): Promise<LoginGrant> {
  const { record, clock, config } = context;
  const name = identity.person;
  if (isBanned(record.sql, name))
    throw new MagentaError('forbidden', `${name} is banned from this server. An admin can lift that.`);
  // The key may have been removed since its challenge was issued.
  if (!findListedPerson(config(), identity))
    throw new MagentaError('unknown_key', `magenta.yaml no longer lists this SSH key for ${name}.`);
  if (purpose === 'token')
    return { name, token: await record.write((sql) => insertDevice(sql, identity, label, clock.now()).token) };
  // The code is in the fragment, which reaches no server's log and no link previewer.
  return { name, link: `${config().url ?? origin}/login#${await createLoginLink(context, identity)}` };
}

/** Returns the identity that the link `code` would sign in, without consuming it. */
export function getLinkIdentity(context: Context, code: string): VerifiedIdentity {
  const { record, clock } = context;
  const query = 'SELECT person, key FROM login_links WHERE hash = ? AND expiresAt > ?';
  const identity = record.sql.get<VerifiedIdentity>(query, hashToken(code), clock.now());
  if (identity && findAuthorizedPerson(context, identity)) return identity;
  throw new MagentaError(
    'link_spent',
    `This link has been used, or is older than ${limits.loginLinkMinutes} minutes. Run \`magenta login\` for a new one.`,
  );
}

export function redeemLink(context: Context, code: string, label: string): Promise<{ name: string; token: string }> {
  return context.record.write((sql) => {
    const identity = getLinkIdentity(context, code);
    sql.run('DELETE FROM login_links WHERE hash = ?', hashToken(code));
    return { name: identity.person, token: insertDevice(sql, identity, label, context.clock.now()).token };
  });
}
