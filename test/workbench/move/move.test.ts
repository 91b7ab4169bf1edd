import { existsSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, generatePrivateKey, readText, startKeeperFixture } from '../keeper-fixture.ts';

const movedThread = { ...fixThread, mood: 'beta' };

test('a thread moves with its sub-threads and every file, offline, into a clone made for it', async () => {
  const { openWorktree, move, push, runJob, remote, url, clone, moods, warnings } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { committed: '1' });
  const subThread = { ...fixThread, thread: 'deeper', branch: 'thread/deeper', parentBranch: fixThread.branch };
  await commitFiles(await openWorktree(subThread), { deep: '2' });
  writeFiles(path, { 'README.md': 'stashed' });
  await runGit(path, 'stash');
  await runGit(path, 'update-index', '--skip-worktree', '.gitignore');
  writeFiles(path, { unsaved: '3', 'dev.db': '4', '../notes.md': '5', '.env.local': '6', '.gitignore': '*.db\n' });

  remote.isDown = true;
  const response = await move('alpha', 'beta', [{ ...fixThread, as: 'mended' }, subThread]);
  const movedPath = join(moods, 'beta/threads/mended/app');
  expect(response).toMatchObject({
    cloned: ['app'],
    threads: [
      { thread: 'mended', branch: fixThread.branch, worktrees: [{ repo: 'app', path: movedPath, wip: true }] },
      { thread: 'deeper', worktrees: [{ wip: false }] },
    ],
  });
  const names = ['committed', '../../deeper/app/deep', 'unsaved', 'dev.db', '../notes.md', '.env.local'];
  expect(names.map((name) => readText(movedPath, name)).join('')).toBe('123456');
  expect(await runGit(movedPath, 'show', '--format=%s', '--name-only')).toBe('wip: unsaved edits\n\nunsaved');
  expect(await runGit(movedPath, 'status', '--porcelain')).toBe('?? .env.local');
  expect(await runGit(movedPath, 'show', 'stash:README.md')).toBe('stashed');
  expect(await runGit(movedPath, 'remote', 'get-url', 'origin')).toBe(url);
  expect(await runGit(join(moods, 'beta/app'), 'status', '--short', '--branch')).toBe('## main...origin/main');
  expect(readdirSync(join(moods, 'alpha/threads'))).toEqual([]);
  expect(readdirSync(join(moods, 'beta'))).toEqual(['app', 'threads']);
  expect(await runGit(clone, 'branch')).toBe('* main');
  expect((await runJob('list_saved_work', fixThread)).saved).toMatchObject([{ cause: 'move' }]);
  await runGit(movedPath, 'fsck', '--full');
  remote.isDown = false;
  await push({ ...movedThread, thread: 'mended' });
  expect(warnings).toEqual([]);
});

test('credential files move uncommitted, whether new, staged or edited', async () => {
  const { openWorktree, move } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { '.npmrc': 'fund=false' });
  const credentials = {
    ...{ '.dev.vars': 'A=1', '.aws/credentials': 'x', '.npmrc': '_auth=x', '.env': 'B=2' },
    'account.json': JSON.stringify({ private_key: generatePrivateKey() }),
  };
  writeFiles(path, { ...credentials, plain: '1' });
  await runGit(path, 'add', '--force', '.env', '.dev.vars');
  const [{ path: movedPath }] = (await move()).threads[0].worktrees;
  expect(await runGit(movedPath, 'show', '--format=', '--name-only')).toBe('plain');
  for (const [name, text] of Object.entries(credentials)) expect(readText(movedPath, name)).toBe(text);
  await runGit(movedPath, 'fsck', '--full');
});

