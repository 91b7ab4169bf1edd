// A directory that the server's account may not enter, such as a database's data directory that a container created.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { createRemote } from '../support/git.ts';
import { mainFile, spawnServer, startMagenta } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { writeFiles } from '../support/temp-files.ts';

vi.setConfig({ testTimeout: 240_000 });
const test = createTestRequiring('git', 'setpriv');

/** Without these two capabilities, file permissions apply to root. */
const asUser = process.getuid() === 0 ? ['--bounding-set=-dac_override,-dac_read_search'] : [];

test('an unreadable directory or a symlink loop does not stop a worktree, a backup, a move or a close', async () => {
  const magenta = await startMagenta({ config: { agents: [] } });
  const mood = await magenta.createMood();
  const thread = await mood.openThread('Fix');
  await magenta.owner.addRepo(mood.slug, { url: (await createRemote(magenta.root)).bare, confirm: true });
  const otherMood = await magenta.createMood('Garden');
  await magenta.stop();
  for (const { directory } of [mood, thread]) {
    mkdirSync(join(directory, 'pgdata'), { mode: 0 });
    symlinkSync('loop', join(directory, 'loop'));
  }
  await spawnServer('setpriv', [...asUser, process.execPath, mainFile, 'up', '--port', '0'], magenta.env);
  const runMagenta = async (...args) => {
    const result = await magenta.run(args);
    expect(result.exitCode, result.stderr).toBe(0);
    return result.stdout;
  };
  await expect.poll(async () => (await magenta.run(['doctor'])).stdout).toMatch(/ok +worker keeper/);

  const worktree = await runMagenta('worktree', thread.slug);
  writeFiles(worktree, { 'unsaved.txt': 'unsaved' });
  // This has the keeper save all unpushed work, as it does each hour.
  await magenta.run(['backup']);
  expect(await runMagenta('restore', thread.slug)).toMatch(/backup +threads\/fix\/app +files: 1/);
  await runMagenta('thread', 'move', thread.slug, otherMood.slug);
  expect(await runMagenta('thread', 'close', `${otherMood.slug}.fix`)).toContain('app: stays');
  expect(existsSync(join(otherMood.directory, 'threads/fix/pgdata'))).toBe(true);
});
