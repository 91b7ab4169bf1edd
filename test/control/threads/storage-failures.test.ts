import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { createRemote, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';

// Writes to these paths go to /dev/full. A symlink cannot do that, because an atomic write replaces it.
const fullDiskPaths = vi.hoisted(() => new Set());
vi.mock('node:fs/promises', async (importOriginal) => {
  const fs = await importOriginal();
  return {
    ...fs,
    async writeFile(path, content, options) {
      // The keeper may name the directory by a file descriptor.
      const isFull =
        fullDiskPaths.size > 0 && fullDiskPaths.has(join(await fs.realpath(dirname(path)), basename(path)));
      return isFull ? fs.writeFile('/dev/full', content) : fs.writeFile(path, content, options);
    },
  };
});

test.runIf(existsSync('/dev/full'))(
  'a move that a full disk interrupts after the directory was renamed completes on a retry',
  async () => {
    const bare = await startBareControl();
    const [source, target] = [await bare.createMood('From'), await bare.createMood('To')];
    await bare.owner.addRepo(source.slug, { url: (await createRemote(bare.root)).bare });
    const thread = await source.openThread('Fix');
    const { path } = await bare.owner.worktree(thread.slug);
    writeFiles(path, { '.env': 'mine', '.gitignore': '.env\n.git.*\n' });
    // The keeper writes this file once the directory has moved.
    const movedPath = join(target.directory, 'threads/fix/app');
    fullDiskPaths.add(join(movedPath, '.git.magenta-new'));
    onTestFinished(() => fullDiskPaths.clear());

    await expect(bare.owner.moveThread(thread.slug, { to: target.slug })).rejects.toMatchObject({
      code: 'unfinished',
      message: expect.stringContaining('no space left'),
    });
    expect((await bare.owner.mood(thread.slug)).thread.busy).toBe('move');

    fullDiskPaths.clear();
    bare.clock.advance(5000);
    await thread.waitForEvents('thread_moved');
    expect((await bare.owner.worktree(thread.slug)).path).toBe(movedPath);
    expect(readFileSync(join(movedPath, '.env'), 'utf8')).toBe('mine');
    expect(await runGit(movedPath, 'status', '--porcelain')).toBe('');
  },
);

test('a close whose commit fails leaves no pending promise that rejects at shutdown', async () => {
  const bare = await startBareControl();
  const thread = await (await bare.createMood()).openThread('Fix');
  const { record, threads } = bare.control.services;
  await bare.waitUntilOnline('keeper');
  const closeResult = threads.closeThread('ada', thread.slug);
  await Promise.resolve();
  // This shares the commit, and makes all of it fail.
  const oversizedWrite = record.write((tx) => {
    tx.get('PRAGMA max_page_count = 1');
    tx.run('INSERT INTO bodies VALUES (-1, hex(zeroblob(1000000)), json_object())');
  });
  for (const { reason } of await Promise.allSettled([closeResult, oversizedWrite]))
    expect(reason.code).toBe('storage_failed');
  // An unhandled rejection here fails the run.
  await bare.restart();
  expect(await bare.owner.closeThread(thread.slug)).toEqual({ worktrees: [] });
});