test('a file over 100 MB moves uncommitted, whether it is staged or tracked', async () => {
  const { openWorktree, move } = await startKeeperFixture();
  const path = await openWorktree();
  const byteCount = 101 * 1024 * 1024;
  writeFiles(path, { staged: '', small: '1' });
  for (const name of ['staged', 'README.md']) truncateSync(join(path, name), byteCount);
  await runGit(path, 'add', 'staged');
  const [{ path: movedPath }] = (await move()).threads[0].worktrees;
  expect(await runGit(movedPath, 'show', '--format=', '--name-only')).toBe('small');
  expect(await runGit(movedPath, 'status', '--porcelain')).toBe(' M README.md\n?? staged');
  expect(statSync(join(movedPath, 'staged')).size).toBe(byteCount);
});

test('the ignore rules of both Moods apply after a move', async () => {
  const { openWorktree, move, runJob, url, clone, moods } = await startKeeperFixture();
  const { repo } = await runJob('clone', { mood: 'beta', url, confirmed: true });
  writeFiles(repo.path, { '.git/info/exclude': 'theirs.csv\n!customers.txt' });
  writeFiles(clone, { '.git/info/exclude': 'customers.txt\r\n!theirs.csv\r\n', '.git/more': '*.dump' });
  await runGit(clone, 'config', 'core.excludesFile', join(clone, '.git/more'));
  writeFiles(moods, { 'alpha/.gitignore': '*.log\n' });
  writeFiles(await openWorktree(), { 'customers.txt': '1', 'all.dump': '2', '../a [1].log': '3', '../notes.md': '4' });
  const [{ directory, worktrees }] = (await move()).threads;
  const names = ['customers.txt', 'all.dump', 'theirs.csv'];
  expect(await runGit(worktrees[0].path, 'check-ignore', ...names)).toBe(names.join('\n'));
  await runGit(directory, 'init');
  expect(await runGit(directory, 'check-ignore', 'a [1].log', 'notes.md')).toBe('a [1].log');
});

test('commits that were left on a detached HEAD become branches in the target clone', async () => {
  const { openWorktree, move } = await startKeeperFixture();
  const path = await openWorktree();
  await runGit(path, 'checkout', '--detach');
  const abandonedCommit = await commitFiles(path, { a: '1' });
  for (const revision of [fixThread.branch, 'main~0', fixThread.branch]) await runGit(path, 'checkout', revision);
  const [{ path: movedPath, recovered }] = (await move()).threads[0].worktrees;
  expect(recovered).toEqual([`recovered-${abandonedCommit.slice(0, 10)}`]);
  expect(await runGit(movedPath, 'rev-parse', recovered[0])).toBe(abandonedCommit);
});

test('a name that looks like a secret is not redacted in paths and branches', async () => {
  const name = 'telecom-integration';
  const { openWorktree, move, moods } = await startKeeperFixture({ secrets: [name] });
  const thread = { mood: 'alpha', thread: `sk-${name}`, branch: `thread/sk-${name}` };
  expect(await openWorktree(thread)).toBe(join(moods, 'alpha/threads', thread.thread, 'app'));
  const directory = join(moods, 'beta/threads', thread.thread);
  expect((await move('alpha', 'beta', [thread])).threads).toMatchObject([
    { thread: thread.thread, branch: thread.branch, directory, worktrees: [{ path: join(directory, 'app') }] },
  ]);
});

test('a branch of the same name is never overwritten', async () => {
  const { openWorktree, move, runJob, url } = await startKeeperFixture();
  const { repo } = await runJob('clone', { mood: 'beta', url, name: 'renamed', confirmed: true });
  await runGit(repo.path, 'branch', fixThread.branch);
  const targetCommit = await runGit(repo.path, 'rev-parse', fixThread.branch);
  const threadCommit = await commitFiles(await openWorktree(), { a: '1' });
  const { threads, cloned } = await move();
  expect([cloned, threads[0].branch]).toEqual([[], 'thread/fix-2']);
  expect(await runGit(threads[0].worktrees[0].path, 'rev-parse', 'HEAD', fixThread.branch)).toBe(
    `${threadCommit}\n${targetCommit}`,
  );
});

