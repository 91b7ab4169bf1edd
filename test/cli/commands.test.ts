import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../protocol/client/client.ts';
import { parseConfig } from '../../protocol/config/config.ts';
import { runCommand, startMagenta } from '../support/magenta.ts';
import { createSshKey } from '../support/people.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

const parseLoginCode = (text) => /\/login#(\S+)/.exec(text)[1];

test('the first run makes the current user the trusted admin, with no SSH key', async () => {
  const magenta = await startMagenta({ config: null });
  const { people } = parseConfig(readFileSync(join(magenta.home, 'magenta.yaml'), 'utf8'));
  expect(people).toMatchObject([{ keys: [], trusted: true, admin: true }]);
  expect(statSync(magenta.home).mode & 0o777).toBe(0o700);

  const { stdout } = await magenta.run(['login']);
  expect(stdout).toMatch(/[▀▄█]{5}/);
  for (const output of [magenta.server.link, stdout]) {
    expect(await createClient(magenta.url).confirmLink(parseLoginCode(output))).toEqual({ name: people[0].name });
  }
});

test('the first run lists the keys in ~/.ssh', async () => {
  const key = await createSshKey(createTempDirectory(), 'me');
  const HOME = createTempDirectory();
  writeFiles(HOME, {
    '.ssh/id_ed25519': readFileSync(key.file),
    '.ssh/id_ed25519.pub': `${key.line}\r\n`,
    '.ssh/config': '',
  });
  const magenta = await startMagenta({ config: null, env: { HOME } });
  expect(parseConfig(readFileSync(join(magenta.home, 'magenta.yaml'), 'utf8')).people[0].keys).toEqual([key.line]);
});

test('from another machine, a key file or ssh-agent signs in, and the CLI stores the token', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const root = createTempDirectory();
  const env = { ...createBareEnvironment(root), MAGENTA_SERVER: magenta.url };
  expect(await runCommand(['say', mood.slug, 'hi'], env)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('no SSH key'),
  });

  const { stdout: token } = await runCommand(['login', '--key', `${magenta.keys.grace.file}.pub`, '--token'], env);
  await runCommand(['say', mood.slug, 'by token'], { ...env, MAGENTA_TOKEN: token });

  env.SSH_AUTH_SOCK = join(root, 'agent');
  const agent = execa('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { reject: false });
  onTestFinished(() => void agent.kill());
  await expect.poll(() => existsSync(env.SSH_AUTH_SOCK)).toBe(true);
  await execa('ssh-add', [(await createSshKey(root, 'unknown')).file, magenta.keys.bob.file], { env });
  rmSync(magenta.keys.bob.file);
  await runCommand(['say', mood.slug, 'by', 'agent'], env);
  await runCommand(['say', mood.slug], { ...env, MAGENTA_SERVER: '' }, { input: 'from\nstdin\n' });

  expect((await mood.events('message')).map(({ author, text }) => `${author}: ${text}`)).toEqual([
    'grace: by token',
    'bob: by agent',
    'bob: from\nstdin',
  ]);
  const devices = JSON.parse((await runCommand(['device', 'list', '--json'], env)).stdout);
  expect(devices).toHaveLength(1);
  expect((await runCommand(['device', 'remove', devices[0].id], env)).stdout).toBe('Signed out.');
});

