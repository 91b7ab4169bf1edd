import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { tableSets } from '../../../control/control.ts';
import { readWikilinks } from '../../../control/features/wiki/link-queries.ts';
import { readEvents, readEventsBySeq, readMentions } from '../../../control/record/events.ts';
import { RecordStore } from '../../../control/record/record.ts';
import { createRedactor } from '../../../redaction/redactor.ts';
import { createManualClock } from '../../support/control.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createTempDirectory } from '../../support/temp-files.ts';
import { buildMessage, openRecord } from './record-fixture.ts';

test('concurrent commands share a synced commit, and a failing one is rolled back alone', async () => {
  const { record, mood, appendEvent, readTexts } = await openRecord();
  const commits = [];
  record.subscribe((entries) => commits.push(entries.map(({ event }) => event.text)));
  const writeAndThrow = () =>
    record.write((tx) => {
      tx.append(mood, buildMessage('undone'));
      throw new Error('no');
    });
  const results = await Promise.allSettled([
    appendEvent(buildMessage('one')),
    writeAndThrow(),
    appendEvent(buildMessage('two')),
  ]);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect([commits, readTexts()]).toEqual([[['one', 'two']], ['one', 'two']]);
  expect(record.sql.get('PRAGMA synchronous')).toEqual({ synchronous: 2 });
});

test('a full disk fails the whole commit with storage_failed, and loses no acknowledged event', async () => {
  const { record, appendEvent, readTexts } = await openRecord();
  await appendEvent(buildMessage('kept'));
  record.sql.get('PRAGMA max_page_count = 1');
  await expect(appendEvent(buildMessage('word '.repeat(4000)))).rejects.toMatchObject({ code: 'storage_failed' });
  record.sql.get('PRAGMA max_page_count = 100000');
  await appendEvent(buildMessage('later'));
  expect(readTexts()).toEqual(['kept', 'later']);
});

test('the log cannot be changed', async () => {
  const { record } = await openRecord();
  await expect(record.write((tx) => tx.run("UPDATE events SET author = 'eve'"))).rejects.toThrow('never change');
  await expect(record.write((tx) => tx.run('DELETE FROM events'))).rejects.toThrow('never go');
});

test('an erased body is removed from search, the indexes, the file and the write-ahead log, and its envelope remains', async () => {
  const { file, record, appendEvent, searchTexts } = await openRecord();
  const post = await appendEvent(
    buildMessage('zebrafish @bob [[Zebrafish]]', { mentions: ['bob'], links: ['Zebrafish'] }),
  );
  for (let index = 0; index < 50; index++) await appendEvent(buildMessage(`other words ${index}`));
  const readFiles = () => [file, `${file}-wal`].map((name) => readFileSync(name, 'latin1')).join();
  expect(readFiles()).toContain('zebrafish');

  await appendEvent({ kind: 'erasure', author: 'ada', text: '', target: post.seq });

  expect(readFiles()).not.toMatch(/ebrafish/);
  expect([
    searchTexts('zebrafish'),
    readMentions(record.sql, 'bob', undefined, 9),
    readWikilinks(record.sql, undefined, 0, 9),
  ]).toEqual([[], [], []]);
  expect(readEvents(record.sql, { after: post.seq - 1, limit: 1 })).toMatchObject([
    { id: post.id, text: '', erased: true },
  ]);
  expect(searchTexts('other')).toHaveLength(50);
});

