import {
  appendFileSync,
  chmodSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listBackups } from '../../backup/catalog.ts';
import { startDailyBackups } from '../../backup/schedule.ts';
import { resolveHome } from '../../cli/home.ts';
import { createClient } from '../../protocol/client/client.ts';
import { createManualClock, startBareControl } from '../support/control.ts';
import { createConversation } from '../support/conversation.ts';
import { commitFiles, createRemote, runGit } from '../support/git.ts';
import { mainFile, runCommand, spawnServer, startMagenta } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';
import { createEmptyHost, createStoppedHome, createStoppedHost, listMembers } from './homes.ts';

// These start two servers and some twenty programs each.
vi.setConfig({ testTimeout: 240_000 });

const hourMs = 3_600_000;
const isRoot = process.getuid() === 0;

/** A server in which the agent has a session, and a thread has unpushed work. */
async function startServerWithWork() {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  writeFiles(mood.directory, {
    'note.txt': 'Only the session has: cardamom',
    'package.json': '{}',
    'node_modules/big/index.js': '',
  });
  magenta.model.script = ({ results }) =>
    results.length > 0 ? 'I have read it.' : { tool: 'Bash', input: { command: 'cat note.txt; rm note.txt' } };
  await mood.ask('@magent read the note');
  magenta.model.script = () => 'Done.';
  await magenta.owner.addRepo(mood.slug, { url: (await createRemote(magenta.root)).bare, confirm: true });
  const thread = await mood.openThread('Rye');
  const { path } = await magenta.owner.worktree(thread.slug);
  const unpushed = await commitFiles(path, { 'rye.txt': 'rye' });
  writeFiles(path, { '.env': 'OVEN=hot', 'draft.txt': 'draft' });
  writeFiles(magenta.env.HOME, { '.claude/projects/-mine/0a0a0a0a-1111-4222-8333-444444444444.jsonl': 'my own' });
  return { magenta, mood, thread, unpushed };
}

