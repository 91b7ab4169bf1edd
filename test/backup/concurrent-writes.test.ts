import {
  appendFileSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { createClient } from '../../protocol/client/client.ts';
import { commitFiles, createRemote, runGit } from '../support/git.ts';
import { mainFile, runCommand, spawnServer, startMagenta } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { writeFiles } from '../support/temp-files.ts';
import { createStoppedHome, interceptMoodsArchive, listMembers, restoreToNewHome } from './homes.ts';

vi.setConfig({ testTimeout: 240_000 });
const test = createTestRequiring('git', 'tar');

const isComplete = (backup) => JSON.parse(readFileSync(join(backup, 'backup.json'), 'utf8')).whole;

test('a thread that is closed and one that is moved during a backup are restored with all their work', async () => {
  const magenta = await startMagenta();
  const [kitchen, garden] = [await magenta.createMood(), await magenta.createMood('Garden')];
  const files = { 'package.json': '{}', '.gitignore': '.env\nnode_modules\n' };
  await magenta.owner.addRepo(kitchen.slug, {
    url: (await createRemote(magenta.root, 'app', files)).bare,
    confirm: true,
  });
  const [closed, moved] = [await kitchen.openThread('Rye'), await kitchen.openThread('Spelt')];
  writeFiles((await magenta.owner.worktree(closed.slug)).path, { '.env': 'OVEN=hot', 'node_modules/a/index.js': '' });
  const unpushedCommit = await commitFiles((await magenta.owner.worktree(moved.slug)).path, { 'spelt.txt': 'spelt' });
  const { token } = await magenta.signInAs('ada');

  const interception = await interceptMoodsArchive(async (attempt) => {
    if (attempt > 1) return;
    expect(await magenta.owner.closeThread(closed.slug)).toMatchObject({ worktrees: [{ removed: true }] });
    await magenta.owner.moveThread(moved.slug, { to: garden.slug });
  });
  const { stdout: backup, exitCode } = await runCommand(['backup'], { ...magenta.env, ...interception });
  expect([exitCode, isComplete(backup)]).toEqual([0, true]);
  expect((await listMembers(backup, 'keeper')).filter((path) => path.includes('node_modules'))).toEqual([]);
  await magenta.stop();

  const { home, env } = await restoreToNewHome(backup, magenta.model.env);
  rmSync(magenta.home, { recursive: true });
  const { url } = await spawnServer(process.execPath, [mainFile, 'up', '--port', '0'], env);
  const { path } = await createClient(url, token).worktree(moved.slug);
  expect([path, await runGit(path, 'rev-parse', 'HEAD')]).toEqual([
    join(home, 'moods/garden/threads/spelt/app'),
    unpushedCommit,
  ]);
  const [envFile] = globSync(join(home, 'keeper/trash/*/files/.env'));
  expect(readFileSync(envFile, 'utf8')).toBe('OVEN=hot');
});

test('a backup is partial if a thread is closed during every attempt', async () => {
  const { home, run } = createStoppedHome();
  const env = await interceptMoodsArchive((attempt) => writeFiles(home, { [`keeper/trash/${attempt}.json`]: '{}' }));
  const { stdout: backup, stderr, exitCode } = await run(['backup'], env);
  expect([exitCode, isComplete(backup)]).toEqual([1, false]);
  expect(stderr).toContain('closed or moved during each of 5 attempts');
});

for (const journalMode of ['wal', 'delete'])
  test(`a SQLite file in ${journalMode} mode that is being written is restored as of one commit`, async () => {
    const { moodDirectory, run } = createStoppedHome();
    const database = new Database(join(moodDirectory, 'bank [1].db'));
    const rowCount = 5000;
    database.exec(`PRAGMA journal_mode = ${journalMode}; PRAGMA synchronous = off; PRAGMA wal_autocheckpoint = 1;
      CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance, padding);
      WITH RECURSIVE ids(id) AS (SELECT 1 UNION SELECT id + 1 FROM ids WHERE id < ${rowCount})
      INSERT INTO accounts SELECT id, 0, zeroblob(4000) FROM ids`);
    const transfer = database.prepare(
      `UPDATE accounts SET balance = balance + iif(id = 1, 1, -1) WHERE id IN (1, ${rowCount})`,
    );
    const timer = setInterval(() => transfer.run(), 2);
    onTestFinished(() => {
      clearInterval(timer);
      database.close();
    });
    const result = await run(['backup'], await interceptMoodsArchive(() => transfer.run()));
    clearInterval(timer);
    expect(result).toMatchObject({ exitCode: 0, stderr: '' });

    const restored = await restoreToNewHome(result.stdout);
    expect(readdirSync(restored.moodDirectory).sort()).toEqual(['bank [1].db', 'note.txt']);
    const copy = new Database(join(restored.moodDirectory, 'bank [1].db'));
    onTestFinished(() => void copy.close());
    expect(copy.pragma('integrity_check', { simple: true })).toBe('ok');
    expect(copy.prepare('SELECT sum(balance) total, max(balance) > 0 hasTransfers FROM accounts').get()).toEqual({
      total: 0,
      hasTransfers: 1,
    });
  });

test('a FIFO in place of the journal of a changed database makes the backup partial, and does not block it', async () => {
  const { moodDirectory, run } = createStoppedHome();
  const file = join(moodDirectory, 'app.db');
  async function createDatabase() {
    new Database(file).exec('CREATE TABLE a (b)').close();
    await execa('mkfifo', [`${file}-journal`]);
  }
  const result = await run(['backup'], await interceptMoodsArchive(createDatabase));
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('app.db-journal is not a regular file'),
  });
});

