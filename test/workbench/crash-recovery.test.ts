import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { commitFiles, runGit } from '../support/git.ts';
import { writeFiles } from '../support/temp-files.ts';
import { startKeeperFixture } from './keeper-fixture.ts';

const actionNames = ['edit', 'ignore', 'loose', 'commit', 'push', 'close', 'ship', 'move', 'rename', 'maintain'];
const Step = fc.record({
  action: fc.constantFrom(...actionNames),
  thread: fc.nat(1),
  injectFaultAfter: fc.option(fc.nat(30), { freq: 2, nil: -1 }),
});

test('every file and commit survives random operations and crashes', async () => {
  const { runJob, openWorktree, push, close, move, keeper, moods, bare } = await startKeeperFixture({ killable: true });
  const threads = ['one', 'two'].map((thread) => ({ mood: 'alpha', thread, branch: `thread/${thread}` }));
  const aliases = { alpha: [], beta: [] };
  const writtenTexts = [];
  const commits = new Map(threads.map((thread) => [thread, []]));
  /** Writes through the Mood's newest name. */
  async function writeUniqueFile(thread, name) {
    await runJob('reopen', thread);
    await openWorktree(thread);
    const path = join(moods, aliases[thread.mood].at(-1) ?? thread.mood, 'threads', thread.thread, 'app');
    const text = `written-${writtenTexts.length}.`;
    writeFiles(path, { [name.replace('*', writtenTexts.length)]: text });
    writtenTexts.push(text);
    return path;
  }
  /** Every commit that was made in the thread is on its branch, in its Mood's clone. */
  async function expectCommits(thread) {
    const history = await runGit(join(moods, thread.mood, 'app'), 'rev-list', thread.branch, '--');
    expect(commits.get(thread).filter((commit) => !history.includes(commit))).toEqual([]);
  }
  const actions = {
    edit: (thread) => writeUniqueFile(thread, 'src/*.txt'),
    ignore: (thread) => writeUniqueFile(thread, '*.db'),
    loose: (thread) => writeUniqueFile(thread, '../*.txt'),
    commit: async (thread) => commits.get(thread).push(await commitFiles(await writeUniqueFile(thread, '*.txt'), {})),
    push: (thread) => openWorktree(thread).then(() => push(thread)),
    close,
    async ship(thread) {
      for (const action of ['ignore', 'commit', 'push']) await actions[action](thread);
      expect(await close(thread)).toMatchObject({ removed: true });
    },
    async move(thread) {
      const to = thread.mood === 'alpha' ? 'beta' : 'alpha';
      const { threads } = await move(thread.mood, to, [thread]);
      Object.assign(thread, { mood: to, branch: threads[0].branch });
      await expectCommits(thread);
    },
    async rename({ mood }) {
      aliases[mood].push(`${mood}-${aliases[mood].length}`);
      expect(await runJob('reconcile', { moods: [{ mood, aliases: aliases[mood] }] })).toEqual({ problems: [] });
    },
    maintain: () => runJob('run_maintenance'),
  };

  for (const thread of threads) await openWorktree(thread);
  for (const { action, thread, injectFaultAfter } of await fc.sample(Step, { numRuns: 45, unbiased: true })) {
    await keeper.injectFaultAfter(injectFaultAfter);
    await actions[action](threads[thread]);
    await keeper.injectFaultAfter(-1);
  }
  expect(keeper.crashCount).toBeGreaterThan(0);

  // Reopening alone must bring everything back: backups are for accidents that are not the keeper's.
  let foundText = '';
  for (const thread of threads) {
    await expectCommits(thread);
    await runJob('reopen', thread);
    foundText += (await execa('grep', ['-rh', 'written-', join(await openWorktree(thread), '..')], { reject: false }))
      .stdout;
  }
  expect(writtenTexts.filter((text) => !foundText.includes(text))).toEqual([]);
  const stores = Object.keys(aliases).flatMap((mood) => [
    join(moods, mood, 'app'),
    join(moods, '../state/backups', mood, 'app.git'),
  ]);
  for (const repo of [bare, ...stores].filter(existsSync))
    expect(await runGit(repo, 'fsck', '--full', '--no-dangling')).toBe('');
}, 240_000);
