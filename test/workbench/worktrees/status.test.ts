import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workLimits } from '../../../protocol/work/work.ts';
import { commitFiles, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, generatePrivateKey, startKeeperFixture } from '../keeper-fixture.ts';

test('the status has counts, unsaved files and a bounded diff against the base, without secrets', async () => {
  const { runJob, openWorktree, clone, remote } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(clone, { elsewhere: 'not ours' });
  await commitFiles(path, { feature: 'committed line\n', 'deploy/server.pem': 'key material' });
  writeFiles(path, { fresh: `new line ${remote.token}\n`, '.env.local': 'COLOUR=mauve' });
  const [work] = (await runJob('read_work_status', fixThread)).work;
  expect(work).toMatchObject({
    ...{ branch: fixThread.branch, base: 'main', ahead: 1, behind: 1, unpushed: 1, diffCut: false },
    unsaved: { paths: ['.env.local', 'fresh'] },
    withheld: { paths: ['.env.local', 'deploy/server.pem'] },
  });
  expect(work.diff.match(/^\+(?!\+).*/gm)).toEqual(['+committed line', '+new line [REDACTED]']);
  expect((await runJob('read_work_status', { mood: 'alpha' })).work).toMatchObject([{ base: 'origin/main', ahead: 1 }]);

  writeFiles(path, { long: 'a line\n'.repeat(500_000) });
  const [{ diff, diffCut }] = (await runJob('read_work_status', fixThread)).work;
  expect([diff.length, diffCut]).toEqual([workLimits.diffCharacters, true]);
});

test('credentials are withheld by name and by content, also when they are deleted', async () => {
  const { runJob, openWorktree, clone } = await startKeeperFixture();
  await commitFiles(clone, { old: generatePrivateKey() });
  const path = await openWorktree();
  rmSync(join(path, 'old'));
  writeFiles(path, { '.aws/config': 'x', 'account.json': JSON.stringify({ key: generatePrivateKey() }), plain: '1' });
  const [{ diff, withheld }] = (await runJob('read_work_status', fixThread)).work;
  expect(withheld.paths).toEqual(['.aws/config', 'account.json', 'old']);
  expect(diff.match(/^diff.*/gm)).toEqual(['diff --git a/plain b/plain']);
});

test('many large diffs share one budget, and each is marked as truncated', async () => {
  const { runJob, moods } = await startKeeperFixture();
  for (const name of ['a', 'b', 'c', 'd']) {
    await runGit(join(moods, 'beta'), 'init', name);
    writeFiles(join(moods, 'beta', name), { text: `${'漢字'.repeat(40)}\n`.repeat(3000) });
  }
  const response = await runJob('read_work_status', { mood: 'beta' });
  expect(Buffer.byteLength(JSON.stringify(response))).toBeLessThanOrEqual(workLimits.responseBytes);
  const truncatedStatus = { diffCut: true, diff: expect.stringContaining('漢字'), unsaved: { paths: ['text'] } };
  expect(response.work).toMatchObject([truncatedStatus, truncatedStatus, truncatedStatus, truncatedStatus]);
});

test('a watched thread reports its new worktree, an edit and a commit', async () => {
  const { runJob, openWorktree, reports } = await startKeeperFixture();
  async function expectReportAfter(action) {
    reports.length = 0;
    const result = await action();
    await expect.poll(() => reports).toContainEqual({ report: 'work_changed', mood: 'alpha', thread: 'fix' });
    return result;
  }
  await expectReportAfter(() => runJob('watch_work', { workspaces: [fixThread] }));
  const path = await expectReportAfter(openWorktree);
  await expectReportAfter(() => writeFiles(path, { 'src/a': '1' }));
  await expectReportAfter(() => runGit(path, 'commit', '--allow-empty', '--message', 'Nothing'));
});
