import sshpk from 'sshpk';
import { LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { getErrorMessage, MagentaError } from '../errors.ts';
import { systemAuthor } from '../events.ts';
import { normalizeWikiTitle } from '../wiki/titles.ts';
import { blankValueMessage, flattenIssues, isOmittable } from './blank-values.ts';
import { chainConfigFields } from './chain.ts';
import { GitIdentity } from './git-identity.ts';
import { harnessConfigFields, requireCommand } from './harness.ts';
import { containerConfigFields, hostConfigFields } from './host.ts';
import { sandboxConfigFields } from './sandbox.ts';
import { Effort, PartialSettings } from './settings.ts';
import { SocialConfig } from './social.ts';
import { BooleanFlag, PositiveInteger } from './value-types.ts';
import { watchConfigFields } from './watch.ts';
import { WikiConfig } from './wiki.ts';

export const MemberName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z]([a-z0-9_-]{0,30}[a-z0-9])?$/, 'use up to 32 letters, digits, - and _, starting with a letter')
  .refine((name) => name !== systemAuthor, `"${systemAuthor}" is the name of the server's own notices`);

/** The type and the base64 body of an authorized_keys line, which together identify a key. */
export const getKeyIdentity = (line: string): string => line.trim().split(/\s+/, 2).join(' ');

function isPublicKey(line: string): boolean {
  // sshpk cannot parse hardware security keys, which ssh-keygen supports.
  if (/^sk-[\w.@-]+\s+AAAA[A-Za-z0-9+/]{40,}={0,2}(\s.*)?$/.test(line)) return true;
  try {
    return !line.includes('\n') && sshpk.parseKey(getKeyIdentity(line), 'ssh').type !== 'dsa';
  } catch {
    return false;
  }
}

const PublicKey = z
  .string()
  .trim()
  .refine(isPublicKey, 'expected one line of a .pub file, whole, such as "ssh-ed25519 AAAA... ada@laptop"');

export const Person = z
  .strictObject({
    name: MemberName,
    keys: z.array(PublicKey).default([]).describe('SSH public keys. A key says who is signing in.'),
    trusted: BooleanFlag.default(false).describe('May wake full tools.'),
    shell: BooleanFlag.optional().describe('May run code in the workbench. By default, as trusted.'),
    admin: BooleanFlag.default(false).describe('May moderate.'),
    git: GitIdentity.pick({ name: true, email: true })
      .optional()
      .describe('The author of their commits in the workbench.'),
    wiki: z
      .union([z.string().trim().min(1), PositiveInteger], { error: "expected a wiki account's name, or its user id" })
      .optional()
      .describe("Their wiki account's name, or its user id. Signed in with it, they talk under their own name."),
  })
  .transform((person) => ({ ...person, shell: person.shell ?? person.trusted }));
export type Person = z.infer<typeof Person>;

export const Agent = z
  .strictObject({
    name: MemberName,
    ...harnessConfigFields,
    model: z.string().optional().describe("By default, the harness's own choice."),
    effort: Effort.optional().describe('low, medium, high, xhigh or max.'),
    env: z
      .record(
        z.string().regex(/^[A-Za-z_]\w*$/),
        z.union([z.string(), z.number(), z.boolean(), z.null()]).transform((value) => String(value ?? '')),
      )
      .default({})
      // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax
      .describe("Variables for the harness. `${NAME}` is taken from the server's environment."),
    git: GitIdentity.optional().describe('Its own git identity and credential.'),
    ...containerConfigFields,
    social: SocialConfig.optional().describe('Gives it Bluesky and Moltbook, in a Mood of its own.'),
    moodHooks: BooleanFlag.default(false).describe(
      "Let full-tier turns run the hooks, settings and MCP servers that lie in a Mood's directory.",
    ),
    warmMemoryMb: z.number().int().min(0).default(1024).describe('Memory for idle sessions that are kept running.'),
  })
  .superRefine(requireCommand);
export type Agent = z.infer<typeof Agent>;

