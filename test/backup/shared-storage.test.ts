// Backup directories and restic repositories that several servers, or an interrupted restic, have used.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { createTestRequiring } from '../support/programs.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';
import { createStoppedHome, interceptMoodsArchive, restoreToNewHome } from './homes.ts';

vi.setConfig({ testTimeout: 240_000 });
const test = createTestRequiring('restic', 'tar');

async function createRepository() {
  const root = createTempDirectory();
  const repository = join(root, 'repository');
  const env = { RESTIC_PASSWORD: 'a-password', MAGENTA_RESTIC: repository };
  const runRestic = (args, options) =>
    execa('restic', ['--repo', repository, ...args], { env: { ...env, HOME: root }, ...options });
  await runRestic(['init']);
  const listLocks = () => readdirSync(join(repository, 'locks')).filter((name) => !name.includes('tmp'));
  /** Starts the restic command `args`, which holds a lock while it waits for its standard input. */
  async function startLockHolder(args) {
    const subprocess = runRestic(args, { reject: false });
    onTestFinished(() => void subprocess.kill('SIGKILL'));
    await expect.poll(listLocks).toHaveLength(1);
    return { subprocess };
  }
  return { env, listLocks, startLockHolder };
}

const readNote = ({ moodDirectory }) => readFileSync(join(moodDirectory, 'note.txt'), 'utf8');

test('the lock of a running restic postpones pruning, and that of a killed one is removed', async () => {
  const { env, listLocks, startLockHolder } = await createRepository();
  const { run } = createStoppedHome();
  const { subprocess } = await startLockHolder(['backup', '--stdin']);
  expect(await run(['backup'], env)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('the next backup removes'),
  });
  expect(listLocks()).toHaveLength(1);

  subprocess.kill('SIGKILL');
  await subprocess;
  expect(await run(['backup'], env)).toMatchObject({ exitCode: 0, stderr: '' });
  expect(listLocks()).toEqual([]);
});

test('a backup waits while another restic holds an exclusive lock', async () => {
  const { env, startLockHolder } = await createRepository();
  const { subprocess } = await startLockHolder(['key', 'passwd']);
  const backup = createStoppedHome().run(['backup'], env);
  const [warning] = await once(backup.stderr, 'data');
  expect(`${warning}`).toContain('Waiting for it');
  subprocess.kill('SIGKILL');
  expect((await backup).exitCode).toBe(0);
  expect(readNote(await restoreToNewHome('latest', env))).toBe('note');
});

test("the latest backup is one server's newest complete one, in a directory and in a repository", async () => {
  const { env } = await createRepository();
  const backupRoot = createTempDirectory();
  const [first, second] = [
    createStoppedHome(),
    createStoppedHome({ 'control.key': 'other', 'moods/kitchen/note.txt': 'other' }),
  ];
  const backupArgs = ['backup', '--to', backupRoot];
  await first.run(backupArgs, env);
  const interception = await interceptMoodsArchive((attempt) =>
    writeFiles(first.home, { [`keeper/trash/${attempt}.json`]: '{}', 'moods/kitchen/note.txt': 'partial' }),
  );
  expect((await first.run(backupArgs, { ...env, ...interception })).exitCode).toBe(1);
  for (const source of [backupRoot, 'latest']) {
    const restored = await restoreToNewHome(source, env);
    expect([readNote(restored), restored.output]).toEqual([
      'note',
      expect.stringMatching(/A newer backup .* is partial/),
    ]);
  }

  await second.run(backupArgs, env);
  for (const source of [backupRoot, 'latest']) {
    const home = createTempDirectory();
    const { exitCode, stderr } = await first.run(['restore', '--from', source, '--home', home], env);
    expect([exitCode, stderr, readdirSync(home)]).toEqual([1, expect.stringContaining('from 2 servers'), []]);
    const [, olderChoice] = [...stderr.matchAll(/--from (\S+)/g)].map((match) => match[1]);
    expect(readNote(await restoreToNewHome(olderChoice, env))).toBe('note');

    writeFiles(home, { 'control.key': 'key' });
    expect((await first.run(['restore', '--from', source, '--home', home], env)).exitCode).toBe(0);
    expect(readNote({ moodDirectory: join(home, 'moods/kitchen') })).toBe('note');
  }
});
