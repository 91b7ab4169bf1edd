// Enforces the permission rules of protocol/permissions.ts for an authenticated caller.

import type { Config } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { type Action, formatRequirement, hasPermission } from '../../protocol/permissions.ts';
import type { AccountProvider } from '../account-provider.ts';
import type { Caller } from './callers.ts';

export { type Action, hasPermission, isOwnPost } from '../../protocol/permissions.ts';

export const findSignInProvider = (caller: Caller): AccountProvider['id'] | undefined =>
  caller.is === 'device' ? caller.via : undefined;

/** Throws `sign_in_required` or `forbidden` unless `caller` may perform `action`. */
export function requirePermission(caller: Caller, action: Action, config: Config): void {
  if (hasPermission(caller, action, config)) return;
  const requirement = formatRequirement(action);
  if (caller.is === 'anyone')
    throw new MagentaError('sign_in_required', `${requirement} Run \`magenta login\` to sign in.`);
  const provider = findSignInProvider(caller);
  throw new MagentaError(
    'forbidden',
    provider ? `${requirement} This one signed in with the ${provider}.` : requirement,
  );
}

/** Returns the name of the person that `caller` acts as. Throws `forbidden` if `caller` is not a person. */
export function getPersonName(caller: Caller): string {
  if (!('person' in caller)) throw new MagentaError('forbidden', 'Only a person can do this.');
  return caller.person.name;
}
