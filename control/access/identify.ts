import { getKeyIdentity } from '../../protocol/config/config.ts';
import { fingerprintKey } from '../../protocol/link/host.ts';
import type { Context } from '../context.ts';
import { findRunningTurn } from '../record/turns.ts';
import { type Caller, findOwner } from './callers.ts';
import { findAuthorizedPerson, findDeviceCaller } from './devices.ts';
import { type Claim, hashToken, verifyDerivedKey } from './keys.ts';
import { getGeneration } from './workbench-keys.ts';

function resolveClaim(context: Context, claim: Claim): Caller | undefined {
  switch (claim.is) {
    case 'host':
    case 'keeper':
      return claim;
    case 'runner':
      return context.config().agents.some(({ name }) => name === claim.agent) ? claim : undefined;
    case 'harness':
      return findRunningTurn(context.record.sql, claim) && claim;
    case 'shell': {
      const person = findAuthorizedPerson(context, { person: claim.person, key: null });
      const keyLine = person?.keys.find((candidate) => fingerprintKey(candidate) === claim.key);
      if (!person?.shell || !keyLine || claim.generation !== getGeneration(context.record.sql, claim)) return undefined;
      return { is: 'shell', person: { ...person, trusted: false, admin: false }, key: getKeyIdentity(keyLine) };
    }
    case 'visit':
      return undefined;
  }
}

/** Resolves `token` to its current caller. A harness token is valid only while its turn runs. */
export function identifyCaller(context: Context, ownerToken: string, token: string): Caller | undefined {
  const claim = verifyDerivedKey(context.secret, token);
  if (claim) return resolveClaim(context, claim);
  const hash = hashToken(token);
  const extensionKey = context.config().wiki?.extension?.key;
  if (extensionKey && hash === hashToken(extensionKey)) return { is: 'extension' };
  const person = findOwner(context.config());
  return person && hash === hashToken(ownerToken) ? { is: 'owner', person } : findDeviceCaller(context, 'hash', hash);
}
