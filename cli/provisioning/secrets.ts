// `magenta secret`. A value is never an argument, which the shell's history and `ps` would show, and is never printed.

import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { getControlSettings, isValidSecretName, normalizeSecret, readSecrets } from '../../host/secrets.ts';
import type { Config } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { listReferencedNames } from '../../protocol/variable-references.ts';
import { writePrivateFile } from '../home.ts';
import { printLine, printList } from '../terminal.ts';
import { readHiddenInput } from '../terminal-input.ts';
import { withHomeErrors } from './config-edit.ts';
import { requireHostHome } from './host-home.ts';

const maxCharacters = 65_536;
const embeddedAdvice = 'With `magenta up`, export the variable before starting it.';

const listSecretHolders = (config: Config, name: string): string[] =>
  [
    ...config.agents.map(({ social: _, ...own }) => own),
    { name: 'the keeper', ...config.keeper },
    { name: 'control', own: getControlSettings(config) },
  ]
    .filter((settings) => listReferencedNames(JSON.stringify(settings)).includes(name))
    .map((settings) => settings.name);

async function promptForSecret(name: string): Promise<string> {
  const value = await readHiddenInput(`the value of ${name}`).catch(() => '');
  if (!value.startsWith('-----BEGIN')) return value;
  throw new MagentaError(
    'bad_request',
    `A key has several lines. Give it as a file: magenta secret set ${name} < FILE`,
  );
}

async function readInput(): Promise<string> {
  let value = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    value += chunk;
    if (value.length > maxCharacters)
      throw new MagentaError('too_large', 'A secret holds at most 64 KB. Check the input.');
  }
  if (/[\0\uFFFD]/.test(value)) throw new MagentaError('bad_request', 'The input is not UTF-8 text. Save it as UTF-8.');
  return value;
}

export async function setSecret(name: string, options: { home?: string }): Promise<void> {
  if (!isValidSecretName(name) || name.length > 100) {
    const advice = 'Give a name such as ANTHROPIC_API_KEY, and the value on standard input.';
    throw new MagentaError('bad_request', `A secret's name has up to 100 letters, digits and _. ${advice}`);
  }
  const { home, layout, config } = requireHostHome(options.home, embeddedAdvice);
  withHomeErrors(home, () => mkdirSync(layout.secrets, { recursive: true, mode: 0o700 }));
  const value = normalizeSecret(await (process.stdin.isTTY ? promptForSecret(name) : readInput()));
  if (!value) throw new MagentaError('bad_request', `No value was given, so ${name} is as it was.`);
  withHomeErrors(home, () => writePrivateFile(join(layout.secrets, name), value));

  const holders = listSecretHolders(config, name);
  const unusedHint = `Nobody gets it until \${${name}} stands in an agent's env or git settings in ${home.config}.`;
  printLine(`Set ${name}. ${holders.length > 0 ? `It goes to ${holders.join(', ')}.` : unusedHint}`);
}

export function listSecrets(options: { home?: string; json?: boolean }): void {
  const { home, layout, config } = requireHostHome(options.home, embeddedAdvice);
  const names = Object.keys(withHomeErrors(home, () => readSecrets(layout))).sort();
  printList(
    names.map((name) => ({ name, holders: listSecretHolders(config, name) })),
    options.json,
    ({ name, holders }) => [name, holders.join(', ') || '(unused)'],
    'No secrets yet. Set one with `magenta secret set ANTHROPIC_API_KEY`.',
  );
}

export function removeSecret(name: string, options: { home?: string }): void {
  const { home, layout, config } = requireHostHome(options.home, embeddedAdvice);
  if (
    !Object.hasOwn(
      withHomeErrors(home, () => readSecrets(layout)),
      name,
    )
  ) {
    throw new MagentaError('not_found', 'There is no such secret. `magenta secret list` names them.');
  }
  rmSync(join(layout.secrets, name));
  const holders = listSecretHolders(config, name);
  printLine(`Removed ${name}.${holders.length > 0 ? ` The settings of ${holders.join(', ')} still name it.` : ''}`);
}
