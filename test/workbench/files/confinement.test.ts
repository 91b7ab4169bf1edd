// Symlinks and pointers that sandboxed code can create, aimed at a directory that the sandbox cannot access.
import { existsSync, globSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import fileSystem from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileSystem } from '../../../workbench/files/file-system.ts';
import { PathGuard } from '../../../workbench/files/path-guard.ts';
import { commitFiles, runGit } from '../../support/git.ts';
import { createTempDirectory, writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const secret = 'only-the-owner-reads-this';

function plantSymlink(path, target) {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

function createOwnerDirectory(root) {
  const owner = join(root, 'owner');
  writeFiles(owner, { file: secret, 'objects/file': secret });
  function expectUnchanged() {
    expect(readdirSync(owner, { recursive: true }).sort()).toEqual(['file', 'objects', 'objects/file']);
    expect([readText(owner, 'file'), readText(owner, 'objects/file')]).toEqual([secret, secret]);
  }
  return { owner, expectUnchanged };
}

/** A thread with an unsaved file, and a clone of the same repo in beta. */
async function startWithOwnerDirectory() {
  const fixture = await startKeeperFixture();
  const { root, moods, url } = fixture;
  const { owner, expectUnchanged } = createOwnerDirectory(root);
  const { repo } = await fixture.runJob('clone', { mood: 'beta', url, confirmed: true });
  const worktree = await fixture.openWorktree();
  writeFiles(worktree, { draft: '1' });
  async function expectContained() {
    expectUnchanged();
    expect((await execa('grep', ['-rl', secret, moods, join(root, 'state')], { reject: false })).stdout).toBe('');
  }
  return { ...fixture, owner, worktree, targetClone: repo.path, expectContained };
}

test.each([
  [
    "the source's info/exclude",
    'read',
    ({ clone, owner }) => plantSymlink(`${clone}/.git/info/exclude`, `${owner}/file`),
  ],
  ['core.excludesFile', 'read', ({ clone, owner }) => runGit(clone, 'config', 'core.excludesFile', `${owner}/file`)],
  [
    "the target's info directory",
    'write',
    ({ clone, targetClone, owner }) => {
      writeFiles(clone, { '.git/info/exclude': 'appended' });
      plantSymlink(`${targetClone}/.git/info`, owner);
    },
  ],
  [
    "the target's lfs.storage",
    'write',
    ({ clone, targetClone, owner }) => {
      writeFiles(clone, { '.git/lfs/objects/planted': 'x' });
      return runGit(targetClone, 'config', 'lfs.storage', owner);
    },
  ],
])('a move is refused when %s leads outside the sandbox', async (_, mode, plant) => {
  const fixture = await startWithOwnerDirectory();
  await plant(fixture);
  await expect(fixture.move()).rejects.toThrow(`sandbox.${mode}`);
  expect(readText(fixture.worktree, 'draft')).toBe('1');
  await fixture.expectContained();
});

test('a backup and a move copy nothing from an lfs.storage outside the sandbox', async () => {
  const { clone, owner, move, expectContained } = await startWithOwnerDirectory();
  await runGit(clone, 'config', 'lfs.storage', owner);
  expect((await move()).threads[0].worktrees).toMatchObject([{ wip: true }]);
  await expectContained();
});

test('a symlink that stays inside the Moods is followed', async () => {
  const { clone, targetClone, move } = await startWithOwnerDirectory();
  writeFiles(clone, { 'build/rules': 'draft\n' });
  plantSymlink(join(clone, '.git/info/exclude'), '../../build/rules');
  await move();
  expect(readText(targetClone, '.git/info/exclude')).toContain('draft\n');
});

test("a trash manifest cannot make the keeper take the owner's directory", async () => {
  const { root, owner, restartKeeper, expectContained } = await startWithOwnerDirectory();
  const id = '20200101-000000-000000';
  const leaving = { path: join(owner, 'app'), gitDirectory: owner, listed: true };
  const entry = { id, at: 0, cause: 'close', repo: 'app', ...fixThread, paths: [], leaving };
  writeFiles(root, { [`state/trash/${id}.json`]: JSON.stringify(entry), [`state/trash/${id}/files/a`]: '' });
  plantSymlink(join(root, 'state/trash/20200101-000000-000001.json'), join(owner, 'file'));
  await restartKeeper();
  await expectContained();
});

test('a backup is not written through a symlink in the backups directory', async () => {
  const { runJob, root, owner, warnings, expectContained } = await startWithOwnerDirectory();
  plantSymlink(join(root, 'state/backups/alpha'), owner);
  await runJob('run_maintenance');
  expect(warnings).toContainEqual(expect.stringContaining('sandbox.write'));
  await expectContained();
});

test("read_media does not follow a Mood's directory that is a symlink", async () => {
  const { runJob, moods, owner } = await startWithOwnerDirectory();
  plantSymlink(join(moods, 'beta'), owner);
  await expect(runJob('read_media', { mood: 'beta', path: 'file' })).rejects.toMatchObject({ code: 'not_found' });
});

test("a local remote's hooks do not receive the keeper's token", async () => {
  const { clone, worktree, moods, remote, push } = await startWithOwnerDirectory();
  const bare = join(moods, 'alpha/inner.git');
  await runGit(moods, 'init', '--bare', bare);
  await fileSystem.writeFile(join(bare, 'hooks/post-receive'), '#!/bin/sh\nenv > environment\n', { mode: 0o755 });
  await runGit(clone, 'remote', 'set-url', 'origin', bare);
  await commitFiles(worktree, {});
  await push();
  expect(readText(bare, 'environment')).toContain('GIT_DIR=');
  expect(readText(bare, 'environment')).not.toContain(remote.token);
});

/** `inside` is writable, and `inside/link` leads to `owner`, which has `ownerAccess`. */
function createFileSystem(ownerAccess = 'hidden') {
  const root = createTempDirectory();
  const { owner, expectUnchanged } = createOwnerDirectory(root);
  const inside = join(root, 'inside');
  writeFiles(inside, { 'directory/file': 'inside' });
  plantSymlink(join(inside, 'link'), owner);
  plantSymlink(join(inside, 'file-link'), join(owner, 'file'));
  const rules = [
    { path: inside, access: 'write' },
    { path: owner, access: ownerAccess },
  ];
  return { fs: new FileSystem(new PathGuard(rules)), inside, owner, expectUnchanged };
}

test.each([
  ['readText', 'link/file'],
  ['readText', 'file-link'],
  ['writeFile', 'file-link', 'new'],
  ['createFile', 'link/new', 'new'],
  ['replaceFile', 'link/file', 'new'],
  ['createDirectory', 'link/new/deeper'],
  ['createSymlink', 'directory', 'link/new'],
  ['removeTree', 'link/objects'],
  ['removeTree', '.'],
  ['copyFile', 'file-link', 'copy'],
  ['copyTree', 'link/objects', 'copy'],
  ['copyTree', 'directory', 'link/copy'],
  ['moveTree', 'link/objects', 'moved'],
  ['moveTree', 'directory', 'link/moved'],
  ['linkFile', 'link/file', 'linked'],
])('%s refuses %s', async (method, ...paths) => {
  const { fs, inside, expectUnchanged } = createFileSystem();
  await expect(fs[method](...paths.map((path) => join(inside, path)))).rejects.toMatchObject({ code: 'forbidden' });
  expectUnchanged();
  expect(readdirSync(inside)).toEqual(['directory', 'file-link', 'link']);
});

test('a read-only file can be copied but not hard-linked', async () => {
  const { fs, inside, owner } = createFileSystem('read');
  await expect(fs.linkFile(join(owner, 'file'), join(inside, 'copy'))).rejects.toThrow('sandbox.write');
  await fs.copyFile(join(owner, 'file'), join(inside, 'copy'));
  expect([readText(inside, 'copy'), statSync(join(owner, 'file')).nlink]).toEqual([secret, 1]);
});

test('reading a FIFO fails instead of blocking', async () => {
  const { fs, inside } = createFileSystem();
  await execa('mkfifo', [join(inside, 'fifo')]);
  await expect(fs.readText(join(inside, 'fifo'))).rejects.toThrow(`${inside}/fifo is not a regular file`);
});

test.runIf(process.platform === 'linux').each([
  ['writeFile', (fs, directory) => fs.writeFile(join(directory, 'file'), 'new')],
  ['unlink', (fs, directory) => fs.removeTree(directory)],
])('a directory that becomes a symlink just before %s does not redirect it', async (systemCall, run) => {
  const { fs, inside, owner, expectUnchanged } = createFileSystem();
  const directory = join(inside, 'directory');
  const original = fileSystem[systemCall];
  vi.spyOn(fileSystem, systemCall).mockImplementationOnce((...args) => {
    renameSync(directory, `${directory}.old`);
    symlinkSync(owner, directory);
    return original(...args);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  await run(fs, directory);
  expect(existsSync(`${directory}.old`)).toBe(true);
  expectUnchanged();
});

test('only files/ and the readers of /proc and of the settings import node:fs', () => {
  const importers = globSync('workbench/**/*.ts').filter((path) =>
    /^import (?!type)[^;]*'node:fs/m.test(readText(path)),
  );
  expect(importers.filter((path) => !path.startsWith('workbench/files/')).sort()).toEqual([
    'workbench/keeper.ts',
    'workbench/previews/listeners.ts',
    // It creates its directories where the sandbox cannot write.
    'workbench/transport/isolated-transport.ts',
  ]);
});