test('the CLI creates, lists, posts in, tails and searches Moods', async () => {
  const magenta = await startMagenta({ script: () => 'Hello back.' });
  const readStdout = async (...args) => (await magenta.run(args)).stdout;
  expect(await readStdout('mood', 'list')).toContain('no Mood yet');
  expect(await readStdout('mood', 'create', 'Fiddle', 'Tunes')).toContain(join(magenta.home, 'moods/fiddle-tunes'));
  await readStdout('say', 'fiddle-tunes', 'a \x1b]0;title\x07\x1b[2Jtrick\rhere');

  const tail = magenta.run(['tail', 'fiddle-tunes']);
  onTestFinished(() => void tail.kill());
  let tailOutput = '';
  tail.stdout.on('data', (text) => {
    tailOutput += text;
  });
  await expect.poll(() => tailOutput).toContain('ada: a trick\n    here');
  await readStdout('say', 'fiddle-tunes', '@magent hello');
  await expect.poll(() => tailOutput).toMatch(/ada: @magent hello\n.*magent is working\n.*magent: Hello back\./);
  await magenta.stop();
  await magenta.start();
  await readStdout('say', 'fiddle-tunes', 'after the restart');
  await expect.poll(() => tailOutput).toMatch(/Hello back\.\n.*after the restart\n$/);

  expect(await readStdout('search', 'hello', '--author', 'magent')).toMatch(/^fiddle-tunes .* magent: Hello back\.$/);
  expect(JSON.parse(await readStdout('tail', 'fiddle-tunes', '-n', '1', '--no-follow', '--json')).text).toBe(
    'after the restart',
  );
  expect(await readStdout('stop', 'fiddle-tunes')).toContain('No turn');
  await readStdout('mood', 'archive', 'fiddle-tunes');
  expect(JSON.parse(await readStdout('mood', 'list', '--json'))).toEqual([]);
  expect(await readStdout('mood', 'list', '--all')).toBe('fiddle-tunes  Fiddle Tunes  archived');
});

test('invalid input gets a one-line error and exit code 1', async () => {
  const magenta = await startMagenta();
  const otherHome = join(magenta.root, 'elsewhere');
  const expectFailure = async (args, message) =>
    expect(await magenta.run(args)).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringMatching(message) });
  await expectFailure(['say', 'nowhere', 'hi'], /^magenta: There is no Mood "nowhere".*$/);
  await expectFailure(['mod', 'list'], /Did you mean mood/);
  await expectFailure(['up', '--port', 'x'], /whole number/);
  await expectFailure(['up', '--port', '0'], new RegExp(`already running .* at ${magenta.url}`));
  await expectFailure(['up', '--home', otherHome, '--port', new URL(magenta.url).port], /Port \d+ is taken/);
  writeFileSync(join(otherHome, 'magenta.yaml'), 'people:\n  - nam: ada\n');
  await expectFailure(['up', '--home', otherHome], /magenta\.yaml:2: /);
  await magenta.stop();
  await expectFailure(['mood', 'list', '--server', magenta.url], /^magenta: No Magenta answers at/);
});

test('the config is reloaded when it changes, and an invalid edit keeps the last valid one active', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  await magenta.reconfigure({ agents: [{ name: 're' }] });
  writeFileSync(join(magenta.home, 'magenta.yaml'), 'agents:\n  - name: blu\n    harnes: pi\n');
  await expect.poll(() => magenta.server.output).toMatch(/magenta\.yaml:3: agents\[0\]\.harnes.*\nThe last good/);

  expect((await mood.ask('@re hello')).reply).toBe('Done.');
  expect((await mood.say('@magent @blu hello')).mentions).toEqual([]);
});

test('doctor reports each failed check with its remedy', async () => {
  const magenta = await startMagenta();
  const runDoctor = async (env) => {
    const { stdout, exitCode } = await runCommand(['doctor', '--json'], { ...magenta.env, ...env });
    const problems = JSON.parse(stdout).filter(({ status }) => status !== 'ok');
    return [exitCode, ...problems.map(({ check, detail }) => `${check}: ${detail}`)];
  };
  expect(await runDoctor()).toEqual([0]);
  expect(await runDoctor({ ANTHROPIC_API_KEY: '' })).toEqual([
    0,
    expect.stringMatching(/^agent magent: .*ANTHROPIC_API_KEY/),
  ]);
  await magenta.stop();
  writeFileSync(join(magenta.home, 'magenta.yaml'), 'public: 3');
  expect(await runDoctor()).toEqual([
    1,
    expect.stringMatching(/^config: .*:1: public/),
    expect.stringMatching(/^server: Not running/),
  ]);
});
