import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { signIn } from '../../cli/sign-in.ts';
import { requirePrograms } from './programs.ts';

export const team = [{ name: 'ada', trusted: true, admin: true }, { name: 'grace', trusted: true }, { name: 'bob' }];

export async function createSshKey(directory, name, type = 'ed25519') {
  requirePrograms('ssh-keygen');
  const file = join(directory, `key-${name}`);
  await execa('ssh-keygen', ['-q', '-t', type, '-N', '', '-C', name, '-f', file]);
  return { file, line: readFileSync(`${file}.pub`, 'utf8').trim() };
}

export const signInWith = (url, key, purpose) => signIn(url, purpose, key.file);
