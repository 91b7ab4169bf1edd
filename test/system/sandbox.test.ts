// The sandbox of `magenta up`, with the real Claude Code, git, npm and bubblewrap.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { callBash } from '../runner/harness/setups.ts';
import { createRemote, runGit } from '../support/git.ts';
import { mainFile, startMagenta } from '../support/magenta.ts';
import { createStepScript } from '../support/model.ts';
import { findProgram } from '../support/programs.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

/** Runs the tool calls in one full turn, and returns the turn and the results as the model received them. */
async function runCalls(magenta, mood, ...calls) {
  magenta.model.script = createStepScript(...calls, 'Done.');
  const turn = await mood.ask('@magent go');
  return { turn, results: magenta.model.requests.at(-1).results };
}

function writeScript(file, body) {
  writeFiles(dirname(file), { [file.split('/').at(-1)]: `#!/bin/sh\n${body}\n` });
  chmodSync(file, 0o755);
}

async function listenOn(path) {
  const server = createServer((socket) => socket.end('reached'));
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
}

const connectTo = (path) =>
  callBash(
    `node -e 'net.connect(${JSON.stringify(path)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`,
  );

test("a full turn cannot reach the owner's files, the server's keys or other processes", async () => {
  const sockets = createTempDirectory();
  const agentSocket = join(sockets, 'agent.sock');
  await listenOn(agentSocket);
  const magenta = await startMagenta({ env: { SSH_AUTH_SOCK: agentSocket } });
  const { HOME } = magenta.env;
  writeFiles(HOME, { 'Documents/diary.txt': 'private-diary', '.bashrc': 'original' });
  const mood = await magenta.createMood();
  symlinkSync(join(HOME, 'Documents/diary.txt'), join(mood.directory, 'CLAUDE.md'));

  const { turn, results } = await runCalls(
    magenta,
    mood,
    callBash(`cat ${HOME}/Documents/diary.txt`),
    { tool: 'Read', input: { file_path: join(magenta.home, 'control.key') } },
    callBash(`echo planted >> ${HOME}/.bashrc`),
    callBash(`cat ${magenta.home}/server.json ${magenta.home}/record.db ${magenta.home}/magenta.yaml`),
    callBash(`cat /proc/${magenta.server.child.pid}/environ`),
    connectTo(agentSocket),
    callBash('echo "agent=$SSH_AUTH_SOCK"; echo kept > ~/note && echo made > made.txt'),
  );

  expect(results.map(({ error }) => error)).toEqual([true, true, true, true, true, false, false]);
  expect(results.slice(5).map(({ text }) => text)).toEqual(['ENOENT', 'agent=']);
  expect(JSON.stringify(magenta.model.requests)).not.toContain('private-diary');
  expect(readFileSync(join(HOME, '.bashrc'), 'utf8')).toBe('original');
  expect(readFileSync(join(mood.directory, 'made.txt'), 'utf8')).toBe('made\n');
  expect(readFileSync(join(magenta.agentHome, 'note'), 'utf8')).toBe('kept\n');
  expect(
    turn
      .filterByKind('notice')
      .map(({ text }) => text)
      .slice(0, 3),
  ).toEqual([
    expect.stringMatching(/denies \S+diary\.txt\..*`sandbox\.read`/),
    expect.stringMatching(/denies \S+control\.key, which is private to the server\.$/),
    expect.stringMatching(/denies \S+\.bashrc\..*`sandbox\.write`/),
  ]);
});

const hasLandlockScopes = process.platform === 'linux' && release().localeCompare('6.12', 'en', { numeric: true }) >= 0;

test.runIf(hasLandlockScopes)("a full turn cannot connect to another process's abstract socket", async () => {
  const name = `\0magenta-test-${randomUUID()}`;
  await listenOn(name);
  const magenta = await startMagenta();
  const { results } = await runCalls(magenta, await magenta.createMood(), connectTo(name));
  expect(results[0].text).toBe('EPERM');
});

test('`sandbox.read` and `sandbox.write` add paths, but never the home of the server', async () => {
  const magenta = await startMagenta();
  const { HOME } = magenta.env;
  writeFiles(HOME, { 'data/input.txt': 'input', 'output/.keep': '' });
  await magenta.reconfigure({ sandbox: { read: [magenta.root, '~/data', process.cwd()], write: ['~/output'] } });
  const mood = await magenta.createMood();

  const { results } = await runCalls(
    magenta,
    mood,
    callBash(`cp ${HOME}/data/input.txt ${HOME}/output/copy.txt`),
    callBash(`touch ${HOME}/data/new.txt`),
    callBash(`cat ${magenta.home}/control.key`),
    callBash(`node ${mainFile} say --home ${magenta.home} --server ${magenta.url} kitchen 'as the admin'`),
  );

  expect(results.map(({ error }) => error)).toEqual([false, true, true, true]);
  expect(results[3].text).toMatch(/magenta: .*key/i);
  expect(readFileSync(join(HOME, 'output/copy.txt'), 'utf8')).toBe('input');
  expect(await mood.listTexts('message')).not.toContain('as the admin');
});

