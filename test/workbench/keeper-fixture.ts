// A keeper, control's end of its link, and a remote that demands a token.

import { fork } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { keeperJobs, keeperReports } from '../../protocol/link/keeper.ts';
import { Link } from '../../protocol/link/link.ts';
import { startKeeper } from '../../workbench/keeper.ts';
import { createRemote, serveRemotes } from '../support/git.ts';
import { confineKeeper } from '../support/sandbox.ts';
import { createBareEnvironment, createTempDirectory } from '../support/temp-files.ts';

export const readText = (...path) => readFileSync(join(...path), 'utf8');
export const generatePrivateKey = () =>
  generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
export const fixThread = { mood: 'alpha', thread: 'fix', branch: 'thread/fix' };

/** Runs the keeper as a process, and starts another whenever it dies. */
function superviseKeeper(settings) {
  let child: ReturnType<typeof fork>;
  const keeper = {
    crashCount: 0,
    async injectFaultAfter(steps, kinds = ['rename', 'spawn']) {
      child.send({ steps, kinds });
      await once(child, 'message');
    },
    async close() {
      child.removeAllListeners('exit').kill();
      await once(child, 'exit');
    },
  };
  (function start() {
    child = fork(join(import.meta.dirname, 'fault-injecting-keeper.ts'), [JSON.stringify(settings)], { execArgv: [] });
    child.on('exit', () => {
      keeper.crashCount++;
      start();
    });
  })();
  return keeper;
}

/** The Mood alpha has a clone of `app`, and beta has none. */
export async function startKeeperFixture({ killable = false, files = undefined, git = {}, ...options } = {}) {
  const root = createTempDirectory();
  const [remote, app] = await Promise.all([serveRemotes(root), createRemote(root, 'app', files)]);
  const reports = [];
  const warnings = [];
  const handlers = Object.keys(keeperReports).map((report) => [
    report,
    (body) => void reports.push({ report, ...body }),
  ]);
  const link = new Link(keeperJobs, keeperReports, Object.fromEntries(handlers));
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (socket) => link.attach(socket.on('error', () => {})));
  await once(server, 'listening');

  const clock = { now: Date.now() };
  const settings = {
    server: `http://127.0.0.1:${server.address().port}`,
    key: 'keeper',
    moodsDirectory: join(root, 'moods'),
    stateDirectory: join(root, 'state'),
    environment: createBareEnvironment(root),
    git: { name: 'Keeper', email: 'keeper@example.org', host: remote.host, token: remote.token, ...git },
    confinement: await confineKeeper(root),
    // Never during a test.
    schedule: '0 0 29 2 *',
    ...options,
  };
  const log = { warn: (message) => warnings.push(message) };
  const startInProcess = () => startKeeper({ ...settings, log, now: () => clock.now });
  let keeper = killable ? superviseKeeper(settings) : await startInProcess();
  onTestFinished(async () => {
    await keeper.close();
    server.close();
  });

  const runJob = (job, input = {}) => link.call(job, input);
  const url = `${remote.host}/app.git`;
  await runJob('reconcile', { moods: [{ mood: 'alpha' }, { mood: 'beta' }] });
  const { repo } = await runJob('clone', { mood: 'alpha', url, confirmed: true });
  return {
    ...{ root, remote, url, ...app, clone: repo.path, moods: settings.moodsDirectory },
    ...{ runJob, keeper, clock, reports, warnings },
    async restartKeeper() {
      await keeper.close();
      keeper = await startInProcess();
    },
    openWorktree: async (thread = fixThread) =>
      (await runJob('open_worktree', { ...thread, repo: 'app', mayRunSetup: true })).path,
    push: (thread = fixThread) => runJob('push', { ...thread, repo: 'app' }),
    close: async (thread = fixThread) => (await runJob('close', { ...thread, operation: randomUUID() })).worktrees[0],
    move: (from = 'alpha', to = 'beta', threads = [fixThread]) =>
      runJob('move', {
        ...{ operation: randomUUID(), from, to },
        threads: threads.map(({ thread, branch, as = thread }) => ({ thread, branch, as })),
      }),
  };
}