createTestRequiring('git', 'tar')(
  'a backup of a running server restores into an empty home, where the agent resumes its session',
  async () => {
    const { magenta, mood, thread, unpushed } = await startServerWithWork();
    const image = await sharp({ create: { width: 2, height: 2, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    const { hash } = await magenta.owner.upload(new Blob([image]));
    await magenta.owner.say(mood.slug, '', undefined, { attachments: [hash] });
    const { token } = await magenta.signInAs('grace');
    const backupRoot = createTempDirectory();
    expect(await magenta.run(['backup', '--to', backupRoot])).toMatchObject({ exitCode: 0, stderr: '' });
    expect((await magenta.run(['restore', '--from', backupRoot])).stderr).toContain('is running');
    await magenta.stop();
    expect((await magenta.run(['restore', '--from', backupRoot])).stderr).toContain('already has Moods');
    for (const path of [magenta.home, magenta.env.HOME]) rmSync(path, { recursive: true });

    const root = createTempDirectory();
    const env = { ...magenta.env, ...createBareEnvironment(root), MAGENTA_HOME: join(root, 'elsewhere') };
    expect(await runCommand(['restore', '--from', backupRoot], env)).toMatchObject({ exitCode: 0, stderr: '' });
    const listSessions = (cwd) => globSync('.claude/projects/*/*.jsonl', { cwd });
    expect(listSessions(join(env.MAGENTA_HOME, 'sandbox/agents/magent'))).toHaveLength(1);
    expect(listSessions(env.HOME)).toEqual([]);
    const { url } = await spawnServer(process.execPath, [mainFile, 'up', '--port', '0'], env);
    const grace = createClient(url, token);
    await createConversation(() => grace, mood).ask('@magent what did it say?');
    expect(magenta.model.requests.at(-1).all).toContain('cardamom');
    expect((await fetch(`${url}/media/${hash}`)).status).toBe(200);

    const { path } = await grace.worktree(thread.slug);
    expect(path).toContain(env.MAGENTA_HOME);
    expect([await runGit(path, 'rev-parse', 'HEAD'), await runGit(path, 'status', '--short')]).toEqual([
      unpushed,
      '?? draft.txt',
    ]);
    expect(readFileSync(join(path, '.env'), 'utf8')).toBe('OVEN=hot');
    expect(existsSync(join(env.MAGENTA_HOME, 'moods/kitchen/node_modules'))).toBe(false);
    expect((await runCommand(['restore', thread.slug], env)).stdout).toContain('commits: 1');
    expect((await runCommand(['verify'], env)).stdout).toContain('every projection matches');
  },
);

createTestRequiring('git', 'tar')(
  "an embedded server's backup restores to a host, and that host's backup to another host",
  async ({ skip }) => {
    if (!isRoot) skip('needs root');
    const { magenta } = await startServerWithWork();
    const [host, next] = [createEmptyHost(), createEmptyHost()];
    const { stdout: embedded } = await magenta.run(['backup']);
    expect((await magenta.run(['restore', '--from', embedded, '--home', host])).stdout).toContain(
      'keeps its own config',
    );
    writeFiles(host, { 'secrets/MODEL_KEY': 'key', 'settings/workbench/ssh_host_ed25519_key': 'host key' });
    const { stdout: hosted } = await magenta.run(['backup', '--home', host]);
    expect((await magenta.run(['restore', '--from', hosted, '--home', createTempDirectory()])).stderr).toContain(
      'is no host',
    );
    expect((await magenta.run(['restore', '--from', hosted, '--home', next])).exitCode).toBe(0);

    const getOwnerUid = (pattern) => statSync(globSync(join(next, pattern))[0]).uid;
    const paths = [
      'control/record.db',
      'homes/emergent-magent/.claude/projects/*/*.jsonl',
      'homes/workbench/.keeper',
      'moods/kitchen/app',
      'secrets/MODEL_KEY',
    ];
    expect(paths.map(getOwnerUid)).toEqual([3001, 2001, 3002, 3002, 0]);
    const readRestored = (path) => readFileSync(join(next, path), 'utf8');
    expect(readRestored('moods/kitchen/threads/rye/app/.git')).toBe('gitdir: /moods/kitchen/app/.git/worktrees/app\n');
    expect(readRestored('settings/workbench/ssh_host_ed25519_key')).toBe('host key');
    expect(readRestored('control.key')).toBe(readFileSync(join(magenta.home, 'control.key'), 'utf8'));
  },
);

createTestRequiring('git', 'tar')('a backup excludes only generated directories that git does not track', async () => {
  const { home, run } = createStoppedHost();
  const app = join(home, 'moods/kitchen/app');
  mkdirSync(app, { recursive: true });
  await runGit(app, 'init');
  await commitFiles(app, { 'vendored/package.json': '{}', 'vendored/node_modules/a.js': '' });
  await runGit(app, 'branch', 'chore/node_modules');
  await runGit(app, 'worktree', 'add', '../thread');
  const generatedPaths = [
    'app/node_modules/b.js',
    'thread/node_modules/b.js',
    'app/.venv/pyvenv.cfg',
    'app/__pycache__/c.pyc',
  ];
  const otherPaths = ['app/package.json', 'thread/package.json', 'notes/node_modules/d.md', 'notes/.venv'];
  writeFiles(
    join(home, 'moods/kitchen'),
    Object.fromEntries([...generatedPaths, ...otherPaths].map((path) => [path, ''])),
  );
  const program = './emergent-magent/.local/lib/node_modules/pi/node_modules/e/.cache';
  writeFiles(join(home, 'homes'), { [program]: '', 'emergent-magent/.cache/f': '' });

  const { stdout: backup } = await run('backup');
  const moods = (await listMembers(backup, 'moods')).map((path) => path.replace('./kitchen/', ''));
  const tracked = ['app', 'thread'].map((clone) => `${clone}/vendored/node_modules/a.js`);
  expect(moods).toEqual(expect.arrayContaining([...otherPaths, ...tracked, 'app/.git/refs/heads/chore/node_modules']));
  expect(moods.filter((path) => generatedPaths.includes(path))).toEqual([]);
  expect((await listMembers(backup, 'homes')).filter((path) => path.includes('.cache'))).toEqual([program]);
});

createTestRequiring('tar')("a host's backup follows no link in control's directory", async () => {
  const { home, run } = createStoppedHost();
  symlinkSync('../secrets', join(home, 'control/media'));
  symlinkSync('../secrets/KEY', join(home, 'control/last-backup.json.part'));
  const { stdout: backup, stderr, exitCode } = await run('backup');
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('control/media: A link')]);
  expect(readdirSync(backup)).not.toContain('media.tar');
  expect(readFileSync(join(home, 'secrets/KEY'), 'utf8')).toBe('secret');

  rmSync(join(home, 'control/media'));
  writeFiles(home, { 'control/media/image': '' });
  expect(await listMembers((await run('backup')).stdout, 'media')).toContain('./image');

  renameSync(join(home, 'control/record.db'), join(home, 'secrets/other.db'));
  symlinkSync('../secrets/other.db', join(home, 'control/record.db'));
  expect(await run('backup')).toMatchObject({ stdout: '', stderr: expect.stringContaining('record.db is a link') });
});

createTestRequiring('tar')('a restore on a host writes through no link', async ({ skip }) => {
  if (!isRoot) skip('needs root');
  const from = createStoppedHome();
  writeFiles(from.home, { 'media/image': '', 'keeper/state': '' });
  const { stdout: backup } = await from.run(['backup']);
  const { home, run } = createStoppedHost();
  mkdirSync(join(home, 'homes/workbench'));
  symlinkSync(join(home, 'secrets/KEY'), join(home, 'control/record.db.part'));
  for (const path of ['control/media', 'homes/workbench/.keeper']) {
    symlinkSync(join(home, 'secrets'), join(home, path));
    expect((await run('restore', '--from', backup)).stderr).toContain(`${path} is a link`);
    rmSync(join(home, path));
  }
  expect((await run('restore', '--from', backup)).exitCode).toBe(0);
  expect(readdirSync(join(home, 'secrets'))).toEqual(['KEY']);
  expect(readFileSync(join(home, 'secrets/KEY'), 'utf8')).toBe('secret');
});

createTestRequiring('tar', 'setpriv')(
  'an unreadable directory is named, the rest is archived, and the status reports it',
  async () => {
    const bare = await startBareControl();
    const home = bare.root;
    writeFiles(home, {
      'magenta.yaml': 'people: []',
      'control.key': 'key',
      'moods/a/note': '',
      'moods/a/unreadable/x': '',
    });
    // Without these two capabilities, file permissions apply to root.
    const asUser = isRoot ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
    const [program, ...args] = [...asUser, process.execPath, mainFile, 'backup', '--keep', '1', '--home', home];
    const runBackup = () =>
      execa(program, args, { env: createBareEnvironment(createTempDirectory()), extendEnv: false, reject: false });
    const getStatus = () => bare.owner.send('GET', '/api/status');
    const completeBackup = (await runBackup()).stdout;
    const { at } = (await getStatus()).backup;
    expect(at).toBeDefined();

    chmodSync(join(home, 'moods/a/unreadable'), 0);
    const earlier = (await runBackup()).stdout;
    const { stdout, stderr, exitCode } = await runBackup();
    expect([completeBackup, earlier, stdout].map(existsSync)).toEqual([true, false, true]);
    chmodSync(join(home, 'moods/a/unreadable'), 0o700);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('moods/a/unreadable: Cannot open')]);
    expect(await listMembers(stdout, 'moods')).toContain('./a/note');
    await bare.restart();
    expect(await getStatus()).toMatchObject({
      backup: { at, failedAt: expect.any(String) },
      problems: [expect.stringContaining('moods/a/unreadable')],
    });
    const metrics = await (await fetch(`${bare.url}/api/metrics`)).text();
    expect(metrics).toContain(`magenta_last_backup_seconds ${Date.parse(at) / 1000}\n`);
    expect(metrics).toContain('magenta_backup_failed 1');
    await runBackup();
    expect((await getStatus()).problems).toEqual([]);
  },
);

