// A clone that is renamed by hand.
import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

test('after its clone is renamed, a thread keeps its backups, status, submodules, push and move', async () => {
  const { runJob, openWorktree, move, clone, root, warnings } = await startKeeperFixture();
  const path = await openWorktree();
  await runGit(path, 'submodule', 'add', (await createRemote(root, 'lib')).bare, 'lib');
  await commitFiles(path, {});
  writeFiles(path, { draft: '1' });
  renameSync(clone, `${clone}2`);

  await runJob('run_maintenance');

  const { saved } = await runJob('list_saved_work', fixThread);
  expect(saved).toMatchObject([{ repo: 'app2', files: { paths: ['draft'] } }]);
  expect((await runJob('read_work_status', fixThread)).work).toMatchObject([{ repo: 'app2', path, ahead: 1 }]);
  expect(await runJob('open_worktree', { ...fixThread, repo: 'app2', mayRunSetup: true })).toMatchObject({
    path,
    created: false,
  });
  expect(await runGit(join(path, 'lib'), 'status', '--porcelain')).toBe('');
  await runJob('push', { ...fixThread, repo: 'app2' });
  expect(readText((await move()).threads[0].worktrees[0].path, 'draft')).toBe('1');
  expect(warnings).toEqual([]);
});

test('a copy of a clone does not take over its worktrees', async () => {
  const { runJob, openWorktree, clone } = await startKeeperFixture();
  await openWorktree();
  cpSync(clone, join(clone, '../a-copy'), { recursive: true });
  expect((await runJob('read_work_status', fixThread)).work).toMatchObject([{ repo: 'app' }]);
});

test('the trash of a closed thread is restored into the renamed clone', async () => {
  const { runJob, openWorktree, close, clone } = await startKeeperFixture();
  writeFiles(await openWorktree(), { '.env': 'A=1' });
  await close();
  renameSync(clone, `${clone}2`);
  const [{ repo, path }] = (await runJob('reopen', fixThread)).restored;
  expect([repo, readText(path, '.env')]).toEqual(['app2', 'A=1']);
});
