// Parses people and agents from an Ansible inventory. In the older format, each entry of `users` is a person. In the
// newer one, `people` lists them, and `users` are containers, some with `agents`.

import { LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { Agent, MemberName, Person } from '../../protocol/config/config.ts';
import { GitIdentity } from '../../protocol/config/git-identity.ts';
import { defaultHarness } from '../../protocol/config/harness.ts';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { parseKeyLines } from './members.ts';

type Fields = Record<string, unknown>;

export interface Inventory {
  people: { name: string; keys: string[]; git?: { name?: string; email?: string }; wiki?: string }[];
  agents: { name: string; uid?: number; harness: Agent['harness']; model?: string; memory?: string; cpus?: number }[];
  /** Each message names a skipped field and the reason. None includes a value, which could be a secret. */
  skipped: string[];
}

const isMapping = (value: unknown): value is Fields => typeof value === 'object' && !!value && !Array.isArray(value);
const isBlank = (value: unknown): boolean => !value || (typeof value === 'string' && /^(\s*|~|null)$/i.test(value));
const isTemplate = (value: unknown): boolean => /\{\{|\{%|\$ANSIBLE_VAULT/.test(JSON.stringify(value));

const Text = z.string().trim();
const NumericText = Text.transform(Number);
const Harness = Text.pipe(Agent.shape.harness.unwrap()).refine(
  (harness) => Agent.safeParse({ name: 'any', harness }).success,
  'it needs a command',
);
const Keys = z
  .union([Text, z.array(Text)])
  .transform((input) => [input].flat().flatMap(parseKeyLines))
  .pipe(Person.in.shape.keys.unwrap().min(1));

function parseYaml(text: string, file: string): unknown {
  if (text.startsWith('$ANSIBLE_VAULT')) {
    throw new MagentaError('bad_request', `${file} is encrypted. Import what \`ansible-vault view\` prints.`);
  }
  const lineCounter = new LineCounter();
  // Every scalar is read as text, so that a person may be named "no" or "007".
  const document = parseDocument(text, { schema: 'failsafe', merge: true, lineCounter, prettyErrors: false });
  const [error] = document.errors;
  if (error)
    throw new MagentaError('bad_request', `${file}:${lineCounter.linePos(error.pos[0]).line}: ${error.message}`);
  try {
    return JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    throw new MagentaError('bad_request', `${file}: ${getErrorMessage(error)}`);
  }
}

/** Returns the mappings that have a `people` or `users` list: a group's variables, a host's, or a group_vars file. */
function findVariableSets(value: unknown): Fields[] {
  if (!isMapping(value)) return [];
  if (Array.isArray(value.people) || Array.isArray(value.users)) return [value];
  return Object.values(value).flatMap(findVariableSets);
}

/** Reads the `fields` of one entry, and appends the invalid and the unread ones to `skipped`. */
function createFieldReader(fields: Fields, label: string, skipped: string[]) {
  const unreadKeys = new Set(Object.keys(fields).filter((key) => key !== 'name' && !isBlank(fields[key])));
  return {
    readField<T>(key: string, schema: z.ZodType<T>): T | undefined {
      if (!unreadKeys.delete(key)) return undefined;
      const { data, error } = schema.safeParse(fields[key]);
      const reason = isTemplate(fields[key]) ? 'it is a template or in a vault' : error?.issues[0]?.message;
      if (reason) skipped.push(`${key} of ${label}: ${reason}`);
      return reason ? undefined : data;
    },
    /** Returns the entries of the list `key` that have a valid name. */
    readEntries(key: string): [string, Fields][] {
      if (!unreadKeys.delete(key)) return [];
      const list = fields[key];
      if (!Array.isArray(list)) skipped.push(`${key} of ${label}: expected a list`);
      return (Array.isArray(list) ? list : []).flatMap((entry, index): [string, Fields][] => {
        const { data, error } = MemberName.safeParse(entry?.name ?? '');
        if (error) skipped.push(`entry ${index + 1} of ${key} in ${label}: for its name, ${error.issues[0]?.message}`);
        return data ? [[data, entry]] : [];
      });
    },
    reportUnreadFields(): void {
      if (unreadKeys.size > 0) skipped.push(`${[...unreadKeys].join(', ')} of ${label}: not imported`);
    },
  };
}

function readPerson(name: string, fields: Fields, { people, skipped }: Inventory): void {
  const { readField, reportUnreadFields } = createFieldReader(fields, name, skipped);
  const keys = readField('ssh_pubkey', Keys);
  if (!keys) {
    skipped.push(`${name}: has no usable SSH key. Add them with \`magenta person add ${name} --shell --key FILE\``);
    return;
  }
  const git = {
    name: readField('full_name', GitIdentity.shape.name),
    email: readField('email', GitIdentity.shape.email),
  };
  people.push({ name, keys, git: git.name || git.email ? git : undefined, wiki: readField('pickipedia', Text) });
  reportUnreadFields();
}

function readContainer(label: string, fields: Fields, { agents, skipped }: Inventory): void {
  const container = createFieldReader(fields, `the container ${label}`, skipped);
  const agentEntries = container.readEntries('agents');
  if (agentEntries.length === 0) {
    skipped.push(
      `the container ${label}: it has no agent, and people share the workbench. \`magenta adopt\` copies its work`,
    );
    return;
  }
  container.readField('kind', Text);
  const memory = container.readField('memory_limit', Agent.shape.memory);
  const cpus = container.readField('cpus', NumericText.pipe(Agent.shape.cpus.unwrap()));
  for (const [name, agentFields] of agentEntries) {
    const { readField, reportUnreadFields } = createFieldReader(agentFields, name, skipped);
    const primaryHarness = isBlank(agentFields.harness) ? defaultHarness : readField('harness', Harness);
    const harness = primaryHarness ?? readField('also_harness', Harness);
    if (!harness) {
      skipped.push(`${name}: has no harness that Magenta runs. Add it with \`magenta agent add ${name}\``);
      continue;
    }
    // Model names are specific to a harness, so `model` applies only to the primary one.
    const model = primaryHarness && readField('model', Text);
    agents.push({
      name,
      uid: readField('uid', NumericText.pipe(Agent.shape.uid.unwrap())),
      harness,
      model,
      memory,
      cpus,
    });
    reportUnreadFields();
  }
  container.reportUnreadFields();
}

export function readInventory(text: string, file: string): Inventory {
  const variableSets = findVariableSets(parseYaml(text, file));
  if (variableSets.length === 0) {
    throw new MagentaError(
      'bad_request',
      `${file} has no list named people or users. Give the YAML file that has one.`,
    );
  }
  const inventory: Inventory = { people: [], agents: [], skipped: [] };
  const hasPeopleList = variableSets.some(({ people }) => Array.isArray(people));
  for (const variables of variableSets) {
    const { readEntries, reportUnreadFields } = createFieldReader(variables, 'the inventory', inventory.skipped);
    for (const [name, fields] of readEntries('people')) readPerson(name, fields, inventory);
    for (const [name, fields] of readEntries('users')) {
      const isContainer = hasPeopleList || fields.agents || fields.kind === 'agent';
      (isContainer ? readContainer : readPerson)(name, fields, inventory);
    }
    reportUnreadFields();
  }
  return inventory;
}
