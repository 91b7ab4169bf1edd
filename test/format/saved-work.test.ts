// The keeper's trash and hourly backups, as release 0.1.0 stored them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { restoreToNewHome } from '../backup/homes.ts';
import { confineKeeper } from '../support/sandbox.ts';
import { createTempDirectory } from '../support/temp-files.ts';
import { startKeeperFixture } from '../workbench/keeper-fixture.ts';

test('the trash and the hourly backups of release 0.1.0 are listed and restored', async () => {
  const backup = createTempDirectory();
  await execa('tar', ['-xzf', join(import.meta.dirname, '../fixtures/backups/0.1.0-saved-work.tar.gz'), '-C', backup]);
  const { home, moodDirectory } = await restoreToNewHome(backup);
  const { runJob, warnings } = await startKeeperFixture({
    moodsDirectory: join(home, 'moods'),
    stateDirectory: join(home, 'keeper'),
    confinement: await confineKeeper(home),
  });

  const { saved } = await runJob('list_saved_work', { mood: 'kitchen' });
  expect(saved).toMatchObject([
    { kind: 'backup', thread: 'open' },
    { kind: 'trash', thread: 'closed' },
  ]);
  const restored = await runJob('restore', { mood: 'kitchen', id: saved[0].id });
  await runJob('restore', { mood: 'kitchen', id: saved[1].id });

  expect(readFileSync(join(restored.path, 'draft.txt'), 'utf8')).toBe('unsaved');
  expect(readFileSync(join(moodDirectory, 'threads/closed/app/notes.db'), 'utf8')).toBe('ignored');
  expect(warnings).toEqual([]);
});
