import { once } from 'node:events';
import { existsSync, mkdtempSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const removedResult = { repo: 'app', removed: true, reasons: [] };
const buildUnpushedBlockers = (count) => [
  { kind: 'unpushed_commits', branch: fixThread.branch, count, hasRemote: true },
];
const buildFileSummary = (...paths) => ({ count: paths.length, paths });

test('a thread with no edits is removed with no warning, even when the clone has unpushed commits', async () => {
  const { openWorktree, close, clone } = await startKeeperFixture();
  await commitFiles(clone, { 'local.txt': 'mine' });
  const path = await openWorktree();
  expect(await close()).toEqual(removedResult);
  expect(existsSync(path)).toBe(false);
  expect(await runGit(clone, 'worktree', 'list')).not.toContain('threads');
});

test('a commit made after the push keeps the worktree, until maintenance finds it pushed and unused', async () => {
  const { openWorktree, push, close, runJob, reports } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { a: '1' });
  await push();
  await commitFiles(path, { a: '2' });
  expect(await close()).toEqual({ repo: 'app', removed: false, reasons: buildUnpushedBlockers(1) });

  await push();
  const shell = execa('sh', ['-c', 'echo here; read line'], { cwd: path, reject: false });
  await once(shell.stdout, 'data');
  await runJob('run_maintenance');
  expect((await close()).reasons).toEqual([{ kind: 'in_use', pids: [shell.pid] }]);
  shell.stdin.end();
  await shell;
  await runJob('run_maintenance');
  expect(reports).toContainEqual({ report: 'worktree_removed', mood: 'alpha', thread: 'fix', worktree: removedResult });
  expect(existsSync(path)).toBe(false);
});

test('maintenance does not remove the worktree of an open thread', async () => {
  const { openWorktree, close, runJob } = await startKeeperFixture();
  const path = await openWorktree();
  writeFiles(path, { draft: 'x' });
  await close();
  await runJob('reconcile', { moods: [{ mood: 'alpha', threads: [{ ...fixThread, closed: false }] }] });
  rmSync(join(path, 'draft'));
  await runJob('run_maintenance');
  expect(existsSync(path)).toBe(true);
});

const otherFileSystem =
  existsSync('/dev/shm') && statSync('/dev/shm').dev !== statSync(tmpdir()).dev ? '/dev/shm' : tmpdir();

test.each([tmpdir(), otherFileSystem])(
  'ignored files go to a trash in %s, and reopening restores them',
  async (parentDirectory) => {
    const stateDirectory = mkdtempSync(join(parentDirectory, 'magenta-test-'));
    onTestFinished(() => rmSync(stateDirectory, { recursive: true, force: true }));
    const { openWorktree, push, runJob, root } = await startKeeperFixture({ stateDirectory });
    const path = await openWorktree();
    await commitFiles(path, { a: '1' });
    await push();
    writeFiles(root, { 'outside/kept': 'outside' });
    writeFiles(path, { '.env': 'A=1', 'dev.db': 'rows', 'build/out.js': 'js' });
    symlinkSync(join(root, 'outside'), join(path, 'build/link'));

    const job = { ...fixThread, operation: 'once' };
    const response = await runJob('close', job);
    const { trash } = response.worktrees[0];
    expect(trash.files).toEqual(buildFileSummary('.env', 'build', 'dev.db'));
    expect(readText(trash.savedTo, 'dev.db')).toBe('rows');
    expect(existsSync(join(path, '..'))).toBe(false);
    expect(await runJob('close', job)).toEqual(response);

    await runJob('reopen', fixThread);
    expect(['.env', 'dev.db', 'a', 'build/link/kept'].map((name) => readText(path, name))).toEqual([
      'A=1',
      'rows',
      '1',
      'outside',
    ]);
    expect(readlinkSync(join(path, 'build/link'))).toBe(join(root, 'outside'));
  },
);