test("with nvm's Node on PATH, a turn runs npm ci, commits and pushes", async () => {
  const nvm = join(createTempDirectory(), '.nvm/versions/node/v26');
  writeFiles(nvm, { 'include/node/node.h': '', 'lib/node_modules/greet/name.txt': 'from nvm' });
  writeScript(join(nvm, 'lib/node_modules/greet/cli.sh'), 'cat "$(dirname "$(readlink -f "$0")")/name.txt"');
  mkdirSync(join(nvm, 'bin'));
  symlinkSync('../lib/node_modules/greet/cli.sh', join(nvm, 'bin/greet'));
  symlinkSync(process.execPath, join(nvm, 'bin/node'));
  const magenta = await startMagenta({ env: { PATH: `${nvm}/bin:${dirname(findProgram('npm'))}:/usr/bin:/bin` } });
  const dependencies = { local: 'file:local' };
  const packages = {
    '': { dependencies },
    local: { version: '1.0.0' },
    'node_modules/local': { resolved: 'local', link: true },
  };
  const remote = await createRemote(magenta.env.HOME, 'app', {
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({ dependencies }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
    'local/package.json': JSON.stringify({ name: 'local', version: '1.0.0' }),
  });
  const mood = await magenta.createMood();
  await magenta.owner.addRepo(mood.slug, { url: remote.bare });
  const thread = await mood.openThread('Fix');
  const { path } = await magenta.owner.worktree(thread.slug);

  const { results } = await runCalls(
    magenta,
    thread,
    callBash(`cd ${path} && npm ci --offline && greet > greeting.txt && git add . && git commit -qm Greet`),
    { tool: 'mcp__magenta__push_branch', input: {} },
  );

  expect(results).toMatchObject([{ error: false }, { error: false }]);
  expect(existsSync(join(path, 'node_modules/local/package.json'))).toBe(true);
  expect(await runGit(remote.bare, 'show', 'thread/kitchen--fix:greeting.txt')).toBe('from nvm');
});

test('set-up commands and previews are sandboxed, and a denied path names the setting', async () => {
  const magenta = await startMagenta({ config: { previews: { firstPort: 24_500 } } });
  const { HOME } = magenta.env;
  writeFiles(HOME, { 'diary.txt': 'private-diary' });
  const remote = await createRemote(magenta.root, 'app', { '.magenta.yaml': `setup: touch ${HOME}/planted` });
  const mood = await magenta.createMood();
  await magenta.owner.addRepo(mood.slug, { url: remote.bare });

  const { setup } = await magenta.owner.worktree((await mood.openThread('Fix')).slug);
  await magenta.owner.startPreview(mood.slug, { command: `cat ${HOME}/diary.txt` });
  await mood.waitForEvents('preview_ended');

  expect(setup).toMatchObject({
    outcome: 'failed',
    output: expect.stringMatching(/denies \S+planted\..*`sandbox\.write`/),
  });
  expect((await magenta.run(['preview', 'logs', '0'], { cwd: mood.directory })).stdout).toMatch(
    /No such file.*`sandbox\.read`/s,
  );
  expect(existsSync(join(HOME, 'planted'))).toBe(false);
});

test.runIf(process.platform === 'linux')(
  'where no sandbox can start, looks work, and full turns are held until it can',
  async () => {
    const programs = createTempDirectory();
    const blocker = join(programs, 'blocker');
    writeFiles(programs, { blocker: '' });
    const refusal = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
    writeScript(
      join(programs, 'bwrap'),
      `if [ -e ${blocker} ]; then ${refusal}; fi; exec ${findProgram('bwrap')} "$@"`,
    );
    const magenta = await startMagenta({ env: { PATH: `${programs}:${dirname(process.execPath)}:/usr/bin:/bin` } });
    const mood = await magenta.createMood();
    const readProblems = async () => (await magenta.owner.send('GET', '/api/status')).problems;

    const request = await mood.say('@magent change something');
    const look = await mood.ask('@magent hello', await magenta.signInAs('bob'));

    expect([look.start.tier, look.reply]).toEqual(['look', 'Done.']);
    expect(await mood.events('turn_started')).toHaveLength(1);
    expect((await mood.events('hold'))[0]).toMatchObject({ reason: 'no_sandbox' });
    const explanation = /Permission denied.*user namespaces.*`sandbox: false`/;
    expect(await readProblems()).toEqual([expect.stringMatching(explanation)]);
    expect(magenta.server.output).toMatch(explanation);
    expect(await magenta.run(['doctor'])).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(explanation) });

    rmSync(blocker);

    expect((await mood.waitForTurn(request)).start.tier).toBe('full');
    expect(await readProblems()).toEqual([]);
  },
);

test("with `sandbox: false`, a turn has the owner's files", async () => {
  const magenta = await startMagenta({ config: { sandbox: false } });
  writeFiles(magenta.env.HOME, { 'diary.txt': 'private-diary' });
  const { results } = await runCalls(magenta, await magenta.createMood(), callBash('cat ~/diary.txt'));
  expect(results[0].text).toBe('private-diary');
});
