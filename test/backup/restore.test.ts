import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { mountDisk } from '../soak/disk.ts';
import { commitFiles, runGit } from '../support/git.ts';
import { mainFile, runCommand, spawnServer } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { startSocialScenario } from '../support/social/social-scenario.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';
import { createEmptyHost, createStoppedHome, restoreToNewHome } from './homes.ts';

vi.setConfig({ testTimeout: 240_000 });
const test = createTestRequiring('git', 'tar');

const readText = (...segments) => readFileSync(join(...segments), 'utf8');

/** Node cannot remove a tree whose paths exceed the system's limit. */
const removeDeepTreeAfterTest = (directory) => onTestFinished(async () => void (await execa('rm', ['-rf', directory])));

test('a backup made by release 0.1.0 restores, except for its one overlong path', async () => {
  const backup = createTempDirectory();
  await execa('tar', [
    '-xzf',
    fileURLToPath(new URL('../fixtures/backups/0.1.0.tar.gz', import.meta.url)),
    '-C',
    backup,
  ]);
  const { home, env, moodDirectory, output } = await restoreToNewHome(backup);
  removeDeepTreeAfterTest(join(moodDirectory, 'deep'));
  // bsdtar can extract the overlong path, and GNU tar cannot. It must be named exactly if it is missing.
  const { stdout: extractedLeaf } = await execa('find', [moodDirectory, '-name', 'leaf']);
  expect(/could not be restored:\n.*kitchen\/deep\/.*name too long/.test(output)).toBe(extractedLeaf === '');
  expect([readText(home, 'control.key'), readText(home, 'runners/magent/state')]).toEqual([
    'key-of-a-test-server',
    'state',
  ]);
  expect(readdirSync(join(home, 'media'))).toHaveLength(1);
  const worktree = join(moodDirectory, 'threads/rye/app');
  expect([await runGit(worktree, 'log', '--format=%s'), await runGit(worktree, 'status', '--short')]).toEqual([
    'Add rye',
    '?? draft.txt',
  ]);
  await spawnServer(process.execPath, [mainFile, 'up', '--port', '0'], env);
  expect((await runCommand(['verify'], env)).stdout).toContain('every projection matches');
});

test('an overlong path is named and skipped, and a name that is not UTF-8 is kept', async ({ skip }) => {
  if (process.platform !== 'linux') skip('needs a file system that accepts any bytes in a name');
  const { moodDirectory, run } = createStoppedHome();
  const directoryName = 'd'.repeat(100);
  await execa('mkdir', ['-p', `${directoryName}/`.repeat(60)], { cwd: moodDirectory });
  removeDeepTreeAfterTest(join(moodDirectory, directoryName));
  const getLatin1Path = (directory) => Buffer.from(`${directory}/caf\xe9`, 'latin1');
  writeFileSync(getLatin1Path(moodDirectory), 'coffee');
  const { stdout: backup, stderr, exitCode } = await run(['backup']);
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/kitchen\/d+.*too long to be restored/)]);

  const restored = await restoreToNewHome(backup);
  removeDeepTreeAfterTest(join(restored.moodDirectory, directoryName));
  expect(restored.output).toContain('is partial');
  expect(restored.output).not.toContain('could not be restored');
  expect([readText(restored.home, 'control.key'), readText(restored.moodDirectory, 'note.txt')]).toEqual([
    'key',
    'note',
  ]);
  expect(readFileSync(getLatin1Path(restored.moodDirectory), 'utf8')).toBe('coffee');
});

test('a sparse file stays sparse in the backup and after the restore', async () => {
  const { moodDirectory, run } = createStoppedHome();
  truncateSync(join(moodDirectory, 'note.txt'), 3 * 2 ** 30);
  const { stdout: backup } = await run(['backup']);
  expect(statSync(join(backup, 'moods.tar')).size).toBeLessThan(2 ** 20);
  const { size, blocks } = statSync(join((await restoreToNewHome(backup)).moodDirectory, 'note.txt'));
  expect(size).toBe(3 * 2 ** 30);
  expect(blocks * 512).toBeLessThan(2 ** 20);
});

