import { expect, test } from 'vitest';
import { sendToMoltbook } from '../../../social/moltbook/writes.ts';
import { minute } from '../../../social/time.ts';
import { startMoltbook } from '../../support/social/moltbook.ts';
import { post, startMoltbookFixture } from './fixture.ts';

test.for([
  ['Retry-After', () => ({ headers: { 'retry-after': '7200' }, body: {} })],
  ['Retry-After as a date', (now) => ({ headers: { 'retry-after': new Date(now + 120 * minute).toUTCString() } })],
  ['retry_after_seconds', () => ({ body: { retry_after_seconds: 7200 } })],
  ['retry_after_minutes', () => ({ headers: { 'retry-after': '1' }, body: { retry_after_minutes: 120 } })],
])('a 429 with %s pauses only its own bucket, across a restart', async ([, buildResponse]) => {
  const { muse, moltbook, clock, buildComment } = await startMoltbookFixture({ requiresChallenge: false });
  const sendPost = () => sendToMoltbook(muse.social, { type: 'post', ...post });
  moltbook.interceptor = () => ({ status: 429, ...buildResponse(clock.now()) });
  await expect(sendPost()).rejects.toThrow('a pause until 2030-01-01T02:00:00');
  moltbook.interceptor = undefined;
  await muse.bare.restart();
  await sendToMoltbook(muse.social, { type: 'comment', post: buildComment().post_id, content: 'Meanwhile.' });
  clock.advance(119 * minute);
  await expect(sendPost()).rejects.toThrow('a pause until');
  clock.advance(minute);
  await sendPost();
  expect(moltbook.listPublished()).toHaveLength(2);
});

test('reads pause when x-ratelimit-remaining is 0, before any 429', async () => {
  const { moltbook, clock, withRun } = await startMoltbookFixture();
  await withRun(async (call) => {
    for (let readCount = 0; readCount < 60; readCount++) await call('moltbook_get_feed');
    expect((await call('moltbook_get_feed')).error).toMatch(/a pause until/);
  });
  clock.advance(minute);
  expect(await withRun((call) => call('moltbook_get_feed'))).toEqual({ posts: [] });
  expect(moltbook.requests.filter(({ status }) => status !== 200)).toEqual([]);
});

test('a redirect is not followed, so the API key is not sent to another server', async () => {
  const { moltbook, withRun, listDrafts } = await startMoltbookFixture();
  const otherServer = await startMoltbook();
  moltbook.interceptor = () => ({ status: 307, headers: { location: `${otherServer.config.url}/posts` } });
  expect((await withRun((call) => call('moltbook_create_post', post))).error).toMatch(/redirects.*www/);
  expect([otherServer.requests, (await listDrafts())[0].state]).toEqual([[], 'failed']);
});