test('a different repo of the same name is not modified, and a submodule keeps working', async () => {
  const { openWorktree, move, runJob, root } = await startKeeperFixture();
  const lib = await createRemote(root, 'lib');
  await runJob('clone', { mood: 'beta', url: lib.bare, name: 'app', confirmed: false });
  const path = await openWorktree();
  await runGit(path, 'submodule', 'add', lib.bare, 'lib');
  const submoduleCommit = await commitFiles(join(path, 'lib'), { a: '1' });
  const { threads, cloned } = await move();
  expect(cloned).toEqual(['app-2']);
  const [{ path: movedPath }] = threads[0].worktrees;
  expect(await runGit(join(movedPath, 'lib'), 'rev-parse', 'HEAD')).toBe(submoduleCommit);
  expect(await runGit(movedPath, 'status', '--porcelain')).toBe('');
});

test('a closed thread moves with its branch and its trash', async () => {
  const { openWorktree, push, close, move, runJob } = await startKeeperFixture();
  await commitFiles(await openWorktree(), { a: '1', '.env': 'A=1' });
  await push();
  await close();
  await move();
  const [{ path }] = (await runJob('reopen', movedThread)).restored;
  expect([readText(path, 'a'), readText(path, '.env')]).toEqual(['1', 'A=1']);
});

test('a refused move changes nothing', async () => {
  const { openWorktree, move, moods } = await startKeeperFixture();
  const path = await openWorktree();
  await runGit(path, 'bisect', 'start');
  await expect(move()).rejects.toThrow('A bisect is under way');
  await runGit(path, 'bisect', 'reset');
  writeFiles(moods, { 'beta/threads/fix/theirs': 'x' });
  await expect(move()).rejects.toThrow('already holds files');
  expect(await runGit(path, 'branch', '--show-current')).toBe(fixThread.branch);
});

test('killed before each rename of a move or a close, the next keeper completes it', async () => {
  const { openWorktree, move, push, close, runJob, keeper, moods } = await startKeeperFixture({ killable: true });
  let [mood, otherMood] = ['alpha', 'beta'];
  let path = await openWorktree();
  /** Crashes the keeper one rename later in each call of `runOperation`, until a call has no crash. */
  async function crashAtEachStep(runOperation) {
    let steps = 0;
    for (let crashCount = -1; crashCount < keeper.crashCount; steps++) {
      crashCount = keeper.crashCount;
      await runOperation(steps, () => keeper.injectFaultAfter(steps, ['rename']));
      await keeper.injectFaultAfter(-1);
    }
    return steps;
  }

  const moveStepCount = await crashAtEachStep(async (step, injectCrash) => {
    writeFiles(path, { edit: `${step}`, 'dev.db': `${step}` });
    await injectCrash();
    const { threads } = await move(mood, otherMood);
    expect(existsSync(path)).toBe(false);
    [mood, otherMood, path] = [otherMood, mood, threads[0].worktrees[0].path];
    expect([await runGit(path, 'show', 'HEAD:edit'), readText(path, 'dev.db')]).toEqual([`${step}`, `${step}`]);
    expect(await runGit(path, 'status', '--short', '--branch')).toBe(`## ${fixThread.branch}`);
    expect(readdirSync(join(moods, mood, 'app/.git/worktrees'))).toHaveLength(1);
  });
  await push({ ...fixThread, mood });
  const closeStepCount = await crashAtEachStep(async (step, injectCrash) => {
    writeFiles(path, { 'dev.db': `${step}` });
    await injectCrash();
    expect(await close({ ...fixThread, mood })).toMatchObject({
      removed: true,
      trash: { files: { paths: ['dev.db'] } },
    });
    await keeper.injectFaultAfter(-1);
    await runJob('reopen', { ...fixThread, mood });
    expect(readText(path, 'dev.db')).toBe(`${step}`);
  });
  expect(Math.min(moveStepCount, closeStepCount)).toBeGreaterThan(5);
}, 240_000);
