// A clone's local git setup, after a move and after a restore.
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const movedThread = { ...fixThread, mood: 'beta' };
const rot13Key = 'n-za-m';

/** Encrypts `secrets/**` with a substitution cipher. Without its key the filter fails, and git stores plain text. */
async function installCipher(clone, { key = rot13Key, keyPath = '.git/cipher/key' } = {}) {
  writeFiles(clone, {
    [keyPath]: key,
    '.git/info/attributes': 'secrets/** filter=cipher\n',
    '.git/cipher/run': `key=$(cat "$(git rev-parse --git-common-dir)/../${keyPath}") && tr a-z "$key"\n`,
  });
  for (const direction of ['clean', 'smudge']) {
    await runGit(clone, 'config', `filter.cipher.${direction}`, `sh "${clone}/.git/cipher/run"`);
  }
}

function installHook(directory, name) {
  writeFiles(directory, { [name]: '#!/bin/sh\necho rejected by the hook >&2\nexit 1\n' });
  chmodSync(join(directory, name), 0o755);
}

async function startWithCipher(options) {
  const fixture = await startKeeperFixture();
  await installCipher(fixture.clone, options);
  await commitFiles(fixture.clone, { 'secrets/old': 'first' });
  await runGit(fixture.clone, 'push', fixture.bare, 'main');
  await runGit(fixture.clone, 'update-ref', 'refs/remotes/origin/main', 'main');
  return { ...fixture, path: await fixture.openWorktree() };
}

const cloneIntoBeta = async ({ runJob, url }) =>
  (await runJob('clone', { mood: 'beta', url, confirmed: true })).repo.path;

test('a clone made by a move encrypts as its source did, even after the source is deleted', async () => {
  const { move, push, path, clone, bare, moods } = await startWithCipher();
  writeFiles(path, { 'secrets/unsaved': 'second' });
  const [{ path: movedPath }] = (await move()).threads[0].worktrees;
  rmSync(clone, { recursive: true });
  await commitFiles(movedPath, { 'secrets/new': 'third' });
  await push(movedThread);

  const stored = ['old', 'unsaved', 'new'].map((name) => runGit(bare, 'show', `${fixThread.branch}:secrets/${name}`));
  expect(await Promise.all(stored)).toEqual(['svefg', 'frpbaq', 'guveq']);
  expect(readText(moods, 'beta/app/secrets/old')).toBe('first');
  expect(await runGit(join(moods, 'beta/app'), 'status', '--porcelain')).toBe('');
});

test('a move into an existing clone is refused until that has the same filter and key', async () => {
  const fixture = await startWithCipher();
  const { move, path, moods } = fixture;
  const targetClone = await cloneIntoBeta(fixture);
  await expect(move()).rejects.toThrow(/filter\.cipher\.clean.*info\/attributes/);
  await installCipher(targetClone, { key: 'b-za' });
  await expect(move()).rejects.toThrow('cipher/key');
  expect(await runGit(path, 'branch', '--show-current')).toBe(fixThread.branch);
  expect(await runGit(targetClone, 'branch')).toBe('* main');
  expect(readdirSync(join(moods, 'beta/threads'))).toEqual([]);

  await installCipher(targetClone);
  await runGit(fixture.clone, 'config', 'pull.rebase', 'true');
  await move();
  expect(existsSync(path)).toBe(false);
});

test('a move is refused when a filter cannot find its key in the new clone', async () => {
  const { move, path, moods } = await startWithCipher({ keyPath: 'build/key' });
  await expect(move()).rejects.toThrow('the output of filter "cipher"');
  expect(await runGit(path, 'branch', '--show-current')).toBe(fixThread.branch);
  writeFiles(moods, { 'beta/app/build/key': rot13Key });
  expect((await move()).threads[0].branch).toBe(fixThread.branch);
});

test('a move is refused when only the target clone encrypts', async () => {
  const fixture = await startKeeperFixture();
  await installCipher(await cloneIntoBeta(fixture));
  writeFiles(await fixture.openWorktree(), { 'secrets/new': 'plain' });
  await expect(fixture.move()).rejects.toThrow('filter.cipher.clean');
});

test('hooks and settings hold after a move, and the move commits nothing past a pre-commit hook', async () => {
  const { openWorktree, move, clone } = await startKeeperFixture();
  const path = await openWorktree();
  installHook(clone, '.git/hooks/pre-commit');
  const value = 'a "quoted" \\ value # with\nlines';
  await runGit(clone, 'config', 'scanner.My "rules".pattern', value);
  await runGit(clone, 'config', 'extensions.worktreeConfig', 'true');
  await runGit(path, 'config', '--worktree', 'remote.origin.pushurl', '/disabled');
  writeFiles(path, { draft: '1' });
  await runGit(path, 'add', 'draft');

  const [{ path: movedPath, wip }] = (await move()).threads[0].worktrees;

  expect([wip, await runGit(movedPath, 'status', '--porcelain')]).toEqual([false, '?? draft']);
  await expect(commitFiles(movedPath, {})).rejects.toThrow('rejected by the hook');
  expect(await runGit(movedPath, 'config', 'scanner.My "rules".pattern')).toBe(value);
  expect(await runGit(movedPath, 'remote', 'get-url', '--push', 'origin')).toBe('/disabled');
});

test("an existing clone must have the source's hooks, and is given a hooks path that lies in the worktree", async () => {
  const fixture = await startKeeperFixture();
  const { openWorktree, move, clone } = fixture;
  await cloneIntoBeta(fixture);
  const path = await openWorktree();
  installHook(clone, '.git/hooks/pre-push');
  await expect(move()).rejects.toThrow('hooks/pre-push');

  rmSync(join(clone, '.git/hooks/pre-push'));
  installHook(path, 'build/hooks/pre-commit');
  await runGit(clone, 'config', 'core.hooksPath', 'build/hooks');
  const [{ path: movedPath }] = (await move()).threads[0].worktrees;
  await expect(commitFiles(movedPath, { a: '1' })).rejects.toThrow('rejected by the hook');
});

test('a restored backup is decrypted and goes on encrypting, without the original clone', async () => {
  const { runJob, path, clone } = await startWithCipher();
  writeFiles(path, { 'secrets/unsaved': 'second' });
  await runJob('run_maintenance');
  rmSync(clone, { recursive: true });
  const [{ id }] = (await runJob('list_saved_work', fixThread)).saved;
  const restoredPath = (await runJob('restore', { mood: 'alpha', id })).path;
  expect(readText(restoredPath, 'secrets/unsaved')).toBe('second');
  await commitFiles(restoredPath, {});
  expect(await runGit(restoredPath, 'show', 'HEAD:secrets/unsaved')).toBe('frpbaq');
});
