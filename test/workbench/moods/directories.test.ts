import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fixThread, startKeeperFixture } from '../keeper-fixture.ts';

test('a new slug is a symlink, and never replaces what is there', async () => {
  const { runJob, moods } = await startKeeperFixture();
  const job = { moods: [{ mood: 'alpha', aliases: ['beta', 'gamma'], threads: [{ ...fixThread, closed: false }] }] };
  for (const _ of [1, 2]) expect((await runJob('reconcile', job)).problems).toMatchObject([{ mood: 'alpha' }]);
  expect(readlinkSync(join(moods, 'gamma'))).toBe('alpha');
  expect(readdirSync(join(moods, 'gamma/threads'))).toEqual(['fix']);
});
