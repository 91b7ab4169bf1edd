// The user's SSH keys. OpenSSH does the signing, so passphrases, agents and hardware keys work as they do for ssh.
import { existsSync, readdirSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { signatureNamespace } from '../protocol/api/login-signature.ts';
import { MagentaError } from '../protocol/errors.ts';
import { runProcess } from '../system/run-process.ts';
import { readFileIfExists } from './home.ts';

export interface SshKey {
  /** As in authorized_keys. */
  line: string;
  /** The private key's path. Absent if only ssh-agent has the key. */
  file?: string;
}

async function runSshKeygen(flags: string[], input?: string): Promise<string> {
  const { failed, code, stdout, stderr } = await runProcess('ssh-keygen', flags, { input, reject: false });
  if (code === 'ENOENT')
    throw new MagentaError('bad_request', "Signing in needs ssh-keygen. Install OpenSSH's client.");
  if (failed) throw new MagentaError('bad_request', `ssh-keygen failed: ${stderr.trim()}`);
  return stdout;
}

/** `path` is the private or the public key file. */
export async function readKeyPair(path: string): Promise<SshKey> {
  const file = resolve(path).replace(/\.pub$/, '');
  const line = readFileIfExists(`${file}.pub`)?.trim();
  if (existsSync(file)) return { line: line ?? (await runSshKeygen(['-y', '-f', file])), file };
  if (line) return { line };
  throw new MagentaError('not_found', `There is no key at ${path}.`);
}

/** Lists ssh-agent's keys first, since they need no passphrase, and then the key pairs in ~/.ssh. */
export async function listUserKeys(): Promise<SshKey[]> {
  const agent = await runProcess('ssh-add', ['-L'], { reject: false, timeout: 5000 });
  const directory = join(homedir(), '.ssh');
  const names = existsSync(directory) ? readdirSync(directory) : [];
  const pairs = names.filter((name) => names.includes(`${name}.pub`)).map((name) => readKeyPair(join(directory, name)));
  return [...(agent.failed ? [] : agent.stdout.split('\n').map((line) => ({ line }))), ...(await Promise.all(pairs))];
}

export async function signText({ line, file }: SshKey, text: string): Promise<string> {
  const signWithKeyFile = (key: string) => runSshKeygen(['-Y', 'sign', '-n', signatureNamespace, '-f', key], text);
  if (file) return signWithKeyFile(file);
  // Given a public key file, ssh-keygen signs through ssh-agent.
  const directory = await mkdtemp(join(tmpdir(), 'magenta-key-'));
  try {
    await writeFile(join(directory, 'key.pub'), line);
    return await signWithKeyFile(join(directory, 'key.pub'));
  } finally {
    await rm(directory, { recursive: true });
  }
}