createTestRequiring('restic', 'tar')('a backup is uploaded to a restic repository, and restored from it', async () => {
  const { root, run } = createStoppedHome();
  const env = { RESTIC_PASSWORD: 'a-password', MAGENTA_RESTIC: join(root, 'repository') };
  expect(await run(['backup'], env)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('restic failed') });
  await execa('restic', ['--repo', env.MAGENTA_RESTIC, 'init'], { env: { ...env, HOME: root } });
  expect(await run(['backup'], env)).toMatchObject({ exitCode: 0, stderr: '' });
  const home = join(root, 'other');
  expect(await run(['restore', '--from', 'latest', '--home', home], env)).toMatchObject({ exitCode: 0, stderr: '' });
  expect(readdirSync(home).sort()).toEqual(['control.key', 'magenta.yaml', 'moods', 'record.db', 'up.lock']);
  expect(readFileSync(join(home, 'moods/kitchen/note.txt'), 'utf8')).toBe('note');
});

createTestRequiring('tar')(
  "only a server's own oldest backups are removed, and a damaged one restores nothing",
  async () => {
    const { root, home, run } = createStoppedHome();
    mkdirSync(join(home, 'backups/by-hand'), { recursive: true });
    const backups = [];
    for (let count = 0; count < 3; count++) backups.push((await run(['backup', '--keep', '2'])).stdout);
    expect(readdirSync(join(home, 'backups')).sort()).toEqual([
      ...backups.slice(1).map((path) => basename(path)),
      'backup.lock',
      'by-hand',
    ]);
    expect(statSync(backups[2]).mode & 0o777).toBe(0o700);
    expect((await run(['backup', '--to', join(home, 'moods/kitchen')])).stderr).toContain('inside the Moods');

    appendFileSync(join(backups[2], 'moods.tar'), 'x');
    const other = join(root, 'other');
    expect((await run(['restore', '--from', backups[2], '--home', other])).stderr).toMatch(/moods\.tar .* damaged/);
    expect(readdirSync(other)).toEqual([]);
  },
);

test('a running server backs itself up once a day', async () => {
  const { home } = createStoppedHome();
  const clock = createManualClock(Date.now());
  let timerCount = 0;
  const after = (ms, task) => ++timerCount && clock.after(ms, task);
  onTestFinished(startDailyBackups(resolveHome(home), { ...clock, after }));
  async function countBackupsAfter(ms) {
    const before = timerCount;
    clock.advance(ms);
    await expect.poll(() => timerCount).toBeGreaterThan(before);
    return listBackups(join(home, 'backups')).length;
  }
  expect([
    await countBackupsAfter(hourMs),
    await countBackupsAfter(20 * hourMs),
    await countBackupsAfter(4 * hourMs),
  ]).toEqual([1, 1, 2]);
});
