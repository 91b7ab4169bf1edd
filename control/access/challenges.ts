import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Challenge, LoginPurpose } from '../../protocol/api/core.ts';
import { buildSignedText, signatureNamespace } from '../../protocol/api/login-signature.ts';
import { getKeyIdentity } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { minute } from '../clock.ts';
import type { Context } from '../context.ts';
import type { VerifiedIdentity } from './devices.ts';
import { generateToken } from './keys.ts';

/** Long enough to type a passphrase or touch a hardware key. */
const challengeTtlMs = 2 * minute;

async function verifySignature(key: string, text: string, signature: string): Promise<boolean> {
  const { runProcess } = await import('../../system/run-process.ts');
  const directory = await mkdtemp(join(tmpdir(), 'magenta-login-'));
  try {
    await writeFile(join(directory, 'signers'), `person ${key}\n`);
    await writeFile(join(directory, 'signature'), signature);
    const flags = ['-f', 'signers', '-I', 'person', '-n', signatureNamespace, '-s', 'signature'];
    const result = await runProcess('ssh-keygen', ['-Y', 'verify', ...flags], {
      cwd: directory,
      input: text,
      reject: false,
    });
    if (result.code === 'ENOENT') {
      throw new MagentaError(
        'internal',
        "The server has no ssh-keygen to check signatures. Install OpenSSH's client there.",
      );
    }
    return !result.failed;
  } finally {
    await rm(directory, { recursive: true });
  }
}

/** Stores single-use challenges in memory, each bound to one key, one origin and one purpose. */
export function createChallengeStore({ config, clock }: Context) {
  const pendingChallenges = new Map<string, { person: string; key: string; origin: string; purpose: LoginPurpose }>();

  return {
    issue(origin: string, purpose: LoginPurpose, offeredKeys: string[]): Challenge {
      const ownersByKey = new Map(
        config().people.flatMap(({ name, keys }) => keys.map((key) => [getKeyIdentity(key), name])),
      );
      for (const [index, key] of offeredKeys.map(getKeyIdentity).entries()) {
        const person = ownersByKey.get(key);
        if (!person) continue;
        const challenge = generateToken();
        pendingChallenges.set(challenge, { person, key, origin, purpose });
        clock.after(challengeTtlMs, () => pendingChallenges.delete(challenge));
        return { challenge, key: index };
      }
      throw new MagentaError(
        'unknown_key',
        'This server knows none of your SSH keys. Ask an admin to add your public key under `people` in magenta.yaml.',
      );
    },

    /** Consumes `challenge`, whether or not `signature` is valid. */
    async redeem(
      origin: string,
      challenge: string,
      signature: string,
    ): Promise<VerifiedIdentity & { purpose: LoginPurpose }> {
      const issued = pendingChallenges.get(challenge);
      pendingChallenges.delete(challenge);
      if (
        issued?.origin === origin &&
        (await verifySignature(issued.key, buildSignedText(origin, issued.purpose, challenge), signature))
      ) {
        return issued;
      }
      throw new MagentaError(
        'bad_signature',
        `The signature does not match a pending challenge for ${origin}. Run \`magenta login --server ${origin}\` again.`,
      );
    },
  };
}
