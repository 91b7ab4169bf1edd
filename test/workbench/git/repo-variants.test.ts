// Partial clones, LFS, submodules and unmanaged repos.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { createTestRequiring } from '../../support/programs.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const movedThread = { ...fixThread, mood: 'beta' };

test.each([
  ['a clone made for it', [], false],
  ['a full clone that is behind', [], true],
  ['a clone made for it, from a shallow one', ['--depth=2'], false],
])('work in a partial clone is restored, and moves offline into %s', async (_, flags, hasClone) => {
  const { runJob, openWorktree, move, clone, bare, maintainer, moods, warnings } = await startKeeperFixture();
  if (hasClone) await runGit(join(moods, 'beta'), 'clone', `file://${bare}`, 'app');
  for (const text of ['second', 'third']) await commitFiles(maintainer, { 'README.md': text });
  await runGit(maintainer, 'push');
  await runGit(bare, 'config', 'uploadpack.allowFilter', 'true');
  rmSync(clone, { recursive: true });
  await runGit(join(moods, 'alpha'), 'clone', '--filter=blob:none', ...flags, `file://${bare}`, 'app');
  const path = await openWorktree();
  await commitFiles(path, { committed: '1' });
  writeFiles(path, { unsaved: '2' });

  renameSync(bare, `${bare}.away`);
  const movedPath = (await move()).threads[0].worktrees[0].path;
  rmSync(clone, { recursive: true });
  const [{ id }] = (await runJob('list_saved_work', fixThread)).saved;
  const restoredPath = (await runJob('restore', { mood: 'alpha', id })).path;
  renameSync(`${bare}.away`, bare);
  for (const copy of [movedPath, restoredPath]) {
    expect(['committed', 'unsaved', 'README.md'].map((name) => readText(copy, name))).toEqual(['1', '2', 'third']);
    await runGit(copy, 'fsck', '--full');
    expect(await runGit(copy, 'log', '--patch')).toContain('+second');
  }
  expect(warnings).toEqual([]);
});

createTestRequiring('git-lfs')(
  'LFS files that are on no remote are in the backup, follow a move, and are pushed',
  async () => {
    const { runJob, move, root, bare, moods } = await startKeeperFixture();
    const clone = (await runJob('clone', { mood: 'alpha', url: `file://${bare}`, name: 'art', confirmed: true })).repo
      .path;
    await runGit(root, 'config', '--file', 'user/.gitconfig', 'filter.lfs.process', 'git-lfs filter-process');
    await runGit(clone, 'lfs', 'install', '--local');
    const { path } = await runJob('open_worktree', { ...fixThread, repo: 'art', mayRunSetup: false });
    await commitFiles(path, { '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'first' });
    writeFiles(path, { 'a.bin': 'second' });
    const movedPath = (await move()).threads[0].worktrees.find(({ repo }) => repo === 'art').path;
    rmSync(clone, { recursive: true });

    const [{ id }] = (await runJob('list_saved_work', fixThread)).saved;
    expect(readText((await runJob('restore', { mood: 'alpha', id })).path, 'a.bin')).toBe('second');
    await runJob('push', { ...movedThread, repo: 'art' });
    expect(await runGit(bare, 'show', `${fixThread.branch}:a.bin`)).toContain('oid sha256:');
    rmSync(join(moods, 'beta/art/.git/lfs/objects'), { recursive: true });
    for (const [revision, text] of [
      ['HEAD~', 'first'],
      ['HEAD', 'second'],
    ])
      expect(await runGit(movedPath, 'cat-file', '--filters', `${revision}:a.bin`)).toBe(text);
  },
);

test('a submodule is not treated as an ignored file, works after a reopening, and its edits keep the worktree', async () => {
  const { runJob, openWorktree, close, clone, root } = await startKeeperFixture();
  const [lib, inner] = await Promise.all([createRemote(root, 'lib'), createRemote(root, 'inner')]);
  await runGit(lib.maintainer, 'submodule', 'add', inner.bare, 'inner');
  await commitFiles(lib.maintainer, {});
  await runGit(lib.maintainer, 'push');
  await runGit(clone, 'submodule', 'add', lib.bare, 'lib');
  await commitFiles(clone, {});
  const path = await openWorktree();
  const blockedResult = { removed: false, reasons: [{ kind: 'nested_repos', files: { paths: ['lib'] } }] };
  writeFiles(path, { 'lib/draft': 'git does not see this' });
  expect(await close()).toMatchObject(blockedResult);
  rmSync(join(path, 'lib/draft'));

  await runGit(path, 'submodule', 'update', '--init', '--recursive');
  expect(await close()).toEqual({ repo: 'app', removed: true, reasons: [] });
  await runGit(await openWorktree(), 'submodule', 'update', '--init', '--recursive');
  writeFiles(path, { 'lib/inner/dev.db': 'rows' });
  expect((await close()).trash.files.paths).toEqual(['lib/inner/dev.db']);

  expect((await runJob('reopen', fixThread)).restored).toMatchObject([{ files: { paths: ['lib/inner/dev.db'] } }]);
  expect(readText(path, 'lib/inner/dev.db')).toBe('rows');
  await runGit(path, 'submodule', 'update', '--init', '--recursive');
  expect(await runGit(path, 'status', '--short')).toBe('');
  writeFiles(path, { 'lib/README.md': 'edited' });
  expect(await runGit(path, 'status', '--short')).toBe(' m lib');
  expect(await close()).toMatchObject(blockedResult);
  expect(existsSync(path)).toBe(true);
});

test('a repo is backed up at any location in a Mood', async () => {
  const { runJob, openWorktree, clone, bare, moods, warnings } = await startKeeperFixture();
  await openWorktree();
  await runGit(clone, 'worktree', 'add', '-b', 'hot', '../app-hot');
  for (const path of ['alpha/threads/fix/lib', 'alpha/vendor/lib']) await runGit(moods, 'clone', bare, path);
  await runGit(moods, 'init', 'beta');
  const locations = [
    ['alpha', 'app-hot'],
    ['alpha', 'threads/fix/lib'],
    ['alpha', 'vendor/lib'],
    ['beta', '.'],
  ];
  for (const [mood, repo] of locations) writeFiles(join(moods, mood, repo), { draft: repo });
  await runJob('run_maintenance');
  expect((await runJob('list_saved_work', fixThread)).saved).toMatchObject([{ repo: 'threads/fix/lib' }]);
  for (const [mood, repo] of locations) {
    const { id } = (await runJob('list_saved_work', { mood })).saved.find((saved) => saved.repo === repo);
    expect(readText((await runJob('restore', { mood, id })).path, 'draft')).toBe(repo);
  }
  expect(warnings).toEqual([]);
});