createTestRequiring(
  'tar',
  'unshare',
  'nsenter',
)('a backup is cancelled before it would fill its disk, and leaves no files', async () => {
  const { root, home, moodDirectory } = createStoppedHome();
  const disk = await mountDisk(join(root, 'disk'));
  await disk.fill(70 * 2 ** 20);
  writeFileSync(join(moodDirectory, 'large'), Buffer.alloc(40 * 2 ** 20, 1));
  const args = [
    ...disk.enter,
    process.execPath,
    mainFile,
    'backup',
    '--home',
    home,
    '--to',
    join(disk.path, 'backups'),
  ];
  const result = await execa('nsenter', args, { env: createBareEnvironment(root), extendEnv: false, reject: false });
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('would leave less than 52 MB free') });
  expect(readdirSync(disk.reach(join(disk.path, 'backups')))).toEqual(['backup.lock']);
});

test('no repository, worktree or symlink in a restored home refers to the old home', async () => {
  const { home, moodDirectory, run } = createStoppedHome();
  const clone = join(moodDirectory, '.projects/nested/app');
  mkdirSync(clone, { recursive: true });
  await runGit(clone, 'init', '--initial-branch=main');
  const firstCommit = await commitFiles(clone, { 'a.txt': 'a' });
  await runGit(clone, 'worktree', 'add', '-b', 'manual', join(moodDirectory, 'by hand'));
  await runGit(moodDirectory, 'clone', '--bare', clone, 'bare.git');
  await runGit(join(moodDirectory, 'bare.git'), 'worktree', 'add', join(moodDirectory, 'of-bare'));
  await runGit(moodDirectory, 'clone', '--shared', clone, 'shared');
  symlinkSync(clone, join(moodDirectory, 'shortcut'));
  writeFiles(home, { 'keeper/trash/a.json': JSON.stringify({ leaving: { path: clone } }) });

  const restored = await restoreToNewHome((await run(['backup'])).stdout);
  const restoredClone = join(restored.moodDirectory, '.projects/nested/app');
  expect(readlinkSync(join(restored.moodDirectory, 'shortcut'))).toBe(restoredClone);
  expect(JSON.parse(readText(restored.home, 'keeper/trash/a.json')).leaving.path).toBe(restoredClone);
  rmSync(home, { recursive: true });
  for (const name of ['by hand', 'of-bare', 'shared']) {
    await commitFiles(join(restored.moodDirectory, name), { 'b.txt': name });
    expect(await runGit(join(restored.moodDirectory, name), 'rev-parse', 'HEAD^')).toBe(firstCommit);
  }
  await runGit(join(restored.moodDirectory, 'shared'), 'push', 'origin', 'HEAD:refs/heads/pushed');
  expect(await runGit(restoredClone, 'show', 'pushed:b.txt')).toBe('shared');
  expect(await runGit(restoredClone, 'worktree', 'list')).not.toContain(home);
});

test('the sandbox homes are restored without their caches, to an embedded home and to a host', async () => {
  const session = '.claude/projects/-kitchen/0a0a0a0a-1111-4222-8333-444444444444.jsonl';
  const { run } = createStoppedHome({
    'magenta.yaml': 'agents: [{ name: magent }]',
    [`sandbox/agents/magent/${session}`]: 'session',
    'sandbox/agents/magent/.npm/package': '',
    'sandbox/keeper/.gitconfig': 'config',
    'sandbox/keeper/.cache/file': '',
  });
  const { stdout: backup } = await run(['backup']);
  const { home } = await restoreToNewHome(backup);
  expect(readText(home, 'sandbox/agents/magent', session)).toBe('session');
  expect(['agents/magent', 'keeper'].map((path) => readdirSync(join(home, 'sandbox', path)))).toEqual([
    ['.claude'],
    ['.gitconfig'],
  ]);
  if (process.getuid() !== 0) return;
  const host = createEmptyHost();
  await run(['restore', '--from', backup, '--home', host]);
  expect(statSync(join(host, 'homes/emergent-magent', session)).uid).toBe(2001);
});

