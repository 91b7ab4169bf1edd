import { hostname } from 'node:os';
import type { LoginGrant, LoginPurpose } from '../protocol/api/core.ts';
import { buildSignedText } from '../protocol/api/login-signature.ts';
import { createClient } from '../protocol/client/client.ts';
import { getKeyIdentity } from '../protocol/config/config.ts';
import { MagentaError } from '../protocol/errors.ts';
import { listUserKeys, readKeyPair, signText } from './ssh-keys.ts';

/** Signs a challenge of `server` with `keyFile`, or with the first of the user's keys that the server knows. */
export async function signIn(server: string, purpose: LoginPurpose, keyFile?: string): Promise<LoginGrant> {
  const keys = (keyFile ? [await readKeyPair(keyFile)] : await listUserKeys()).slice(0, 64);
  if (keys.length === 0) {
    throw new MagentaError(
      'unknown_key',
      'You have no SSH key to sign in with. Make one with `ssh-keygen`, and ask an admin to add it to magenta.yaml.',
    );
  }
  const client = createClient(server);
  const response = await client.challenge(
    purpose,
    keys.map(({ line }) => getKeyIdentity(line)),
  );
  const key = keys[response.key];
  if (!key)
    throw new MagentaError(
      'unreachable',
      `${server} requested key ${response.key}, but only ${keys.length} were offered.`,
    );
  const signature = await signText(key, buildSignedText(server, purpose, response.challenge));
  return client.answerChallenge(response.challenge, signature, `The command on ${hostname()}`.slice(0, 100));
}
