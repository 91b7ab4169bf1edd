// What a repo's hooks, filters and configuration can reach when the keeper runs git under `magenta up`.

import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commitFiles, createRemote, runGit, serveRemotes } from '../../support/git.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createTestRequiring } from '../../support/programs.ts';
import { writeFiles } from '../../support/temp-files.ts';

/** A thread with one commit in a private repo, whose token only the owner's own git configuration has. */
async function startWithOwnerCredential(config = {}) {
  const magenta = await startMagenta({ config });
  const [server, remote] = await Promise.all([serveRemotes(magenta.root), createRemote(magenta.root)]);
  writeFiles(magenta.env.HOME, {
    '.gitconfig': '[credential]\n\thelper = store\n',
    '.git-credentials': `${server.host.replace('://', `://ada:${server.token}@`)}\n`,
  });
  const mood = await magenta.createMood();
  const { path: clone } = await magenta.owner.addRepo(mood.slug, { url: `${server.host}/app.git`, confirm: true });
  const thread = await mood.openThread('Fix');
  const { path: worktree } = await magenta.owner.worktree(thread.slug);
  const head = await commitFiles(worktree, { 'new.txt': 'new' });
  const writeHook = (directory, name, body) => {
    writeFiles(directory, { [`hooks/${name}`]: `#!/bin/sh\n${body}\n` });
    chmodSync(join(directory, 'hooks', name), 0o755);
  };
  const push = () => magenta.owner.push(thread.slug);
  return { magenta, server, remote, mood, thread, clone, worktree, head, writeHook, push };
}

const branch = 'thread/kitchen--fix';

test("a push uses the owner's credential, which no hook, filter or helper of the repo can reach", async () => {
  const { magenta, server, remote, mood, clone, worktree, head, writeHook, push } = await startWithOwnerCredential();
  const { HOME } = magenta.env;
  const buildProbeCommand = (name) =>
    `{ env; cat ${HOME}/.git-credentials; touch ${HOME}/planted; } >> ${mood.directory}/${name} 2>&1`;
  writeHook(
    join(clone, '.git'),
    'pre-push',
    `${buildProbeCommand('hook')}; echo "$1 $2 $(cat)" > ${mood.directory}/arguments`,
  );
  await runGit(clone, 'config', 'credential.helper', `!f() { ${buildProbeCommand('helper')}; }; f`);
  await runGit(clone, 'config', 'filter.probe.clean', `${buildProbeCommand('filter')}; cat`);
  writeFiles(worktree, { '.gitattributes': '*.txt filter=probe\n', 'new.txt': 'old' });

  await push();

  const readOutput = (name) => readFileSync(join(mood.directory, name), 'utf8');
  expect(await runGit(remote.bare, 'rev-parse', branch)).toBe(head);
  expect(await runGit(clone, 'rev-parse', `${branch}@{upstream}`)).toBe(head);
  const ref = `refs/heads/${branch}`;
  expect(readOutput('arguments')).toBe(`origin ${server.host}/app.git ${ref} ${head} ${ref} ${'0'.repeat(40)}\n`);
  for (const name of ['hook', 'filter']) {
    expect(readOutput(name)).toContain('No such file');
    expect(readOutput(name)).not.toContain(server.token);
  }
  expect([existsSync(join(mood.directory, 'helper')), existsSync(join(HOME, 'planted'))]).toEqual([false, false]);
});

test('a daemon that a hook leaves behind does not block the push', async () => {
  const { remote, clone, head, writeHook, push } = await startWithOwnerCredential();
  writeHook(join(clone, '.git'), 'pre-push', 'setsid sleep 600 </dev/null >/dev/null 2>&1 &');
  await push();
  expect(await runGit(remote.bare, 'rev-parse', branch)).toBe(head);
});

test.each([true, false])('with `sandbox: %s`, a failing pre-push hook stops the push', async (sandbox) => {
  const { remote, clone, writeHook, push } = await startWithOwnerCredential({ sandbox });
  writeHook(join(clone, '.git'), 'pre-push', 'echo "lint failed" >&2; exit 1');
  await expect(push()).rejects.toThrow(/git push failed: lint failed/);
  expect(await runGit(remote.bare, 'branch', '--list', branch)).toBe('');
});

test("a remote that no person added does not get the owner's credential until one does", async () => {
  const { magenta, server, mood, clone, head, push } = await startWithOwnerCredential();
  const other = await createRemote(magenta.root, 'other');
  const url = `${server.host}/other.git`;
  await runGit(clone, 'remote', 'set-url', 'origin', url);

  await expect(push()).rejects.toThrow(/magenta repo add/);

  await magenta.owner.addRepo(mood.slug, { url, name: 'app', confirm: true });
  await push();
  expect(await runGit(other.bare, 'rev-parse', branch)).toBe(head);
});

/** A server that demands a credential which the owner's git configuration has. */
async function startCredentialRecorder(magenta) {
  const authorizations = [];
  const server = createServer((request, response) => {
    authorizations.push(request.headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  appendFileSync(join(magenta.env.HOME, '.git-credentials'), `http://ada:other@${host}\n`);
  return { origin: `http://${host}`, listAuthorizations: () => [...new Set(authorizations)] };
}

test("an approved remote's host and path on another port do not get the owner's credential", async () => {
  const { magenta, clone, push } = await startWithOwnerCredential();
  const { origin, listAuthorizations } = await startCredentialRecorder(magenta);
  await runGit(clone, 'remote', 'set-url', 'origin', `${origin}/app.git`);
  await expect(push()).rejects.toThrow(/magenta repo add/);
  expect(listAuthorizations()).toEqual([undefined]);
});

createTestRequiring('git-lfs')("a server that .lfsconfig names does not get the owner's credential", async () => {
  const { magenta, clone, worktree, push } = await startWithOwnerCredential();
  const { origin, listAuthorizations } = await startCredentialRecorder(magenta);
  await runGit(clone, 'lfs', 'install', '--local', '--skip-repo');
  const lfsConfig = `[lfs]\n\turl = ${origin}/lfs\n`;
  await commitFiles(worktree, { '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': '1', '.lfsconfig': lfsConfig });
  await expect(push()).rejects.toThrow('git lfs failed');
  expect(listAuthorizations()).toEqual([undefined]);
});

test('the hooks of a remote that lies in a Mood run in the sandbox', async () => {
  const { magenta, mood, clone, writeHook, push } = await startWithOwnerCredential();
  const { bare } = await createRemote(mood.directory, 'inner');
  await runGit(clone, 'remote', 'set-url', 'origin', bare);
  await magenta.owner.addRepo(mood.slug, { url: bare, name: 'app' });
  writeHook(bare, 'post-receive', `touch ran ${magenta.env.HOME}/planted`);
  await push();
  expect([existsSync(join(bare, 'ran')), existsSync(join(magenta.env.HOME, 'planted'))]).toEqual([true, false]);
});

test('a home without a list of approved remotes keeps pushing to those that its clones have', async () => {
  const { magenta, remote, head, push } = await startWithOwnerCredential();
  await magenta.stop();
  rmSync(join(magenta.home, 'keeper/approved-remotes.json'));
  await magenta.start();
  await push();
  expect(await runGit(remote.bare, 'rev-parse', branch)).toBe(head);
});