test('a changed database that SQLite cannot read makes the backup partial', async () => {
  const { moodDirectory, run } = createStoppedHome();
  const database = new Database(join(moodDirectory, 'locked.db')).exec(
    'PRAGMA locking_mode = exclusive; CREATE TABLE a (b)',
  );
  onTestFinished(() => void database.close());
  const result = await run(['backup'], await interceptMoodsArchive(() => database.exec('INSERT INTO a VALUES (1)')));
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/locked\.db: .*database is locked/) });
});

test('files that change are named, and a renamed clone and a new commit are archived', async () => {
  const { moodDirectory, run } = createStoppedHome({
    'moods/kitchen/server.log': 'one',
    'moods/kitchen/[id]*.txt': 'constant',
  });
  const clone = join(moodDirectory, 'app');
  mkdirSync(clone);
  await runGit(clone, 'init');
  await commitFiles(clone, { 'a.txt': 'a' });
  let newCommit = '';
  const env = await interceptMoodsArchive(async () => {
    appendFileSync(join(moodDirectory, 'server.log'), 'two');
    renameSync(clone, `${clone}2`);
    newCommit = await commitFiles(`${clone}2`, { 'b.txt': 'b' });
  });
  writeFiles(moodDirectory, { 'other/.git/index.lock': '' });
  const { stdout, stderr, exitCode } = await run(['backup', '--json'], env);
  const { directory, changed } = JSON.parse(stdout);
  expect([exitCode, changed]).toEqual([0, [join(clone, 'a.txt'), join(moodDirectory, 'server.log')]]);
  expect(stderr).toContain('server.log');
  expect((await listMembers(directory, 'moods')).filter((path) => path.includes('[id]'))).toHaveLength(1);

  const restored = await restoreToNewHome(directory);
  expect(restored.output).toContain('server.log');
  expect(await runGit(join(restored.moodDirectory, 'app2'), 'rev-parse', 'HEAD')).toBe(newCommit);
  await runGit(join(restored.moodDirectory, 'app2'), 'fsck', '--strict');
  expect(existsSync(join(restored.moodDirectory, 'other/.git/index.lock'))).toBe(false);
});
