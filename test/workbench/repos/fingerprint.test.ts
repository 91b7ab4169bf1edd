import { expect, test } from 'vitest';
import { commitFiles, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { startKeeperFixture } from '../keeper-fixture.ts';

test('a fingerprint that exceeds the size limit still detects an edit', async () => {
  const { runJob, clone } = await startKeeperFixture();
  const names = Array.from({ length: 1500 }, (_, index) => `${`${'a'.repeat(240)}/`.repeat(3)}${1000 + index}`);
  writeFiles(clone, Object.fromEntries(names.map((name) => [name, ''])));
  const job = { mood: 'alpha', ...(await runJob('read_fingerprint', { mood: 'alpha' })) };
  expect(job.fingerprint[0].files.length).toBeLessThan(names.length);
  expect(await runJob('list_clone_changes', job)).toEqual({ changes: [] });
  writeFiles(clone, { [names.at(-1)]: 'edited' });
  expect((await runJob('list_clone_changes', job)).changes).toMatchObject([{ repo: 'app' }]);
});

test("a fingerprint names what changed in the Mood's own clone since", async () => {
  const { runJob, clone, openWorktree } = await startKeeperFixture();
  writeFiles(clone, { before: '1', again: '1' });
  const job = { mood: 'alpha', ...(await runJob('read_fingerprint', { mood: 'alpha' })) };
  await commitFiles(await openWorktree(), { inThread: '1' });
  expect(await runJob('list_clone_changes', job)).toEqual({ changes: [] });
  writeFiles(clone, { again: '22', 'README.md': 'changed', 'dev.db': 'ignored' });
  await runGit(clone, 'commit', '--message', 'By shell', 'README.md');
  expect((await runJob('list_clone_changes', job)).changes).toEqual([
    { repo: 'app', headMoved: true, files: { count: 2, paths: ['README.md', 'again'] } },
  ]);
});

test("a switch of branch in the Mood's own clone is a change, even at the same commit", async () => {
  const { runJob, clone } = await startKeeperFixture();
  const job = { mood: 'alpha', ...(await runJob('read_fingerprint', { mood: 'alpha' })) };
  await runGit(clone, 'switch', '--create', 'other');
  expect((await runJob('list_clone_changes', job)).changes).toMatchObject([{ repo: 'app', headMoved: true }]);
});
