import { expect, test } from 'vitest';
import { credentials } from '../../support/social/social.ts';
import { buildCandidate, hour, startSocialScenario } from '../../support/social/social-scenario.ts';

const matchError = (pattern) => ({ error: expect.stringMatching(pattern) });

test('preflight aborts a post that exceeds the length limits', async () => {
  const muse = await startSocialScenario();
  const familyEmoji = '👨‍👩‍👧‍👦';
  expect(await muse.attemptAction('post', null, 'é'.repeat(300))).toBe('published');
  expect(await muse.attemptAction('post', null, 'a'.repeat(301))).toMatch(/^aborted: .*has 301/);
  expect(await muse.attemptAction('post', null, familyEmoji.repeat(200))).toMatch(/^aborted: .*200 and 5000/);
});

test('preflight aborts a post that contains a secret', async () => {
  const muse = await startSocialScenario();
  expect(await muse.attemptAction('post', null, `It is ${credentials.password}`)).toMatch(
    /^aborted: It holds a secret/,
  );
  expect(JSON.stringify(await muse.listDrafts())).not.toContain(credentials.password);
});

test('preflight aborts a duplicate text', async () => {
  const muse = await startSocialScenario();
  expect(await muse.attemptAction('post', null, 'Good morning.')).toBe('published');
  expect(await muse.attemptAction('post', null, 'good  MORNING!')).toMatch(/^aborted: The same text/);
});

test('preflight aborts a draft under the confidence threshold', async () => {
  const muse = await startSocialScenario();
  expect(await muse.attemptAction('post', null, 'Perhaps.', { confidence: 0.54 })).toMatch(/^aborted: Its confidence/);
});

test('preflight aborts a reply to a post that does not exist', async () => {
  const muse = await startSocialScenario();
  expect(await muse.attemptAction('reply', 'at://did:plc:x/app.bsky.feed.post/9', 'Hi.')).toMatch(
    /^aborted: .*deleted/,
  );
});

test('a draft whose target lookup fails is queued, and can be committed in a later run', async () => {
  const muse = await startSocialScenario();
  const reply = buildCandidate('reply', muse.bluesky.postAs('ann', '@muse.test hi').uri, 'Hello.');
  muse.bluesky.isOffline = true;
  const { draft_id, error } = await muse.withRun((run) => muse.submitAndPreflight(run, reply));
  expect([error, (await muse.listDrafts())[0].state]).toEqual(['Bluesky did not answer.', 'queued']);
  muse.bluesky.isOffline = false;
  await muse.withRun(async (run) => {
    await run.call('preflight_check', { draft_id });
    expect(await muse.commitCandidate(run, reply)).toMatchObject({ published: true });
  });
});

test.each([
  ['quiet hours begin', (muse) => muse.callApi('PUT', '/quiet', { on: true }), /Quiet hours/],
  ['publishing is turned off', (muse) => muse.callApi('PUT', '/publishing', { on: false }), /not been turned on/],
  ['the sleep interval begins', (muse) => muse.advanceTime(15 * hour), /time for sleep/],
])('the policy is evaluated again at commit after %s', async (_, change, pattern) => {
  const muse = await startSocialScenario();
  const run = await muse.startRun();
  const post = buildCandidate('post', null, 'Just in time.');
  expect(await muse.submitAndPreflight(run, post)).toMatchObject({ pass: true });
  await change(muse);
  expect(await muse.commitCandidate(run, post)).toEqual(matchError(pattern));
  expect(muse.bluesky.writes).toEqual([]);
});
