import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commitFiles, createRemote, runGit, serveOverSsh } from '../../support/git.ts';
import { findProgram, requirePrograms } from '../../support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

test('a private repo is cloned only once confirmed, and the token is not stored', async () => {
  const { runJob, url, root, remote, moods, reports, openWorktree, push } = await startKeeperFixture();
  writeFiles(root, { 'user/.gitconfig': '[credential]\n\thelper = store\n' });
  expect(await runJob('clone', { mood: 'beta', url, confirmed: false })).toEqual({ outcome: 'needs_confirmation' });
  expect(readdirSync(join(moods, 'beta'))).toEqual([]);
  const repo = { name: 'app', path: join(moods, 'beta/app'), remote: url, branch: 'main' };
  expect(await runJob('clone', { mood: 'beta', url, confirmed: true })).toEqual({
    outcome: 'cloned',
    repo,
    existed: false,
  });
  expect(await runJob('clone', { mood: 'beta', url, confirmed: true })).toMatchObject({ existed: true });
  expect(await runJob('list_repos', { mood: 'beta' })).toEqual({ repos: [repo] });
  expect(reports).toContainEqual(expect.objectContaining({ report: 'clone_progress', mood: 'beta', name: 'app' }));
  await commitFiles(await openWorktree(), { a: '1' });
  await push();
  expect((await execa('grep', ['-rl', remote.token, root], { reject: false })).exitCode).toBe(1);
});

test('an open repo needs no confirmation, and the token goes to its own host only', async () => {
  const { runJob, root, remote } = await startKeeperFixture();
  await createRemote(root, 'open-source');
  const clone = (url) => runJob('clone', { mood: 'beta', url, confirmed: false });
  expect(await clone(`${remote.host}/open-source.git`)).toMatchObject({ outcome: 'cloned' });
  await expect(clone(`${remote.host.replace('127.0.0.1', 'localhost')}/app.git`)).rejects.toThrow('needs a git token');
});

test('a URL that is an option, a command or contains a password is rejected', async () => {
  const { runJob, root, remote, moods } = await startKeeperFixture();
  const command = `touch ${root}/ran`;
  const refusals = [
    ...[`--upload-pack=${command}`, `ext::sh -c ${command}`, 'fd::3', '../app', '', 'ssh://-oProxyCommand=false/x'].map(
      (url) => [url, 'not the address'],
    ),
    [`${remote.host.replace('//', '//ada:hunter2@')}/app.git`, 'Leave the user name and password out'],
    [`file://${root}/state/backups`, 'own storage'],
    [`${root}/missing`, 'Check the path'],
  ];
  for (const [url, expectedMessage] of refusals)
    await expect(runJob('clone', { mood: 'beta', url, confirmed: true })).rejects.toThrow(expectedMessage);
  expect(existsSync(join(root, 'ran'))).toBe(false);
  expect(readdirSync(join(moods, 'beta'))).toEqual([]);
});

test('a URL or a name that is not a valid path is a bad request, and the longest name works', async () => {
  const { runJob, bare } = await startKeeperFixture();
  const clone = (input) => runJob('clone', { mood: 'beta', url: bare, confirmed: true, ...input });
  const urls = ['file:///a%zz', 'file:///a%00b/c', 'file:///a%2Fb', `/${'a'.repeat(300)}/b`];
  for (const input of [...urls.map((url) => ({ url })), { name: '漢'.repeat(90) }])
    await expect(clone(input)).rejects.toMatchObject({ code: 'bad_request' });
  await expect(runJob('read_media', { mood: 'beta', path: 'a\0b' })).rejects.toMatchObject({ code: 'not_found' });

  const repo = '漢'.repeat(80);
  await clone({ name: repo });
  writeFiles((await runJob('open_worktree', { ...fixThread, mood: 'beta', repo, mayRunSetup: false })).path, {
    draft: 'x',
  });
  await runJob('run_maintenance');
  const [{ id }] = (await runJob('list_saved_work', { mood: 'beta' })).saved;
  expect(readText((await runJob('restore', { mood: 'beta', id })).path, 'draft')).toBe('x');
});

test('a deploy key clones, pushes and fetches over SSH, and access fails without it', async () => {
  requirePrograms('ssh');
  const root = createTempDirectory();
  const [{ host, key, hostKey }, { bare }] = await Promise.all([serveOverSsh(root), createRemote(root, 'private')]);
  // ssh finds its files through the password database, whatever HOME is.
  const isolationOptions = `-F /dev/null -o UserKnownHostsFile=${root}/known -o IdentityFile=${root}/none`;
  writeFiles(root, { 'bin/ssh': `#!/bin/sh\nexec ${findProgram('ssh')} ${isolationOptions} "$@"\n` });
  chmodSync(join(root, 'bin/ssh'), 0o755);
  const baseEnvironment = createBareEnvironment(root);
  const environment = { ...baseEnvironment, PATH: `${root}/bin:${baseEnvironment.PATH}` };
  const { runJob, close } = await startKeeperFixture({ environment, git: { deployKey: key } });
  const clone = (confirmed, mood = 'beta') => runJob('clone', { mood, url: host + bare, confirmed });

  expect(await clone(false)).toEqual({ outcome: 'needs_confirmation' });
  expect(readText(root, 'known')).toContain(readText(`${hostKey}.pub`).split(' ')[1]);
  await clone(true);
  const job = { ...fixThread, mood: 'beta', repo: 'private' };
  const head = await commitFiles((await runJob('open_worktree', { ...job, mayRunSetup: false })).path, { a: '1' });
  await runJob('push', job);
  expect(await runGit(bare, 'rev-parse', fixThread.branch)).toBe(head);
  expect(await close(job)).toMatchObject({ removed: true });
  rmSync(key);
  await expect(clone(true, 'alpha')).rejects.toThrow('Permission denied (publickey)');
});

test('a clone that is created or deleted by hand is reported', async () => {
  const { bare, moods, reports } = await startKeeperFixture();
  const findReportedRepos = () =>
    reports.findLast(({ report, mood }) => report === 'repos_changed' && mood === 'beta')?.repos;
  await runGit(join(moods, 'beta'), 'clone', bare, 'by hand');
  writeFiles(moods, { 'beta/later/a': '1' });
  await expect.poll(findReportedRepos).toEqual(['by hand']);
  await runGit(join(moods, 'beta/later'), 'init');
  await expect.poll(findReportedRepos).toEqual(['by hand', 'later']);
  rmSync(join(moods, 'beta/by hand'), { recursive: true });
  await expect.poll(findReportedRepos).toEqual(['later']);
});
