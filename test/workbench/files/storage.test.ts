// The keeper's own files: corruption, and flushing to disk.
import { readdirSync, realpathSync } from 'node:fs';
import fileSystem from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

test('a corrupt JSON file is renamed and logged once, and the keeper starts and serves the other entries', async () => {
  const { runJob, openWorktree, close, move, root, restartKeeper, warnings } = await startKeeperFixture();
  writeFiles(await openWorktree(), { '.env': 'A=1' });
  await close();
  const contents = ['', '{"id":"2027', 'null', '[]', '{"id":"..","at":0,"paths":[]}'];
  const corruptFiles = ['trash', 'backups/alpha', 'moves'].flatMap((directory) =>
    contents.map((content, index) => [`state/${directory}/20200101-000000-00000${index}.json`, content]),
  );
  const orphanPath = 'state/trash/20200101-000000-000000/files/dev.db';
  writeFiles(root, { ...Object.fromEntries(corruptFiles), [orphanPath]: 'rows' });

  await restartKeeper();
  await runJob('run_maintenance');

  expect((await runJob('list_saved_work', fixThread)).saved).toMatchObject([{ kind: 'trash' }]);
  await move();
  const [{ path }] = (await runJob('reopen', { ...fixThread, mood: 'beta' })).restored;
  expect([readText(path, '.env'), readText(root, orphanPath)]).toEqual(['A=1', 'rows']);
  expect(warnings).toHaveLength(corruptFiles.length);
  for (const [name, content] of corruptFiles) {
    expect(readText(root, `${name}.corrupt`)).toBe(content);
    expect(warnings).toContainEqual(expect.stringContaining(name));
  }
});

test('each rename of a move and a close is followed by an fsync of its directory', async () => {
  const { openWorktree, close, move, root } = await startKeeperFixture();
  writeFiles(await openWorktree(), { '.env': 'A=1' });
  const { open, rename } = fileSystem;
  const unsyncedDirectories = new Set();
  const renameSpy = vi.spyOn(fileSystem, 'rename').mockImplementation(async (from, to) => {
    await rename(from, to);
    unsyncedDirectories.add(realpathSync(dirname(to)));
  });
  vi.spyOn(fileSystem, 'open').mockImplementation(async (path, ...options) => {
    const handle = await open(path, ...options);
    const sync = handle.sync.bind(handle);
    return Object.assign(handle, { sync: () => sync().then(() => unsyncedDirectories.delete(realpathSync(path))) });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });

  await move();
  await close({ ...fixThread, mood: 'beta' });

  expect(renameSpy.mock.calls.length).toBeGreaterThan(5);
  expect(readdirSync(join(root, 'state/trash'))).toHaveLength(2);
  expect([...unsyncedDirectories]).toEqual([]);
});