test('generated directories are omitted from the trash, unless git tracks a file in them', async () => {
  const { openWorktree, push, close } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { 'package.json': '{}', 'vendored/package.json': '{}', 'vendored/node_modules/a.js': '' });
  await commitFiles(path, { '.gitignore': 'node_modules/\n.venv/\n.env\n' });
  await push();
  writeFiles(path, { 'node_modules/a/index.js': '', '.venv/pyvenv.cfg': '', '.env': 'A=1' });
  writeFiles(path, { 'vendored/node_modules/b.js': '', 'notes/node_modules/list.txt': '' });
  const { trash } = await close();
  expect(trash.files).toEqual(buildFileSummary('.env', 'notes', 'vendored/node_modules/b.js'));
  expect(['node_modules', '.venv'].filter((name) => existsSync(join(trash.savedTo, name)))).toEqual([]);
});

test('restoring from the trash overwrites nothing, and the trash is emptied after 30 days', async () => {
  const { openWorktree, close, runJob, clock } = await startKeeperFixture();
  writeFiles(await openWorktree(), { '.env': 'old', 'dev.db': 'rows' });
  const { trash } = await close();
  const path = await openWorktree();
  writeFiles(path, { '.env': 'new' });
  await runJob('reconcile', { moods: [{ mood: 'alpha' }] });
  expect(await runJob('restore', { mood: 'alpha', id: trash.id })).toMatchObject({
    files: buildFileSummary('dev.db'),
    skipped: buildFileSummary('.env'),
  });
  expect(readText(path, '.env')).toBe('new');
  await expect(runJob('restore', { mood: 'beta', id: trash.id })).rejects.toMatchObject({ code: 'not_found' });

  clock.now += 29 * 86_400_000;
  await runJob('run_maintenance');
  expect(readText(trash.savedTo, '.env')).toBe('old');
  clock.now += 2 * 86_400_000;
  await runJob('run_maintenance');
  expect(existsSync(trash.savedTo)).toBe(false);
});

test.each(['squashed', 'rebased', 'dropped', 'squashed, then partly reverted here'])(
  'a branch that was %s, and deleted on the remote',
  async (outcome) => {
    const { openWorktree, push, close, maintainer } = await startKeeperFixture();
    const path = await openWorktree();
    await commitFiles(path, { 'README.md': 'one\n2\nthree\n' });
    await commitFiles(path, { b: 'b' });
    await push();
    await commitFiles(maintainer, { other: 'before' });
    await runGit(maintainer, 'fetch');
    if (outcome === 'rebased') await runGit(maintainer, 'cherry-pick', `main..origin/${fixThread.branch}`);
    if (outcome.startsWith('squashed')) {
      await runGit(maintainer, 'merge', '--squash', `origin/${fixThread.branch}`);
      await commitFiles(maintainer, {});
    }
    await commitFiles(maintainer, { 'README.md': 'one\nrewritten since\nthree\n' });
    await runGit(maintainer, 'push', 'origin', 'main', `:${fixThread.branch}`);
    if (outcome.endsWith('here')) await runGit(path, 'revert', '--no-edit', 'HEAD');
    const expected =
      { squashed: [], rebased: [], dropped: buildUnpushedBlockers(2) }[outcome] ?? buildUnpushedBlockers(3);
    expect(await close()).toMatchObject({ removed: expected.length === 0, reasons: expected });
  },
);

test("closing refreshes the clone's view of the remote, and deletes no ref that is not the thread's", async () => {
  const { openWorktree, close, clone, maintainer } = await startKeeperFixture();
  const path = await openWorktree();
  const threadCommit = await commitFiles(path, { a: '1' });
  const staleRefs = ['pr/7', 'topic'].map((name) => `refs/remotes/origin/${name}`);
  for (const ref of staleRefs) await runGit(clone, 'update-ref', ref, threadCommit);
  const remoteCommit = await commitFiles(maintainer, { b: '2' });
  await runGit(maintainer, 'push', 'origin', 'main', 'main:topic/next');
  expect((await close()).reasons).toEqual(buildUnpushedBlockers(1));
  expect(await runGit(clone, 'rev-parse', ...staleRefs, 'origin/main')).toBe(
    [threadCommit, threadCommit, remoteCommit].join('\n'),
  );
  expect(await runGit(path, 'for-each-ref', 'refs/worktree')).toBe('');
});

