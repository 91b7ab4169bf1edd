import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createTestRequiring } from '../support/programs.ts';
import { createTempDirectory } from '../support/temp-files.ts';
import { pollOptions } from './load.ts';
import { startServer } from './server.ts';

const test = createTestRequiring('unshare', 'nsenter', 'fallocate');

test('on a full disk, verify and start-up report the cause, and succeed once space is freed', async () => {
  const server = await startServer(createTempDirectory(), { env: {} });
  await server.client.createMood('Kept');
  for (let index = 0; index < 100; index++) await server.client.say('kept', 'words '.repeat(3000));
  const verifyRecord = () => server.client.send('POST', '/api/verify', {});
  // Space for neither of verify's two copies of the record, and then for only the first.
  for (const spareBytes of [0, 3_500_000]) {
    await server.disk.fill(spareBytes);
    await expect(verifyRecord()).rejects.toMatchObject({ code: 'storage_failed' });
    server.disk.free();
  }
  await server.end('SIGTERM');
  await server.disk.fill(0);

  await expect(server.start()).rejects.toThrow(/record\.db could not be opened.*Check that its disk has room/);

  server.disk.free();
  await server.start();
  expect((await verifyRecord()).faults).toEqual([]);
  expect((await server.client.moods()).moods).toMatchObject([{ title: 'Kept' }]);
});

test('a post can be deleted with no space for a checkpoint, and its text leaves the files once space is freed', async () => {
  const server = await startServer(createTempDirectory(), { env: {} });
  await server.client.createMood('Kept');
  const { id } = await server.client.say('kept', 'zebrafish');
  for (let index = 0; index < 100; index++) await server.client.say('kept', 'words '.repeat(3000));
  const file = server.disk.reach(join(server.home, 'record.db'));
  const isTextOnDisk = () => ['', '-wal'].some((suffix) => readFileSync(file + suffix).includes('zebrafish'));
  await server.disk.fill(600_000);

  await server.client.send('DELETE', `/api/events/${id}`);

  expect(isTextOnDisk()).toBe(true);
  server.disk.free();
  await expect.poll(isTextOnDisk, pollOptions).toBe(false);
});
