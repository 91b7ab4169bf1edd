import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const hourMs = 3_600_000;

test('a backup modifies no index, and restores all work after the Mood and the remote are deleted', async () => {
  const { runJob, clone, openWorktree, moods, bare, warnings } = await startKeeperFixture();
  const listSavedWork = async () => (await runJob('list_saved_work', { mood: 'alpha' })).saved;
  const path = await openWorktree();
  await runJob('run_maintenance');
  expect(await listSavedWork()).toEqual([]);

  await commitFiles(path, { thread: 'committed' });
  writeFiles(path, { draft: 'in the thread' });
  await runGit(path, 'init', 'inner');
  writeFiles(path, { 'inner/a': 'nested' });
  writeFiles(clone, { 'README.md': 'stashed' });
  await runGit(clone, 'stash');
  writeFiles(clone, { 'README.md': 'staged' });
  await runGit(clone, 'add', '.');
  writeFiles(clone, { 'README.md': 'edited', fresh: 'untracked' });
  const readIndexes = () => ['index', 'worktrees/app/index'].map((name) => readFileSync(join(clone, '.git', name)));
  const originalIndexes = readIndexes();
  await runJob('run_maintenance');
  await runJob('run_maintenance');
  expect(readIndexes()).toEqual(originalIndexes);
  const saved = await listSavedWork();
  expect(saved).toHaveLength(3);

  for (const deletedPath of [join(moods, 'alpha'), bare]) rmSync(deletedPath, { recursive: true });
  const restoreBackup = async (thread, repo) =>
    (
      await runJob('restore', {
        mood: 'alpha',
        id: saved.find((entry) => entry.thread === thread && entry.repo === repo).id,
      })
    ).path;
  const restoredPath = await restoreBackup(undefined, 'app');
  expect([readText(restoredPath, 'README.md'), readText(restoredPath, 'fresh')]).toEqual(['edited', 'untracked']);
  const contents = await runGit(
    restoredPath,
    'show',
    ':README.md',
    'recovered-stash-0:README.md',
    `${fixThread.branch}:thread`,
  );
  expect(contents).toBe('stagedstashedcommitted');
  await runGit(restoredPath, 'fsck', '--full');
  expect(readText(await restoreBackup('fix', 'app'), 'draft')).toBe('in the thread');
  expect(readText(await restoreBackup('fix', 'app/inner'), 'a')).toBe('nested');
  writeFiles(restoredPath, { fresh: 'newer' });
  expect(readText(await restoreBackup(undefined, 'app'), 'fresh')).toBe('newer');
  expect(warnings).toEqual([]);
});

test('backups are reduced to daily after 2 days and expire after 30, but unsaved work always has one', async () => {
  const { runJob, clone, clock, warnings } = await startKeeperFixture();
  async function countBackupsAfter(hours) {
    clock.now += hours * hourMs;
    await runJob('run_maintenance');
    return (await runJob('list_saved_work', { mood: 'alpha' })).saved.length;
  }
  clock.now = Date.UTC(2030, 0, 1);
  for (const count of [1, 2, 3]) {
    writeFiles(clone, { draft: `${count}` });
    expect(await countBackupsAfter(1)).toBe(count);
  }
  expect(await countBackupsAfter(72)).toBe(2);
  expect(await countBackupsAfter(31 * 24)).toBe(1);
  rmSync(join(clone, 'draft'));
  expect(await countBackupsAfter(31 * 24)).toBe(0);
  expect(warnings).toEqual([]);
});

test('hourly backups of a changing untracked file add no object to the clone', async () => {
  const { runJob, openWorktree, clone, clock, warnings } = await startKeeperFixture();
  const path = await openWorktree();
  const objectCounts = await runGit(clone, 'count-objects', '--verbose');
  const versions = [randomBytes(100_000), randomBytes(100_000)];
  for (const version of versions) {
    writeFileSync(join(path, 'data.bin'), version);
    clock.now += hourMs;
    await runJob('run_maintenance');
  }
  expect(await runGit(clone, 'count-objects', '--verbose')).toBe(objectCounts);
  for (const [index, { id }] of (await runJob('list_saved_work', fixThread)).saved.toReversed().entries()) {
    const restoredPath = (await runJob('restore', { mood: 'alpha', id })).path;
    expect(readFileSync(join(restoredPath, 'data.bin')).equals(versions[index])).toBe(true);
  }
  expect((await runJob('list_saved_work', fixThread)).saved).toHaveLength(2);
  expect(warnings).toEqual([]);
});

test('loose files are backed up when they change, and are restored as a plain directory', async () => {
  const { runJob, openWorktree, moods, clock, warnings } = await startKeeperFixture();
  await openWorktree();
  await runGit(moods, 'init', 'alpha/vendor/empty-repo');
  writeFiles(join(moods, 'alpha'), {
    ...{ '.gitignore': '*.log\n', '.gitattributes': '* text\n', 'notes/plan.md': 'one\r\n', 'node_modules/a': '' },
    ...{ 'threads/fix/draft.md': 'two', 'threads/fix/debug.log': '' },
  });
  await runJob('run_maintenance');
  await runJob('run_maintenance');
  const { saved } = await runJob('list_saved_work', { mood: 'alpha' });
  const [moodBackup, threadBackup] = [undefined, 'fix'].map((name) => saved.find(({ thread }) => thread === name));
  expect(saved).toHaveLength(2);
  expect(moodBackup.files.paths).toEqual(['.gitattributes', '.gitignore', 'notes/plan.md']);
  writeFiles(moods, { 'alpha/threads/fix/draft.md': 'overwritten' });
  clock.now += hourMs;
  await runJob('run_maintenance');
  expect((await runJob('list_saved_work', fixThread)).saved).toHaveLength(2);

  rmSync(join(moods, 'alpha'), { recursive: true });
  expect(readText((await runJob('restore', { mood: 'alpha', id: moodBackup.id })).path, 'notes/plan.md')).toBe(
    'one\r\n',
  );
  const { path } = await runJob('restore', { mood: 'alpha', id: threadBackup.id });
  expect([readdirSync(path), readText(path, 'draft.md')]).toEqual([['draft.md'], 'two']);
  expect(warnings).toEqual([]);
});

test('the schedule creates backups without a request', async () => {
  const { runJob, clone } = await startKeeperFixture({ schedule: '* * * * * *' });
  writeFiles(clone, { draft: 'x' });
  await expect
    .poll(async () => (await runJob('list_saved_work', { mood: 'alpha' })).saved)
    .toMatchObject([{ cause: 'hourly' }]);
});
