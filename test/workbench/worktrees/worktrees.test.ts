import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commitFiles, runGit } from '../../support/git.ts';
import { getHostPid, isProcessAlive } from '../../support/processes.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

test('concurrent requests create one locked worktree, which is set up once, and only with mayRunSetup', async () => {
  const { runJob, clone, root } = await startKeeperFixture();
  writeFiles(root, { 'outside/secret': 'x' });
  symlinkSync(join(root, 'outside'), join(clone, 'link'));
  const setup = 'echo "ran$MAGENTA_GIT_TOKEN" >> runs.db';
  writeFiles(clone, { '.env': 'A=1', '.magenta.yaml': `copy: [.env, link/secret, absent]\r\nsetup: ${setup}\r\n` });
  const openWorktree = (mayRunSetup) => runJob('open_worktree', { ...fixThread, repo: 'app', mayRunSetup });
  const responses = await Promise.all([false, true, true, false].map(openWorktree));
  expect(responses.map(({ created, setup }) => `${created} ${setup.outcome}`)).toEqual([
    'true skipped',
    'false ran',
    'false none',
    'false none',
  ]);
  expect(responses[0].copied.paths).toEqual(['.env']);
  expect(readText(responses[0].path, 'runs.db')).toBe('ran\n');
  expect(await runGit(clone, 'worktree', 'list')).toMatch(/\[thread\/fix\] locked$/);
});

test.each([
  ['setup: echo no such package; exit 3', 'no such package'],
  ['copy: [../beta]', 'inside the repo'],
])('"%s" reports its failure, and keeps the worktree', async (text, expectedMessage) => {
  const { runJob, clone } = await startKeeperFixture();
  writeFiles(clone, { '.magenta.yaml': text });
  const response = await runJob('open_worktree', { ...fixThread, repo: 'app', mayRunSetup: true });
  expect(response).toMatchObject({
    created: true,
    setup: { outcome: 'failed', output: expect.stringContaining(expectedMessage) },
  });
});

test('a set-up command bypasses the proxy for loopback addresses', async () => {
  const { openWorktree, clone } = await startKeeperFixture();
  writeFiles(clone, { '.magenta.yaml': 'setup: echo "$NO_PROXY $no_proxy" > proxy.db' });
  expect(readText(await openWorktree(), 'proxy.db')).toMatch(/127\.0\.0\.1.* .*127\.0\.0\.1/);
});

test('a background process of the set-up command keeps running, and does not block the job', async () => {
  const { runJob, clone } = await startKeeperFixture();
  writeFiles(clone, { '.magenta.yaml': 'setup: sleep 600 & echo $! > pid.db' });
  const { path, setup } = await runJob('open_worktree', { ...fixThread, repo: 'app', mayRunSetup: true });
  const pid = getHostPid(Number(readText(path, 'pid.db')), path);
  onTestFinished(() => void process.kill(pid));
  expect([setup.outcome, isProcessAlive(pid)]).toEqual(['ran', true]);
});

test('a deleted worktree is recreated on its branch', async () => {
  const { openWorktree } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { a: '1' });
  rmSync(path, { recursive: true });
  expect(readText(await openWorktree(), 'a')).toBe('1');
});
