import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../protocol/config/config.ts';
import { runCommand, startMagenta } from '../support/magenta.ts';
import { createSshKey, signInWith } from '../support/people.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

const commentedConfig = `# The whole team.

host: { domain: hunter.test } # since May

people:
  # Founder.
  - name: ada # asleep before noon
    admin: true
  # - name: gone

agents:
  # None yet.

# public: false
`;

function createHome(text = commentedConfig) {
  const root = createTempDirectory();
  const file = join(root, 'magenta.yaml');
  fs.writeFileSync(file, text, { mode: 0o640 });
  const run = (args, options) => runCommand(args, { ...createBareEnvironment(root), MAGENTA_HOME: root }, options);
  const readConfigText = () => fs.readFileSync(file, 'utf8');
  return {
    root,
    file,
    readConfigText,
    readConfig: () => parseConfig(readConfigText()),
    expectSuccess: async (args, input) => (await run(args, { input, reject: true })).stdout,
    /** Resolves with the error of a command that must fail, and leave the file as it was. */
    async expectFailure(args, input) {
      const before = readConfigText();
      const { exitCode, stderr } = await run(args, { input });
      expect([exitCode, readConfigText()]).toEqual([1, before]);
      return stderr;
    },
  };
}

test.each(['\n', '\r\n'])(
  'adding and removing keep every comment, the mode and the line ending %j',
  async (lineEnding) => {
    const home = createHome(commentedConfig.replaceAll('\n', lineEnding));
    const key = await createSshKey(home.root, 'grace');
    await home.expectSuccess(['person', 'add', 'Grace', '--key', `${key.file}.pub`, '--git-name', 'Grace: #1']);
    await home.expectSuccess(['person', 'add', 'grace', '--trusted', '--key', key.line]);
    await home.expectSuccess(['agent', 'add', 'teal', '--model', 'sonnet', '--secret', 'ANTHROPIC_API_KEY=TEAL_KEY']);
    expect(home.readConfig()).toMatchObject({
      people: [{ name: 'ada' }, { name: 'grace', keys: [key.line], shell: true, git: { name: 'Grace: #1' } }],
      agents: [{ name: 'teal', uid: 2001, model: 'sonnet', env: { ANTHROPIC_API_KEY: `\${TEAL_KEY}` } }],
    });

    await home.expectSuccess(['person', 'remove', 'grace']);
    await home.expectSuccess(['agent', 'remove', 'teal']);
    expect(home.readConfig()).toEqual(parseConfig(commentedConfig));
    expect(home.readConfigText().match(/#.*/g)).toEqual(commentedConfig.match(/#.*/g));
    expect(new Set(home.readConfigText().match(/\r?\n/g))).toEqual(new Set([lineEnding]));
    expect(fs.statSync(home.file).mode & 0o777).toBe(0o640);
  },
);

test('a running embedded server admits an added person, and rejects a removed one', async () => {
  const magenta = await startMagenta({ config: null });
  const key = await createSshKey(magenta.root, 'lin');
  const signIn = () => signInWith(magenta.url, key, 'token').catch(({ code }) => code);
  await magenta.run(['person', 'add', 'lin', '--key', `${key.file}.pub`], { reject: true });
  await expect.poll(signIn).toMatchObject({ name: 'lin' });
  await magenta.run(['agent', 'add', 'teal'], { reject: true });
  await expect.poll(async () => (await magenta.owner.health()).workers).toContainEqual({ name: 'teal', online: true });
  await magenta.run(['person', 'remove', 'lin'], { reject: true });
  await expect.poll(signIn).toBe('unknown_key');
  expect((await magenta.run(['secret', 'list'])).stderr).toContain('export the variable');
});

test('invalid input is explained, and leaves the config unchanged', async () => {
  const home = createHome();
  const key = await createSshKey(home.root, 'ada');
  await home.expectSuccess(['person', 'add', 'ada', '--key', key.line]);
  const privateKeyError = await home.expectFailure(['person', 'add', 'bob', '--key', key.file]);
  expect(privateKeyError).toContain('expected one line of a .pub file');
  expect(privateKeyError).not.toContain(fs.readFileSync(key.file, 'utf8').split('\n')[1]);
  expect(await home.expectFailure(['person', 'add', 'bob', '--key', key.line])).toContain("That key is ada's");
  expect(await home.expectFailure(['agent', 'add', 'ADA'])).toContain('already among the people');
  expect(await home.expectFailure(['agent', 'add', '../up'])).toContain('starting with a letter');
  expect(await home.expectFailure(['person', 'remove', 'ada'])).toContain('the only admin');
  expect(await home.expectFailure(['agent', 'remove', 'ada'])).toContain('not among the agents');
  fs.appendFileSync(home.file, 'peeple: []\n');
  expect(await home.expectFailure(['person', 'add', 'bob'])).toMatch(/magenta.yaml:\d+: peeple: no such setting/);
  fs.writeFileSync(`${home.file}.next`, '');
  expect(await home.expectFailure(['person', 'add', 'bob'])).toContain('Another command is changing');
});

test('a secret is private, is never printed, and has its CRLF line endings normalized', async () => {
  const home = createHome();
  await home.expectSuccess(['agent', 'add', 'teal']);
  expect(await home.expectSuccess(['secret', 'set', 'ANTHROPIC_API_KEY'], 'first\n')).toBe(
    'Set ANTHROPIC_API_KEY. It goes to teal.',
  );
  expect(await home.expectSuccess(['secret', 'set', 'DEPLOY'], '\uFEFFline 1\r\nline 2\r\n')).toContain(
    'Nobody gets it',
  );
  expect(await home.expectFailure(['secret', 'set', 'DEPLOY'], ' \n')).toContain('No value');
  expect(await home.expectFailure(['secret', 'set', 'DEPLOY'], 'x'.repeat(70_000))).toContain('at most 64 KB');
  expect(await home.expectFailure(['secret', 'set', '../magenta.yaml'], 'x')).toContain("A secret's name");
  expect(await home.expectFailure(['secret', 'remove', '../magenta.yaml'])).toContain('no such secret');

  const secrets = join(home.root, 'secrets');
  expect(fs.readFileSync(join(secrets, 'DEPLOY'), 'utf8')).toBe('line 1\nline 2');
  expect([secrets, join(secrets, 'DEPLOY')].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  await home.expectSuccess(['secret', 'remove', 'DEPLOY']);
  expect(JSON.parse(await home.expectSuccess(['secret', 'list', '--json']))).toEqual([
    { name: 'ANTHROPIC_API_KEY', holders: ['teal'] },
  ]);
});

test('an inventory of users adds people with a shell, and names skipped fields without their values', async () => {
  const home = createHome();
  const command = ['import-inventory', 'test/fixtures/inventory-of-users.yml'];
  expect(await home.expectSuccess([...command, '--dry-run'])).toContain('Would add the person lin');
  expect(home.readConfigText()).toBe(commentedConfig);

  const output = await home.expectSuccess(command);
  expect(home.readConfig().people.slice(1)).toMatchObject([
    {
      name: 'lin',
      shell: true,
      trusted: false,
      admin: false,
      git: { name: "Lín O'Hara: the 2nd", email: 'lin@example.net' },
    },
    { name: 'moss', shell: true, keys: [expect.stringMatching(/^ecdsa.* moss on the train$/)] },
  ]);
  for (const name of ['ssh_port, github_token of lin', 'noor: has no usable SSH key', 'database_password']) {
    expect(output).toContain(name);
  }
  expect(output + home.readConfigText()).not.toMatch(/plain-text-password|vault_lin/);

  const importedText = home.readConfigText();
  expect(await home.expectSuccess(command)).toContain('lin: is in magenta.yaml already');
  expect(home.readConfigText()).toBe(importedText);
});

test('an inventory of people also adds agents, and grants nothing to an existing person', async () => {
  const home = createHome();
  await home.expectSuccess(['person', 'add', 'moss']);
  const output = await home.expectSuccess(['import-inventory', 'test/fixtures/inventory-of-people.yml']);
  const { people, agents } = home.readConfig();
  expect(people.slice(1)).toMatchObject([
    { name: 'moss', shell: false, keys: [] },
    { name: 'lin', shell: true, wiki: 'Lin Orchard' },
  ]);
  expect(agents).toMatchObject([
    { name: 'teal', uid: 2007, model: 'sonnet', memory: '6g', cpus: 2.5 },
    { name: 'rust', uid: 2001, harness: 'claude-code' },
  ]);
  expect(agents[1].model).toBeUndefined();
  expect(output).toMatch(/the container workbench.*harness of rust.*model of rust/s);
});

test('an inventory may use anchors, vault values, host variables and CRLF', async () => {
  const home = createHome();
  const [firstKey, secondKey] = await Promise.all(['one', 'two'].map((name) => createSshKey(home.root, name)));
  const inventory = `\uFEFF---
base: &base { email: team@example.net }
orchard:
  hosts:
    tree:
      users:
        - <<: *base
          name: no
          full_name: !vault |
            $ANSIBLE_VAULT;1.1;AES256
            6162
          ssh_pubkey: |
            ${firstKey.line}

            ${secondKey.line}
        - { name: twin, ssh_pubkey: "${firstKey.line}" }
        - just a word
        -
`;
  writeFiles(home.root, {
    'hosts.yml': inventory.replaceAll('\n', '\r\n'),
    'hosts.ini': '[all]\ntree',
    'other.yml': 'a: 1',
  });
  const output = await home.expectSuccess(['import-inventory', join(home.root, 'hosts.yml')]);
  expect(home.readConfig().people.slice(1)).toEqual([
    expect.objectContaining({ name: 'no', keys: [firstKey.line, secondKey.line], git: { email: 'team@example.net' } }),
  ]);
  expect(output).toMatch(/entry 3 of users.*entry 4 of users.*full_name of no.*twin: has a key of no/s);
  expect(await home.expectFailure(['import-inventory', join(home.root, 'hosts.ini')])).toContain('hosts.ini:2');
  expect(await home.expectFailure(['import-inventory', join(home.root, 'other.yml')])).toContain(
    'no list named people or users',
  );
});