test('a failed fetch keeps the worktree', async () => {
  const { openWorktree, close, remote } = await startKeeperFixture();
  await openWorktree();
  remote.isDown = true;
  expect((await close()).reasons).toEqual([{ kind: 'fetch_failed', message: expect.stringContaining('503') }]);
});

const createFlaggedEdit = (flag) => async (path) => {
  await runGit(path, 'update-index', flag, 'README.md');
  writeFiles(path, { 'README.md': 'hidden' });
};
const buildEditBlocker = (name) => ({ kind: 'unsaved_edits', files: buildFileSummary(name) });
const commitDetached = (path) => runGit(path, 'checkout', '--detach').then(() => commitFiles(path, { a: '1' }));

test.each([
  ['an untracked file', (path) => writeFiles(path, { 'née\n.txt': 'x' }), buildEditBlocker('née\n.txt')],
  ['an edit behind assume-unchanged', createFlaggedEdit('--assume-unchanged'), buildEditBlocker('README.md')],
  ['an edit behind skip-worktree', createFlaggedEdit('--skip-worktree'), buildEditBlocker('README.md')],
  ['a detached commit', commitDetached, { kind: 'detached_commits', count: 1 }],
  [
    'a detached commit that was left',
    (path) => commitDetached(path).then(() => runGit(path, 'checkout', fixThread.branch)),
    { kind: 'detached_commits', count: 1 },
  ],
  [
    'a stash',
    async (path) => {
      writeFiles(path, { 'README.md': 'later' });
      await runGit(path, 'stash');
    },
    { kind: 'stashes', count: 1 },
  ],
  [
    'a rebase',
    (path) => runGit(path, '-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'HEAD'),
    { kind: 'in_progress', operation: 'rebase' },
  ],
  [
    'a repo in an ignored directory',
    (path) => runGit(path, 'init', 'build/lib').then(() => commitFiles(join(path, 'build/lib'), { a: '1' })),
    { kind: 'nested_repos', files: buildFileSummary('build/lib') },
  ],
  [
    'an edit in a submodule',
    async (path, { root, push }) => {
      await runGit(path, 'submodule', 'add', (await createRemote(root, 'lib')).bare, 'lib');
      await commitFiles(path, {});
      await push();
      writeFiles(path, { 'lib/README.md': 'edited' });
    },
    { kind: 'nested_repos', files: buildFileSummary('lib') },
  ],
  [
    'a .git file that points to a missing directory',
    (path) => writeFiles(path, { '.git': 'gitdir: /nowhere' }),
    { kind: 'failed' },
  ],
])('%s keeps the worktree', async (_, arrange, reason) => {
  const fixture = await startKeeperFixture();
  const path = await fixture.openWorktree();
  await arrange(path, fixture);
  expect(await fixture.close()).toMatchObject({ removed: false, reasons: [reason] });
  expect(existsSync(join(path, 'README.md'))).toBe(true);
});

test("closing does not follow a symlink to another thread's worktree", async () => {
  const { openWorktree, runJob, moods } = await startKeeperFixture();
  const path = await openWorktree();
  symlinkSync(join(path, '..'), join(moods, 'alpha/threads/other'));
  await runJob('close', { mood: 'alpha', thread: 'other', branch: 'other', operation: 'o' });
  expect(await runGit(path, 'branch', '--show-current')).toBe(fixThread.branch);
});

test("a clone's hooks and fsmonitor do not run for a worktree, a status, a backup, a move or a close", async () => {
  const { openWorktree, close, move, runJob, clone, root } = await startKeeperFixture();
  const script = join(root, 'script');
  await execa('sh', ['-c', `printf '#!/bin/sh\\ntouch ${root}/ran\\n' > ${script}; chmod +x ${script}`]);
  for (const hook of ['post-checkout', 'pre-commit', 'reference-transaction', 'post-index-change']) {
    symlinkSync(script, join(clone, '.git/hooks', hook));
  }
  await runGit(clone, 'config', 'core.fsmonitor', script);
  writeFiles(await openWorktree(), { a: '1' });
  await runJob('read_work_status', fixThread);
  await runJob('run_maintenance');
  await close();
  await move();
  expect(existsSync(join(root, 'ran'))).toBe(false);
  await runGit(clone, 'status');
  expect(existsSync(join(root, 'ran'))).toBe(true);
});
