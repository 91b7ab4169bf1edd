// These tests use the npm registry, as a user's install does.
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { createClient } from '../protocol/client/client.ts';
import { createConversation } from './support/conversation.ts';
import { sendRequest } from './support/http.ts';
import { spawnServer } from './support/magenta.ts';
import { createStepScript, startModel } from './support/model.ts';
import { createTestRequiring } from './support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from './support/temp-files.ts';

const test = createTestRequiring('npm', 'git');

async function packTarball(root) {
  const { stdout } = await execa('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', root]);
  return join(root, stdout.split('\n').at(-1));
}

test.each([
  ['a packed tarball', packTarball],
  ['a local git URL', () => `git+file://${resolve('.')}`],
])('installed from %s, it runs a full turn outside the checkout', { timeout: 400_000 }, async (_, getPackageSpec) => {
  const root = createTempDirectory();
  writeFiles(root, { 'package.json': '{}' });
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await getPackageSpec(root)], {
    cwd: root,
  });
  const model = await startModel(
    createStepScript({ tool: 'Bash', input: { command: 'echo hello > README.md' } }, 'Added.'),
  );
  onTestFinished(() => model.close());
  const env = { ...createBareEnvironment(root), ...model.env };
  const magenta = join(root, 'node_modules/.bin/magenta');

  const server = await spawnServer(magenta, ['up', '--port', '0'], env, { cwd: root });
  const { stdout: token } = await execa(magenta, ['login', '--token'], { env, extendEnv: false });
  const client = createClient(server.url, token);
  const mood = createConversation(() => client, await client.createMood('Kitchen'));

  expect((await mood.ask('@magent add a README to this directory')).reply).toBe('Added.');
  expect(readFileSync(join(env.HOME, '.magenta/moods/kitchen/README.md'), 'utf8')).toBe('hello\n');
  const script = /src="([^"]+)"/.exec((await sendRequest(server.url, 'GET', '/moods/kitchen/')).content)[1];
  expect((await sendRequest(server.url, 'GET', script)).status).toBe(200);
  // The launcher uses exec, so the server receives the signal and removes server.json.
  expect(await server.stop()).toEqual([0, null]);
  expect(existsSync(join(env.HOME, '.magenta/server.json'))).toBe(false);
});