test('an erased body that a crash left in the write-ahead log is gone after the next start', async () => {
  const { file, appendEvent } = await openRecord();
  const post = await appendEvent(buildMessage('zebrafish'));
  const backup = new Database(file);
  onTestFinished(() => backup.close());
  backup.exec('BEGIN; SELECT * FROM events');
  await appendEvent({ kind: 'erasure', author: 'ada', text: '', target: post.seq });
  const crashedFile = join(createTempDirectory(), 'record.db');
  for (const suffix of ['', '-wal']) copyFileSync(file + suffix, crashedFile + suffix);
  const readFiles = () => ['', '-wal'].map((suffix) => readFileSync(crashedFile + suffix, 'latin1')).join();
  expect(readFiles()).toContain('zebrafish');

  const record = new RecordStore(crashedFile, createRedactor(), createManualClock(), tableSets);
  onTestFinished(() => record.close());

  expect(readFiles()).not.toContain('zebrafish');
  expect(readEventsBySeq(record.sql, [post.seq])).toMatchObject([{ erased: true }]);
});

test('a command that another command queues joins its commit', async () => {
  const { record, mood, appendEvent } = await openRecord();
  const commits = [];
  record.subscribe((entries) => commits.push(entries.map(({ event }) => event.text)));
  await Promise.all([
    record.write((tx) => [appendEvent(buildMessage('last')), tx.append(mood, buildMessage('first'))]),
    appendEvent(buildMessage('second')),
  ]);
  await appendEvent(buildMessage('next'));
  expect(commits).toEqual([['first', 'second', 'last'], ['next']]);
});

test('a write-ahead log that a reader blocked is checkpointed outside any commit, and then reset', async () => {
  const { file, record, appendEvent } = await openRecord();
  const readWalState = () => record.sql.get('PRAGMA wal_checkpoint(NOOP)');
  const reader = new Database(file);
  reader.exec('BEGIN; SELECT * FROM events');
  await record.write((tx) => tx.run("INSERT INTO watch_states VALUES ('large', hex(zeroblob(25e6)), 0)"));
  expect(readWalState().checkpointed).toBeLessThan(1000);
  reader.close();
  await expect.poll(() => readWalState().checkpointed).toBeGreaterThan(10_000);
  await expect.poll(() => appendEvent(buildMessage('Hello')).then(() => readWalState().log)).toBeLessThan(1000);
});

test('a record from a newer version is rejected', () => {
  const file = join(createTempDirectory(), 'record.db');
  new Database(file).exec('PRAGMA user_version = 999').close();
  expect(() => new RecordStore(file, createRedactor(), createManualClock(), tableSets)).toThrow(
    /format 999.*Upgrade Magenta/,
  );
});

test('when control is killed while posts arrive, every acknowledged post is stored once and in order', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const acknowledged = [];
  async function postUntilKilled(name) {
    for (let index = 0; ; index++) {
      acknowledged.push(await mood.say(`${name} ${index}`));
      if (acknowledged.length === 200) void magenta.stop('SIGKILL');
    }
  }
  await Promise.allSettled([...'abcdefgh'].map(postUntilKilled));
  await magenta.server.closed;
  await magenta.start();

  const stored = await mood.events('message');
  expect(acknowledged.length).toBeGreaterThanOrEqual(200);
  expect(stored).toEqual(expect.arrayContaining(acknowledged));
  for (const posts of Map.groupBy(stored, ({ text }) => text[0]).values()) {
    expect(posts.map(({ text }) => Number(text.slice(2)))).toEqual(posts.map((_, index) => index));
  }
});

test('an error in an afterCommit task or a listener is reported, and the other tasks and commands complete', async () => {
  const errors = [];
  const record = new RecordStore(':memory:', createRedactor(), createManualClock(), tableSets, ({ message }) =>
    errors.push(message),
  );
  onTestFinished(() => record.close());
  const throwError = (message) => () => {
    throw new Error(message);
  };
  record.subscribe(throwError('listener'));
  const results = await Promise.all([
    record.write((tx) => {
      tx.afterCommit(throwError('synchronous task'));
      tx.afterCommit(async () => throwError('asynchronous task')());
      return tx.append(0, { kind: 'notice', author: 'ada', text: 'first' }).text;
    }),
    record.write(() => 'second'),
  ]);
  expect(results).toEqual(['first', 'second']);
  expect(errors).toEqual(['listener', 'synchronous task', 'asynchronous task']);
});
