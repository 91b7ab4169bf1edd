// `magenta person` and `magenta agent`.
import { statSync } from 'node:fs';
import { isMap } from 'yaml';
import type { z } from 'zod';
import { isValidSecretName } from '../../host/secrets.ts';
import { Agent, type Config, getKeyIdentity, MemberName, Person } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { resolveHome } from '../home.ts';
import { printLine } from '../terminal.ts';
import { appendListItem, editConfig, type MemberListName, removeListItem } from './config-edit.ts';
import { readTextFile } from './text-file.ts';
import { allocateUid } from './uids.ts';

interface PersonOptions {
  home?: string;
  key?: string[];
  trusted?: true;
  shell?: true;
  admin?: true;
  gitName?: string;
  gitEmail?: string;
  wiki?: string;
}

/** The error omits the values of `input`, since a supposed public key may be a private one. */
function parseInput<T>(schema: z.ZodType<T>, input: object): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const problems = error.issues.map(
    ({ path, message }) => `${path.filter((part) => typeof part === 'string').join('.')}: ${message}`,
  );
  throw new MagentaError('bad_request', [...new Set(problems)].join('\n'));
}

/** Returns the lines of `text` that are neither blank nor comments. */
export const parseKeyLines = (text: string): string[] =>
  text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));

function readKeys(input: string): string[] {
  const isKey = /\sAAAA|\n/.test(input);
  if (!isKey && !statSync(input, { throwIfNoEntry: false })) {
    throw new MagentaError('not_found', `There is no file ${input}. Give --key a .pub file, or its line in quotes.`);
  }
  const lines = parseKeyLines(isKey ? input : readTextFile(input));
  if (lines.length === 0) throw new MagentaError('bad_request', `${input} holds no key. Give --key a .pub file.`);
  return lines;
}

export const findKeyOwner = (people: Pick<Person, 'name' | 'keys'>[], key: string): string | undefined =>
  people.find(({ keys }) => keys.map(getKeyIdentity).includes(getKeyIdentity(key)))?.name;

function requireUnusedName(config: Config, list: MemberListName, name: string): void {
  if (!config[list].some((member) => member.name === name)) return;
  throw new MagentaError('conflict', `${name} is already among the ${list}. Choose another name.`);
}

export function addPerson(input: string, options: PersonOptions): void {
  const { trusted, shell, admin } = options;
  const author = { name: options.gitName, email: options.gitEmail };
  const account = /^\d+$/.test(options.wiki ?? '') ? Number(options.wiki) : options.wiki;
  const { name, keys, wiki } = parseInput(Person, {
    name: input,
    keys: options.key?.flatMap(readKeys),
    git: author,
    wiki: account,
  });

  const message = editConfig(resolveHome(options.home), (document, config) => {
    requireUnusedName(config, 'agents', name);
    const existingPerson = config.people.find((person) => person.name === name);
    const personPath = ['people', existingPerson ? config.people.indexOf(existingPerson) : config.people.length];
    if (!existingPerson) appendListItem(document, ['people'], { name });

    for (const key of new Map(keys.map((line) => [getKeyIdentity(line), line])).values()) {
      const owner = findKeyOwner(config.people, key);
      if (!owner) appendListItem(document, [...personPath, 'keys'], key);
      else if (owner !== name)
        throw new MagentaError('conflict', `That key is ${owner}'s. Each person needs their own.`);
    }
    for (const [permission, granted] of Object.entries({ trusted, shell, admin })) {
      if (granted) document.setIn([...personPath, permission], true);
    }
    for (const [field, value] of Object.entries(author).filter(([, value]) => value)) {
      if (!isMap(document.getIn([...personPath, 'git'])))
        document.setIn([...personPath, 'git'], document.createNode({ ...existingPerson?.git }));
      document.setIn([...personPath, 'git', field], value);
    }
    if (wiki) document.setIn([...personPath, 'wiki'], wiki);
    if (existingPerson) return `Updated ${name}.`;
    if (keys.length > 0) return `Added ${name}, who signs in with \`magenta login\`.`;
    if (wiki) return `Added ${name}, who signs in with the wiki.`;
    return `Added ${name}, who needs a key to sign in: magenta person add ${name} --key FILE`;
  });
  printLine(message);
}

/** Builds an agent's `env` from `entries` such as `ANTHROPIC_API_KEY` or `ANTHROPIC_API_KEY=RE_KEY`. */
export function buildSecretEnvironment(entries = ['ANTHROPIC_API_KEY']): Record<string, string> {
  const pairs = entries.map((entry) => {
    const [variable = '', secret = variable, ...rest] = entry.split('=');
    if (rest.length === 0 && [variable, secret].every(isValidSecretName)) return [variable, `\${${secret}}`];
    throw new MagentaError('bad_request', "--secret takes a secret's name, not its value. See `magenta secret set`.");
  });
  return Object.fromEntries(pairs);
}

export function addAgent(
  input: string,
  options: { home?: string; harness?: string; model?: string; secret?: string[] },
) {
  const home = resolveHome(options.home);
  const env = buildSecretEnvironment(options.secret);
  const { name, harness, model } = parseInput(Agent, { name: input, harness: options.harness, model: options.model });

  const uid = editConfig(home, (document, config) => {
    for (const list of ['people', 'agents'] as const) requireUnusedName(config, list, name);
    const uid = allocateUid(home, config.agents, name);
    appendListItem(document, ['agents'], { name, uid, harness, model, env });
    return uid;
  });
  printLine(`Added ${name}, with uid ${uid}. Mention it as @${name}.`);
}

export function removeMember(list: MemberListName, input: string, options: { home?: string }): void {
  const name = MemberName.safeParse(input).data ?? input;
  editConfig(resolveHome(options.home), (document, config) => {
    const names = config[list].map((member) => member.name);
    if (!names.includes(name)) {
      throw new MagentaError('not_found', `${name} is not among the ${list}, who are: ${names.join(', ') || 'none'}.`);
    }
    const admins = config.people.filter(({ admin }) => admin).map((person) => person.name);
    if (admins.join() === name) {
      throw new MagentaError(
        'conflict',
        `${name} is the only admin. Make another first: magenta person add NAME --admin`,
      );
    }
    removeListItem(document, list, names.indexOf(name));
  });
  printLine(
    `Removed ${name}. ${list === 'people' ? 'Their keys and devices no longer work.' : 'Its home and its work stay.'}`,
  );
}