export const Config = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/, error: 'expected an address such as https://magenta.example.org' })
      .transform((url) => new URL(url).origin)
      .optional()
      .describe('The address that people use, when a proxy or a tunnel stands in front of the server.'),
    public: BooleanFlag.default(true).describe('Whether Moods can be read without signing in.'),
    keeper: z
      .strictObject({ git: GitIdentity.optional().describe('For clones, fetches and pushes that people ask for.') })
      .prefault({}),
    wiki: WikiConfig.optional(),
    previews: z
      .strictObject({
        firstPort: PositiveInteger.min(1024)
          .max(65_000)
          .default(10_000)
          .describe("Where new Moods' preview ports are counted from."),
      })
      .prefault({}),
    settings: PartialSettings.default({}).describe('Starting values for what can be changed at /moods/settings/.'),
    ...sandboxConfigFields,
    ...watchConfigFields,
    ...chainConfigFields,
    ...hostConfigFields,
    people: z.array(Person).default([]),
    agents: z.array(Agent).default([]),
    limits: z
      .strictObject({
        postsPerMinute: PositiveInteger.default(20).describe('Posts per person.'),
        wakesPerHour: PositiveInteger.default(30).describe('Mention wakes per agent.'),
        turnsAtOnce: PositiveInteger.default(8).describe('Turns that run side by side, over all Moods and agents.'),
      })
      .prefault({}),
  })
  .superRefine(
    ({ people, agents }, context) => {
      const seenValues = new Set<string>();
      const requireUnique = (value: string, path: (string | number)[], message: string) => {
        if (seenValues.has(value)) context.addIssue({ code: 'custom', path, message });
        seenValues.add(value);
      };
      for (const [listName, members] of Object.entries({ people, agents })) {
        for (const [index, { name }] of members.entries())
          requireUnique(name, [listName, index, 'name'], `"${name}" is named twice`);
      }
      for (const [index, { keys, wiki }] of people.entries()) {
        const account = typeof wiki === 'string' ? `User:${normalizeWikiTitle(wiki)}` : wiki && `Id:${wiki}`;
        if (account)
          requireUnique(account, ['people', index, 'wiki'], 'this wiki account already belongs to someone else');
        for (const key of new Set(keys.map(getKeyIdentity))) {
          requireUnique(key, ['people', index, 'keys'], 'this key already belongs to someone else');
        }
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
export type Config = z.infer<typeof Config>;

/** Returns the value at `path` of parsed YAML, in which aliases are resolved. */
const findValue = (data: unknown, path: PropertyKey[]): unknown =>
  path.reduce((parent, key) => (parent instanceof Object ? Reflect.get(parent, key) : undefined), data);

const isNumeric = (value: unknown): boolean => typeof value === 'string' && /^\d+(\.\d+)?$/.test(value);

/** Parses the `text` of magenta.yaml. Throws `bad_config` with one line for each error, and never quotes a value. */
export function parseConfig(text: string, file = 'magenta.yaml'): Config {
  const lineCounter = new LineCounter();
  const source = text.replace(/\r\n?/g, '\n');
  const document = parseDocument(source, { lineCounter, prettyErrors: false });
  const formatLocation = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;
  const createConfigError = (lines: string[]) => new MagentaError('bad_config', lines.join('\n'));

  const invalidCharacter = /[\0\uFFFD]/.exec(source);
  if (invalidCharacter)
    throw createConfigError([
      `${formatLocation(invalidCharacter.index)}: this is not UTF-8 text. Save the file as UTF-8.`,
    ]);
  const [syntaxError] = document.errors;
  if (syntaxError) throw createConfigError([`${formatLocation(syntaxError.pos[0])}: ${syntaxError.message}`]);
  // An editor that saves in place truncates the file first. Accepting an empty file would sign everyone out.
  if (!document.contents) throw createConfigError([`${file}:1: the file has no settings in it.`]);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    throw createConfigError([`${file}: ${getErrorMessage(error)}`]);
  }
  let parsed = Config.safeParse(data);
  const issues = parsed.error?.issues ?? [];
  for (const issue of flattenIssues(issues)) {
    const [parent, key] = [findValue(data, issue.path.slice(0, -1)), issue.path.at(-1)];
    if (!(parent instanceof Object) || key === undefined) continue;
    const value = Reflect.get(parent, key);
    if (value === null && isOmittable(issue)) Reflect.deleteProperty(parent, key);
    // Coerces a quoted number where the schema accepts only a number.
    else if (issue.code === 'invalid_type' && issue.expected === 'number' && isNumeric(value) && issues.includes(issue))
      Reflect.set(parent, key, Number(value));
  }
  if (!parsed.success) parsed = Config.safeParse(data);
  if (parsed.success) return parsed.data;

  const findOffset = (path: PropertyKey[]): number => {
    const node = document.getIn(path, true) as { range?: [number] } | undefined;
    return node?.range?.[0] ?? (path.length > 0 ? findOffset(path.slice(0, -1)) : 0);
  };
  throw createConfigError(
    parsed.error.issues.map((issue) => {
      const isUnknownKey = issue.code === 'unrecognized_keys';
      const path = isUnknownKey ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      const problem = findValue(data, path) === null ? blankValueMessage : issue.message;
      const message = isUnknownKey ? 'no such setting. Check its spelling, case and indentation' : problem;
      return `${formatLocation(findOffset(path))}: ${z.core.toDotPath(path) || 'the file'}: ${message}`;
    }),
  );
}
