import { expect, test } from 'vitest';
import { buildCandidate, hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

test('a person gets one reply, and another only after posting again', async () => {
  const muse = await startSocialScenario();
  const [first, second] = ['hello', 'and another thing'].map((text) =>
    muse.bluesky.postAs('ann', `@muse.test ${text}`),
  );
  expect(await muse.attemptAction('reply', first.uri, 'Hello, Ann.')).toBe('published');
  await muse.advanceTime(48 * hour);
  expect(await muse.attemptAction('reply', second.uri, 'Yes?')).toMatch(/^aborted: This person has had one reply/);
  expect(await muse.attemptAction('quote', second.uri, 'Look.')).toMatch(/^aborted: This person has had one reply/);
  expect(await muse.attemptAction('post', null, 'Psst, @ann.test')).toMatch(/^awaiting: It would notify ann.test/);
  const ownPost = [...muse.bluesky.posts.values()].find(({ text }) => text === 'Hello, Ann.');
  expect(await muse.attemptAction('reply', ownPost.uri, 'And more.')).toMatch(/^awaiting: It would notify ann.test/);
  expect(await muse.attemptAction('reply', muse.bluesky.postAs('ann', 'Thanks', ownPost).uri, 'Welcome.')).toBe(
    'published',
  );
});

test('a local clock that is behind the network does not allow a second reply', async () => {
  const muse = await startSocialScenario();
  muse.clock.advance(hour);
  const [first, second] = ['one', 'two'].map((text) => muse.bluesky.postAs('ann', `@muse.test ${text}`));
  muse.clock.advance(-hour);
  expect(await muse.attemptAction('reply', first.uri, 'First.')).toBe('published');
  expect(await muse.attemptAction('reply', second.uri, 'Second.')).toMatch(/^aborted: This person has had one reply/);
});

test('a reply to itself or to a bot needs approval if it would notify a person in the thread', async () => {
  const muse = await startSocialScenario();
  const getLatestPost = () => [...muse.bluesky.posts.values()].at(-1);
  await muse.attemptAction('post', null, 'Tea.');
  expect(await muse.attemptAction('reply', getLatestPost().uri, 'Green tea.')).toBe('published');
  expect(await muse.attemptAction('reply', getLatestPost().uri, 'Sencha.')).toBe('published');
  const annReply = muse.bluesky.postAs('ann', 'Why?', getLatestPost());
  expect(await muse.attemptAction('reply', annReply.uri, 'Because.')).toBe('published');
  expect(await muse.attemptAction('reply', getLatestPost().uri, 'And more.')).toBe(
    'awaiting: It would notify ann.test.',
  );

  muse.bluesky.upsertAccount('echo', { bot: true });
  const root = muse.bluesky.postAs('ben', 'Thinking aloud.');
  const [firstReply, secondReply] = ['Beep.', 'Boop.'].map((text) => muse.bluesky.postAs('echo', text, root));
  expect(await muse.attemptAction('reply', firstReply.uri, 'Quite.')).toBe('awaiting: It would notify ben.test.');
  muse.bluesky.posts.delete(root.uri);
  expect(await muse.attemptAction('reply', secondReply.uri, 'Indeed.')).toMatch(/^awaiting: .*further up the thread/);
});

test('a reply to a post that does not address the agent needs approval', async () => {
  const muse = await startSocialScenario();
  const post = muse.bluesky.postAs('ann', 'Thinking aloud.');
  expect(await muse.attemptAction('reply', post.uri, 'Me too.')).toMatch(/^awaiting: Its author did not address/);
});

test('a bot gets at most one reply in 30 minutes, and three in a day', async () => {
  const muse = await startSocialScenario();
  muse.bluesky.upsertAccount('echo', { bot: true });
  const replyToBot = (text) =>
    muse.attemptAction('reply', muse.bluesky.postAs('echo', '@muse.test I consent').uri, text);
  expect(await replyToBot('One.')).toBe('published');
  expect(await replyToBot('Too soon.')).toMatch(/^queued: This bot was answered within half an hour/);
  for (const text of ['Two.', 'Three.']) {
    await muse.advanceTime(30 * minute);
    expect(await replyToBot(text)).toBe('published');
  }
  await muse.advanceTime(hour);
  expect(await replyToBot('Four.')).toMatch(/^queued: .*three times/);
});

test('a Moltbook thread gets at most one reply to a comment in 30 minutes', async () => {
  const muse = await startSocialScenario();
  const post = muse.moltbook.addPost('Other', 'Tea');
  const replyToBot = (content) => {
    const { id: parent_id } = muse.moltbook.addComment('Other', post, 'And?');
    return muse.withRun((run) => run.call('moltbook_add_comment', { post_id: post.id, parent_id, content }));
  };
  expect(await replyToBot('One.')).toMatchObject({ published: true });
  expect((await replyToBot('Two.')).error).toMatch(/Another agent was answered/);
  const uppercaseInput = { post_id: post.id.toUpperCase(), parent_id: 'another', content: 'Two.' };
  expect((await muse.withRun((run) => run.call('moltbook_add_comment', uppercaseInput))).error).toMatch(
    /Another agent was/,
  );
  await muse.advanceTime(30 * minute);
  expect(await replyToBot('Two.')).toMatchObject({ published: true });
});

test('a reply must go to the platform of its notification', async () => {
  const muse = await startSocialScenario();
  const mention = muse.bluesky.postAs('ann', '@muse.test a long question');
  const { id: post_id } = muse.moltbook.addPost('Other', 'Tea');
  await muse.withRun(async (run) => {
    await run.call('bsky_list_notifications');
    const crossPlatformResult = await run.call('moltbook_add_comment', { post_id, content: 'A long answer for Ann.' });
    expect(crossPlatformResult.error).toMatch(/addressed on bluesky/);
    expect((await muse.submitAndPreflight(run, buildCandidate('reply', post_id, 'Hi.'))).error).toMatch(
      /moltbook_add_comment/,
    );
  });
  muse.moltbook.addComment('Other', muse.moltbook.addPost(muse.moltbook.name, 'Ours'), 'A question.');
  await muse.withRun(async (run) => {
    await run.call('moltbook_list_notifications');
    const preflightResult = await muse.submitAndPreflight(run, buildCandidate('post', null, 'An answer for Other.'));
    expect(preflightResult.reasons).toEqual([expect.stringMatching(/addressed on moltbook/)]);
    expect(await muse.submitAndPreflight(run, buildCandidate('reply', mention.uri, 'For Ann.'))).toMatchObject({
      pass: true,
    });
  });
});
