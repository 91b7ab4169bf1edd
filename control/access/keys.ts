// Tokens and keys. All have the prefix `mgt_`, which the redactor matches.
import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Tier } from '../../protocol/events.ts';
import type { KeyGeneration } from '../../protocol/link/host.ts';

export const generateToken = (): string => `mgt_${randomBytes(32).toString('base64url')}`;

export const hashToken = (token: string): string => hash('sha256', token, 'base64url');

/** The principal that a derived key authenticates. */
export type Claim =
  | { is: 'host' }
  | { is: 'keeper' }
  /** A person's SSH key in the workbench. Everyone there shares one Unix user, so this carries no trust and no admin rights. */
  | ({ is: 'shell' } & KeyGeneration)
  /** A device's cookie, valid only for the host of one preview or of code-server. */
  | { is: 'visit'; device: string; host: string }
  | { is: 'runner'; agent: string }
  | { is: 'harness'; agent: string; mood: number; tier: Tier };

const derivedPrefix = 'mgt_k_';
const signatureLength = 43;

const signPayload = (secret: string, payload: string): string =>
  createHmac('sha256', secret).update(payload).digest('base64url');

/** Returns a key that contains `claim` and its HMAC under `secret`, so it survives a restart without being stored. */
export function deriveKey(secret: string, claim: Claim): string {
  const payload = Buffer.from(JSON.stringify(claim)).toString('base64url');
  return derivedPrefix + signPayload(secret, payload) + payload;
}

export function verifyDerivedKey(secret: string, key: string): Claim | undefined {
  if (!key.startsWith(derivedPrefix)) return undefined;
  const payload = key.slice(derivedPrefix.length + signatureLength);
  const computeDigest = (text: string) => hash('sha256', text, 'buffer');
  if (!timingSafeEqual(computeDigest(key), computeDigest(derivedPrefix + signPayload(secret, payload) + payload)))
    return undefined;
  return JSON.parse(Buffer.from(payload, 'base64url').toString());
}
