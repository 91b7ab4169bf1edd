import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { memoryLimits } from '../../../protocol/social/memory-api.ts';
import { addPassage, readPassages, searchPassages } from '../../../social/memory/archive.ts';
import { writePostmortem } from '../../../social/memory/postmortems.ts';
import { startSocialAgent } from '../../support/social/social.ts';
import { startMemoryFixture } from './fixture.ts';

test('archival search ranks notes and postmortems by the rarity of the matched words', async () => {
  const { agent, run } = await startMemoryFixture();
  const insertPassage = (content, tags) => run.call('archival_memory_insert', { content, tags });
  const { id } = await insertPassage('Ada asked about the Café on Thursday', ['People']);
  for (const content of ['the weather', '東京で蜂を飼う', 'the tide']) await insertPassage(content);
  const failed = {
    platform: 'bluesky',
    action: 'reply',
    outcome: 'failed',
    texts: ['On bees'],
    reason: 'It was gone.',
  };
  await agent.social.write((tx) => writePostmortem(tx, agent.clock.now() + 1, failed));
  const searchContents = async (search) =>
    (await run.call('archival_memory_search', search)).passages.map(({ content }) => content);

  expect(await searchContents({ query: '"the" cafe?' })).toEqual([
    'Ada asked about the Café on Thursday',
    'the tide',
    'the weather',
  ]);
  expect(await searchContents({ query: '東京' })).toEqual(['東京で蜂を飼う']);
  expect(await searchContents({ query: 'bee', tags: ['postmortem'] })).toEqual([
    'bluesky reply failed: It was gone.\nText: On bees',
  ]);
  expect(await searchContents({ tags: ['people'] })).toHaveLength(1);
  expect(await searchContents({ offset: 1, limit: 2 })).toEqual(['the tide', '東京で蜂を飼う']);
  expect(await searchContents({ query: '(*' })).toEqual([]);
  expect((await insertPassage('x'.repeat(2001))).error).toContain('2001 characters');
  await run.call('archival_memory_delete', { id });
  expect(await searchContents({ query: 'cafe' })).toEqual([]);
});

test('every query is valid, and a passage matches its own words', async () => {
  const wordArbitrary = fc.stringMatching(/^[a-zA-ZéÜжЖ]{1,8}$/u);
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit: 'binary' }),
      wordArbitrary,
      fc.string({ unit: 'binary' }),
      async (before, word, query) => {
        const passage = { id: '', at: 0, tags: [], content: `${before} ${word}` };
        expect((await searchPassages([[[passage]]], query)).length).toBeLessThan(2);
        expect(await searchPassages([[[passage]]], word.toUpperCase())).toEqual([passage]);
      },
    ),
  );
});

test('a search yields to the event loop, and returns each note once despite concurrent inserts', async () => {
  const { agent } = await startMemoryFixture();
  const addNote = (tx, n) => addPassage(tx, { content: `note ${n}`, tags: [], at: 0 });
  await agent.social.write((tx) => Array.from({ length: 2000 }, (_, n) => addNote(tx, n)));
  const search = searchPassages([readPassages(agent.social.state)], 'note');
  const other = new Promise((resolve) => setImmediate(resolve, 'other work'));
  expect(await Promise.race([search, other])).toBe('other work');
  await agent.social.write((tx) => addNote(tx, 'more'));
  expect((await search).map(({ content }) => content)).toEqual(
    Array.from({ length: 2000 }, (_, n) => `note ${1999 - n}`),
  );
});

test('a full archive refuses a slot without deleting it', async () => {
  const { agent, run } = await startMemoryFixture();
  await agent.social.write((tx) => {
    for (let n = 0; n < memoryLimits.passages; n++) addPassage(tx, { content: `note ${n}`, tags: [], at: 0 });
  });
  await run.call('context_write', { slot_name: 'plan', content: 'Ask Ada' });
  expect((await run.call('context_archive', { slot_name: 'plan' })).error).toContain('is full');
  expect((await run.call('context_list')).slots).toMatchObject([{ content: 'Ask Ada' }]);
});

test('the oldest postmortem is evicted at the limit', async () => {
  const agent = await startSocialAgent();
  const buildCommit = (text) => ({ platform: 'moltbook', action: 'post', outcome: 'published', texts: [text] });
  await agent.social.write((tx) => {
    for (let n = 0; n <= memoryLimits.postmortems; n++) writePostmortem(tx, 0, buildCommit(`number ${n}`));
  });
  expect((await agent.callApi('GET', '/postmortems?offset=4999')).json.postmortems).toMatchObject([
    { text: 'number 1' },
  ]);
});
