import { existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { tableSets } from '../../../control/control.ts';
import { Searcher } from '../../../control/record/searcher.ts';
import { startWorkerThread } from '../../../control/record/start-thread.ts';
import { createTempDirectory } from '../../support/temp-files.ts';
import { openRecord } from './record-fixture.ts';

// A terminated thread has exit code 1, or aborts the process.
test.each([
  ['record/checkpoint-thread', (file) => file],
  ['record/search-thread', (file) => file],
  [
    'features/archive/verify-thread',
    (file) => ({ file, directory: createTempDirectory(), moduleUrls: tableSets.map(({ moduleUrl }) => moduleUrl) }),
  ],
])('%s exits by itself, whether it is stopped while loading or later', async (name, buildWorkerData) => {
  const { file } = await openRecord();
  const baseUrl = new URL('../../../control/control.ts', import.meta.url).href;
  for (const event of [undefined, 'online']) {
    const thread = startWorkerThread(name, baseUrl, buildWorkerData(file));
    if (event) await new Promise((resolve) => thread.worker.once(event, resolve));
    expect(await thread.stop()).toBe(0);
    expect(await thread.stop()).toBe(0);
  }
});

test('a checkpoint that a reader blocks stops when asked', async () => {
  const { record } = await openRecord();
  const reader = new Database(record.file);
  onTestFinished(() => reader.close());
  reader.exec('BEGIN; SELECT * FROM events');
  await record.write((tx) => tx.run("INSERT INTO watch_states VALUES ('large', hex(zeroblob(25e6)), 0)"));
  expect(await record.checkpoints.stop()).toBe(0);
});

test('closing a searcher finishes the pending search, releases the file, and refuses later searches', async () => {
  const { record } = await openRecord();
  const searcher = new Searcher(record);
  const pendingSearch = searcher.searchSeqs({ q: 'plum', limit: 1 });
  await searcher.close();
  expect(await pendingSearch).toEqual([]);
  await expect(searcher.searchSeqs({ q: 'plum', limit: 1 })).rejects.toThrow('stopping');
  await record.close();
  expect(existsSync(`${record.file}-wal`)).toBe(false);
});
