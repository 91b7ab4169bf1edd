// A secret is a file in the secrets directory, mode 0600. Its name is the file's, and its value the file's content
// without white space at the ends of its lines. `${NAME}` in an agent's `env` or in a git `token` stands for the secret NAME, and a
// git `deployKey` of `${NAME}` for a file that holds it. A container gets only the secrets that its own settings name.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../protocol/config/config.ts';
import type { Layout } from './layout.ts';

/** The settings whose secrets go to control. */
export const getControlSettings = ({ watch, chain, wiki, agents }: Config): unknown[] => [
  watch,
  chain,
  wiki,
  agents.map(({ social }) => social),
];

export const isValidSecretName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

/**
 * Normalizes the line endings of `text`, and removes trailing whitespace. ssh rejects a private key with CRLF line
 * endings.
 */
export const normalizeSecret = (text: string): string => text.replace(/(?<![ \t])[ \t]*(\r\n?|\n)/g, '\n').trim();

export function readSecrets({ secrets }: Layout): Record<string, string> {
  const names = existsSync(secrets) ? readdirSync(secrets).filter(isValidSecretName) : [];
  return Object.fromEntries(names.map((name) => [name, normalizeSecret(readFileSync(join(secrets, name), 'utf8'))]));
}
