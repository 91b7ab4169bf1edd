import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { allowOneMoreAttempt, answerChallenge, findPostingStopReason } from '../../../social/moltbook/challenge.ts';
import { sendToMoltbook } from '../../../social/moltbook/writes.ts';
import { day, minute, second } from '../../../social/time.ts';
import { solveChallenge } from '../../support/social/moltbook.ts';
import { post, startMoltbookFixture } from './fixture.ts';

test('an upvote or a follow is never sent twice', async () => {
  const { moltbook, clock, withRun, listWrites } = await startMoltbookFixture();
  const otherPost = moltbook.addPost('Crab', 'Good');
  for (const expected of [{ published: true }, { error: expect.stringContaining('before') }]) {
    expect(await withRun((call) => call('moltbook_upvote_post', { post_id: otherPost.id }))).toMatchObject(expected);
    expect(await withRun((call) => call('moltbook_follow', { agent_name: 'Crab' }))).toMatchObject(expected);
    clock.advance(10 * day);
  }
  expect([otherPost.upvotes, [...moltbook.followed], listWrites().length]).toEqual([1, ['Crab'], 2]);
});

test.for([
  [
    'moltbook_add_comment',
    { post_id: 'at://did:plc:alice/app.bsky.feed.post/3k', content: 'Hi' },
    /answered on Bluesky/,
  ],
  ['moltbook_upvote_post', { post_id: '../agents/me' }, /expected an id/],
  ['moltbook_follow', { agent_name: 'Crab/../Eel' }, /expected a bare name/],
  ['moltbook_create_post', { ...post, submolt: 'general' }, /only in these submolts: ponderings/],
  ['moltbook_create_post', { ...post, title: 'x'.repeat(301) }, /300/],
  ['moltbook_create_post', { ...post, content: 'It is the-key-of-the-fake-moltbook' }, /secret/],
  ['moltbook_verify', { answer: 1 }, /No challenge is open/],
])('%s is refused before anything is sent: %#', async ([buildToolUse, input, pattern]) => {
  const { withRun, listWrites } = await startMoltbookFixture({ submolts: ['ponderings'] });
  const initialWriteCount = listWrites().length;
  expect((await withRun((call) => call(buildToolUse, input))).error).toMatch(pattern);
  expect(listWrites()).toHaveLength(initialWriteCount);
});

test('the 51st comment in a day is refused until the first is a day old', async () => {
  const { muse, moltbook, clock } = await startMoltbookFixture({ requiresChallenge: false });
  const commentWrite = { type: 'comment', post: moltbook.addPost('Crab', 'Busy').id, content: 'Again.' };
  for (let sentCount = 0; sentCount < 50; sentCount++) {
    await sendToMoltbook(muse.social, commentWrite);
    await expect(sendToMoltbook(muse.social, commentWrite)).rejects.toThrow('one comment in 20 seconds');
    clock.advance(20 * second);
  }
  await expect(sendToMoltbook(muse.social, commentWrite)).rejects.toThrow(/50 comments a day.*2030-01-02T00:00:00/);
  clock.advance(day - 1000 * second);
  await sendToMoltbook(muse.social, commentWrite);
  expect(moltbook.listPublished()).toHaveLength(51);
});

test('no sequence of writes, solutions and lost responses causes a 429 or a suspension', async () => {
  const { muse, moltbook, clock } = await startMoltbookFixture();
  const target = moltbook.addPost('Crab', 'Busy').id;
  const step = fc.record({
    write: fc.constantFrom({ type: 'post', ...post }, { type: 'comment', post: target, content: 'Hm.' }),
    delayMs: fc.constantFrom(0, 19 * second, 20 * second, 6 * minute, 29 * minute),
    outcome: fc.constantFrom('solved', 'solved', 'solved', 'solved', 'wrong', 'unanswered', 'lost'),
  });
  const steps = await fc.sample(step, { numRuns: 150 });
  const unsolvedSteps = steps
    .slice(0, 60)
    .map((entry) => ({ ...entry, outcome: entry.outcome === 'solved' ? 'wrong' : entry.outcome }));
  for (const { write, delayMs, outcome } of [...steps, ...unsolvedSteps]) {
    if (outcome === 'solved' && findPostingStopReason(muse.social.state))
      await muse.social.write((tx) => allowOneMoreAttempt(tx, 'ada'));
    clock.advance(delayMs);
    moltbook.interceptor = (request, proceed) =>
      outcome === 'lost' && request.method === 'POST' ? void proceed() : proceed();
    const { challenge } = await sendToMoltbook(muse.social, write).catch(() => ({}));
    if (challenge && outcome !== 'unanswered')
      await answerChallenge(
        muse.social,
        outcome === 'solved' ? Number(solveChallenge(challenge.untrusted)) : 0,
        () => {},
      );
  }
  expect(moltbook.listPublished().length).toBeGreaterThan(10);
  expect(moltbook.requests.filter(({ status }) => status === 429 || status === 403)).toEqual([]);
});
