import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../protocol/config/config.ts';

const publicKey = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`;
const validYaml = `people:
  - name: ada
    keys: ["${publicKey} ada@laptop"]
    trusted: true
  - name: bob
agents:
  - name: magent
    harness: claude-code
`;

test('omitted keys get safe defaults', () => {
  expect(parseConfig(validYaml)).toMatchObject({
    people: [
      { name: 'ada', trusted: true, shell: true, admin: false },
      { name: 'bob', trusted: false, shell: false, admin: false, keys: [] },
    ],
    agents: [{ moodHooks: false }],
    limits: { postsPerMinute: 20, wakesPerHour: 30, turnsAtOnce: 8 },
  });
});

test.each([
  ['Windows line endings and a byte order mark', `\uFEFF${validYaml.replaceAll('\n', '\r\n')}`],
  ['blank lines and trailing spaces', validYaml.replaceAll('\n', '  \n\n')],
  ['old Mac line endings', `# People\n${validYaml}`.replaceAll('\n', '\r')],
  ['a quoted number', `${validYaml}limits: { postsPerMinute: "20" }`],
  [
    'capitals',
    validYaml.replace('name: ada', 'name: Ada').replace('claude-code', 'Claude-Code').replace('true', 'True'),
  ],
  ['yes for true', validYaml.replace('true', 'yes')],
  ['empty sections', `${validYaml}    env:\nlimits:\n  # postsPerMinute: 5\n`],
])('a file with %s parses to the same config', (_, text) => {
  expect(parseConfig(text)).toEqual(parseConfig(validYaml));
});

test.each([
  [validYaml.replace('trusted', 'trustd'), /:4: people\[0\]\.trustd: no such setting/],
  [validYaml.replace('true', 'maybe'), /:4: people\[0\]\.trusted: expected true or false/],
  [validYaml.replace('name: bob', 'name: Magent'), /:7: agents\[0\]\.name: "magent" is named twice/],
  [validYaml.replace('name: bob', 'name: magenta'), /:5: .*server's own notices/],
  [validYaml.replace('name: bob', `name: bob\n    keys: ["${publicKey} other"]`), /:6: .*belongs to someone else/],
  [validYaml.replace('ssh-ed25519 ', ''), /:3: .*one line of a \.pub file/],
  [validYaml.replace('AAAAAAAA', ''), /:3: .*one line of a \.pub file, whole/],
  [validYaml.replace('    trusted', '\ttrusted'), /:4: .*[Tt]ab/],
  ['# nothing\n', /no settings in it/],
])('an error is reported with its line number: %#', (text, message) => {
  expect(() => parseConfig(text)).toThrow(message);
});

const wiki = 'wiki:\n  url: https://wiki.invalid/\n  api: https://wiki.invalid/api.php\n';

test.each([
  ['public', `${validYaml}public:`],
  ['public', `${validYaml}public: ~`],
  ['public', `${validYaml}public: # false`],
  ['people[0].shell', validYaml.replace('trusted: true', 'trusted: true\n    shell:')],
  ['wiki.oauth.groups', `${validYaml}${wiki}  oauth:\n    clientId: a\n    clientSecret: b\n    groups:\n    # - band`],
  ['agents[0].social.moltbook.submolts', `${validYaml}    social: { moltbook: { apiKey: a, submolts: } }`],
  ['agents[0].memory', `${validYaml}    memory:`],
  ['agents[0].git.token', `${validYaml}    git: { token: }`],
  ['limits.wakesPerHour', `${validYaml}limits: { wakesPerHour: }`],
  ['settings.listening', `${validYaml}settings: { listening: }`],
  ['settings.mentionUsdPerDay', `${validYaml}settings: { mentionUsdPerDay: }`],
])('a blank %s is an error, because its default may be less strict', (path, text) => {
  expect(() => parseConfig(text)).toThrow(`: ${path}: has no value`);
});

test('a blank key whose default grants nothing counts as absent', () => {
  const text = `${validYaml.replace('bob', 'bob\n    admin:\n    keys:\n    wiki:')}    model:\n    moodHooks:\nurl:\nwiki:\n`;
  expect(parseConfig(text)).toEqual(parseConfig(validYaml));
  const { agents } = parseConfig(`${validYaml}    mcpServers: { docs: { command: serve, args: , env: } }`);
  expect(agents[0].mcpServers).toEqual({ docs: { command: 'serve', args: [], env: {} } });
});

test('any corruption yields a config or a bad_config error, and no other exception', async () => {
  await fc.assert(
    fc.property(
      fc.nat(validYaml.length),
      fc.nat(20),
      fc.string({ unit: fc.constantFrom(...'a1 :-\n[]{}"&*!#|') }),
      (offset, deleteCount, insertedText) => {
        let outcome = '';
        try {
          outcome = typeof parseConfig(
            validYaml.slice(0, offset) + insertedText + validYaml.slice(offset + deleteCount),
          ).public;
        } catch (error) {
          outcome = error.code;
        }
        expect(['boolean', 'bad_config']).toContain(outcome);
      },
    ),
    { numRuns: 500 },
  );
});
