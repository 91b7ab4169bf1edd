import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readWikilinks } from '../../../control/features/wiki/link-queries.ts';
import { getSeqAtTime, maxSeq } from '../../../control/record/events.ts';
import { Searcher } from '../../../control/record/searcher.ts';
import { buildMessage, openRecord } from './record-fixture.ts';

test('search finds words, phrases and authors in any script, newest first', async () => {
  const { appendEvent, searchTexts, mood } = await openRecord();
  for (const text of ['The café opens at nine', 'nine opens the CAFE', '東京で会いましょう', 'Привет, мир'])
    await appendEvent(buildMessage(text));
  await appendEvent(buildMessage('cafe by bob', { author: 'bob' }));
  await appendEvent({ kind: 'thought', author: 'magent', text: 'a cafe thought' });

  expect(searchTexts('Cafe nine')).toEqual(['nine opens the CAFE', 'The café opens at nine']);
  expect(searchTexts('“cafe opens”')).toEqual(['The café opens at nine']);
  expect([searchTexts('東京'), searchTexts('привет')]).toEqual([['東京で会いましょう'], ['Привет, мир']]);
  expect([searchTexts('cafe', { author: 'Bob' }), searchTexts('', { author: 'bob' })]).toEqual([
    ['cafe by bob'],
    ['cafe by bob'],
  ]);
  expect(searchTexts('cafe', { steps: true, limit: 1, mood })).toEqual(['a cafe thought']);
  expect([searchTexts('talk'), searchTexts('cafe', { mood: 99 }), searchTexts('cafe OR nine')]).toEqual([[], [], []]);
});

test('any text is a valid query, and matches a post with that text', async () => {
  const { appendEvent, searchTexts } = await openRecord();
  const queryText = fc.string({
    unit: fc.oneof(
      fc.constantFrom('"', '*', ':', '(', '^', '-', ' ', 'NEAR', 'AND', '\0'),
      fc.string({ unit: 'binary', maxLength: 1 }),
    ),
  });
  await fc.assert(
    fc.asyncProperty(queryText, async (text) => {
      expect(Array.isArray(searchTexts(text))).toBe(true);
      const post = await appendEvent(buildMessage(`needle ${text}`));
      expect(searchTexts(`needle ${text}`)[0]).toBe(post.text);
    }),
  );
});

test('concurrent searches each get their own result, even after one fails', async () => {
  const { record, appendEvent } = await openRecord();
  const searcher = new Searcher(record);
  onTestFinished(() => searcher.close());
  await Promise.all(['rye bread', 'rye field', 'oats'].map((text) => appendEvent(buildMessage(text))));
  const results = await Promise.allSettled(
    ['rye', undefined, 'oats'].map((q) => searcher.searchEvents({ q, limit: 9 })),
  );
  expect(results.map(({ value }) => value?.map(({ text }) => text))).toEqual([
    ['rye field', 'rye bread'],
    undefined,
    ['oats'],
  ]);
});

test('a search is rejected while 200 are pending, and accepted once they complete', async () => {
  const searcher = new Searcher((await openRecord()).record);
  onTestFinished(() => searcher.close());
  const search = () => searcher.searchEvents({ q: 'rye', limit: 9 });
  const results = await Promise.allSettled(Array.from({ length: 201 }, search));
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['rate_limited']);
  expect(await search()).toEqual([]);
});

test('a time range matches the events in it, in any insertion order', async () => {
  const time = fc.integer({ min: 0, max: 20 }).map((step) => step * 6 * 3_600_000);
  await fc.assert(
    fc.asyncProperty(fc.array(time), time, time, async (times, from, to) => {
      const { record, mood, appendEvent, searchTexts } = await openRecord(':memory:');
      const posts = await Promise.all(
        times.map((at) => appendEvent(buildMessage(`rye ${at}`, { at, links: ['Rye'] }))),
      );
      const since = posts.filter(({ at }) => Date.parse(at) >= from).reverse();
      const inRange = since.filter(({ at }) => Date.parse(at) < to);
      expect(searchTexts('rye', { timeRange: [from, to] })).toEqual(inRange.map(({ text }) => text));
      expect(readWikilinks(record.sql, undefined, from, 50).map(({ seq }) => seq)).toEqual(since.map(({ seq }) => seq));
      expect(getSeqAtTime(record.sql, mood, from)).toBe(since.at(-1)?.seq ?? maxSeq);
    }),
    { numRuns: 30 },
  );
});