test('a restored social agent has publishing off, and sends no draft that was approved before the backup', async () => {
  const muse = await startSocialScenario({ publishing: false });
  const post = { submolt: 'general', title: 'Tea', content: 'Only once.' };
  await muse.withRun((run) => run.call('moltbook_create_post', post));
  const [{ id }] = await muse.listDrafts();
  await muse.callApi('POST', `/outbox/${id}/approve`, {});
  await muse.callApi('PUT', '/publishing', { on: true });
  expect(await muse.listDrafts()).toMatchObject([{ state: 'approved' }]);
  const { root } = muse.bare;
  writeFiles(root, { 'magenta.yaml': 'people: []', 'control.key': 'key' });
  const { stdout: backup } = await runCommand(['backup', '--home', root], createBareEnvironment(createTempDirectory()));

  const { home, output } = await restoreToNewHome(backup);
  expect(output).toContain('magenta social publishing on');
  await muse.bare.restart(() => {
    rmSync(join(root, 'record.db-wal'), { force: true });
    copyFileSync(join(home, 'record.db'), join(root, 'record.db'));
  });
  expect(await muse.getStatus()).toMatchObject({ publishing: false });
  expect(await muse.listDrafts()).toMatchObject([{ state: 'expired', reasons: [expect.stringContaining('restored')] }]);
  expect((await muse.bare.owner.send('POST', '/api/verify', {})).faults).toEqual([]);
});

/** A home whose record names a session of magent, which is at `sessionPath` in the owner's home. */
function createHomeWithOwnerSession(sandbox) {
  const stoppedHome = createStoppedHome({ 'magenta.yaml': `{ sandbox: ${sandbox}, agents: [{ name: magent }] }` });
  const sessionId = '0a0a0a0a-1111-4222-8333-444444444444';
  const sessionPath = `.claude/projects/-kitchen/${sessionId}.jsonl`;
  const recordFile = join(stoppedHome.home, 'record.db');
  writeFiles(createBareEnvironment(stoppedHome.root).HOME, { [sessionPath]: 'session' });
  copyFileSync(new URL('../fixtures/formats/1/record.db', import.meta.url), recordFile);
  new Database(recordFile).exec(`UPDATE sessions SET id = '${sessionId}'`).close();
  return { ...stoppedHome, sessionPath };
}

for (const sandbox of [true, false])
  test(`a session from the owner's home is restored where an agent with sandbox: ${sandbox} reads it`, async () => {
    const { run, sessionPath } = createHomeWithOwnerSession(sandbox);
    const restored = await restoreToNewHome((await run(['backup'])).stdout);
    expect(readText(sandbox ? join(restored.home, 'sandbox/agents/magent') : restored.env.HOME, sessionPath)).toBe(
      'session',
    );
  });

for (const link of ['.claude', '.claude/projects', '.claude/projects/-kitchen'])
  test(`a restore writes no session through a symlink at ${link} in an agent's home`, async () => {
    const { root, home, run, sessionPath } = createHomeWithOwnerSession(true);
    const [linkPath, outsideDirectory] = [join(home, 'sandbox/agents/magent', link), join(root, 'outside')];
    for (const directory of [dirname(linkPath), outsideDirectory]) mkdirSync(directory, { recursive: true });
    symlinkSync(outsideDirectory, linkPath);
    const restored = await restoreToNewHome((await run(['backup'])).stdout);
    expect(readdirSync(outsideDirectory)).toEqual([]);
    expect(restored.output).toContain(`${sessionPath}: Not restored, because`);
    expect(readText(restored.moodDirectory, 'note.txt')).toBe('note');
  });
