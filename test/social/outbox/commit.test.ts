import { expect, test } from 'vitest';
import { buildCandidate, startSocialScenario } from '../../support/social/social-scenario.ts';

const matchError = (pattern) => ({ error: expect.stringMatching(pattern) });

test('a publish tool is refused unless a draft with the same text passed preflight', async () => {
  const muse = await startSocialScenario();
  const run = await muse.startRun('bluesky');
  const post = buildCandidate('post', null, 'The kettle is on.');
  expect(await muse.commitCandidate(run, post)).toEqual(matchError(/No draft with exactly this content/));
  const { draft_id } = await run.call('submit_candidates', { candidates: [post] });
  expect(await muse.commitCandidate(run, post)).toEqual(matchError(/is drafted/));
  expect(await run.call('preflight_check', { draft_id })).toMatchObject({ pass: true, require_human: false });
  expect(await muse.commitCandidate(run, { ...post, text: 'The kettle is on!' })).toEqual(
    matchError(/exactly this content/),
  );
  expect(muse.bluesky.writes).toEqual([]);
  expect(await muse.commitCandidate(run, post)).toMatchObject({ published: true });
  expect(muse.bluesky.writes).toMatchObject([{ type: 'post', text: post.text, lang: 'en-US' }]);
});

test('of two concurrent commits in one run, the second is refused and stops the run', async () => {
  const muse = await startSocialScenario();
  const run = await muse.startRun();
  const posts = ['One.', 'Two.'].map((text) => buildCandidate('post', null, text));
  for (const post of posts) expect(await muse.submitAndPreflight(run, post)).toMatchObject({ pass: true });
  const results = await Promise.all(posts.map((post) => muse.commitCandidate(run, post)));
  expect(results).toContainEqual(matchError(/one commit/));
  expect(muse.bluesky.writes).toHaveLength(1);
  await expect.poll(() => muse.runner.stops).toEqual([run.job.turn]);
});

test('each action type is committed, a reply with the root of its thread', async () => {
  const muse = await startSocialScenario();
  const root = muse.bluesky.postAs('ann', 'Tea?');
  const nestedMention = muse.bluesky.postAs('ann', '@muse.test tea?', muse.bluesky.postAs('ben', 'Yes.', root));
  const mention = muse.bluesky.postAs('cyd', '@muse.test look');
  for (const candidateArguments of [
    ['reply', nestedMention.uri, 'Always.'],
    ['quote', mention.uri, 'Worth a look.'],
    ['post', null, '["First.", "Second."]'],
    ['like', root.uri],
    ['follow', 'ann.test'],
    ['mute', 'did:plc:ben'],
    ['block', 'cyd.test'],
  ])
    expect(await muse.attemptAction(...candidateArguments)).toBe('published');
  expect(muse.bluesky.writes).toMatchObject([
    {
      type: 'reply',
      parent: { uri: nestedMention.uri, cid: nestedMention.cid },
      root: { uri: root.uri, cid: root.cid },
    },
    { type: 'quote', subject: { uri: mention.uri } },
    { type: 'thread', texts: ['First.', 'Second.'] },
    { type: 'like', subject: { uri: root.uri } },
    { type: 'follow', did: 'did:plc:ann' },
    { type: 'mute', did: 'did:plc:ben' },
    { type: 'block', did: 'did:plc:cyd' },
  ]);
  expect((await muse.callApi('GET', '/postmortems')).json.postmortems).toHaveLength(7);
});
