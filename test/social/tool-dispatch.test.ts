import { expect, test } from 'vitest';
import { buildCandidate, hour, minute, startSocialScenario } from '../support/social/social-scenario.ts';

const postOnMoltbook = (muse, title) =>
  muse.withRun((run) => run.call('moltbook_create_post', { submolt: 'ponderings', title, content: `On ${title}.` }));

test('a tool outside the current hat is not listed, and its error names the hat that has it', async () => {
  const muse = await startSocialScenario();
  const run = await muse.startRun('maintenance');
  expect((await run.listTools()).filter((name) => /^(bsky|moltbook)_/.test(name))).toEqual([]);
  expect((await run.call('bsky_publish_post', { text: 'Hi.' })).error).toMatch(/It is in the bluesky hat/);
  expect((await run.call('moltbook_add_comment', {})).error).toMatch(/It is in the moltbook hat/);
  await run.call('switch_hat', { hat: 'idle' });
  expect(await run.listTools()).toContain('bsky_list_notifications');
  expect(
    (await run.listTools()).filter((name) => /publish|create|add_|like|follow|upvote|edit|submit/.test(name)),
  ).toEqual([]);
  await run.call('clear_hat');
  expect(await run.listTools()).toEqual(
    expect.arrayContaining(['bsky_publish_post', 'moltbook_follow', 'edit_core_block']),
  );
  expect((await muse.getStatus()).cooldowns).toEqual([]);
});

test('only consecutive tool errors start the one-hour cooldown', async () => {
  const muse = await startSocialScenario();
  const causeToolError = (run) => run.call('interoception_record_outcome', { signal: 'social', outcome: 'done' });
  await muse.withRun(async (run) => {
    expect((await causeToolError(run)).error).toMatch(/high_engagement.*skipped/);
    await run.call('get_local_time');
    await run.call('get_available_hats');
    expect(await run.call('rate_limit_check')).toMatchObject({ bluesky: { allowed: true } });
    await causeToolError(run);
    await causeToolError(run);
    expect(await run.call('rate_limit_check')).toMatchObject({
      bluesky: { allowed: false },
      moltbook: { comment: { allowed: false } },
    });
  });
  await muse.advanceTime(57 * minute);
  expect(await muse.attemptAction('post', null, 'Again.')).toMatch(/^queued: Two tools failed/);
  expect((await postOnMoltbook(muse, 'tea')).error).toMatch(/Two tools failed/);
  expect(await muse.attemptAction('post', null, 'Again.')).toBe('published');
});

test.each([
  ['AZ5', 'az5', (owner, on) => owner.az5(on)],
  [
    'a hush',
    'hushed',
    (owner, on) => owner.changeSetting({ name: 'listening', agent: 'muse', value: on ? 'hushed' : null }),
  ],
  ['the budget', 'budget', (owner, on) => owner.changeSetting({ name: 'unaskedUsdPerDay', value: on ? 0 : null })],
])('%s blocks commits, approved drafts and new runs', async (_, reason, setHalted) => {
  const muse = await startSocialScenario();
  await muse.attemptAction('post', null, 'Approved.', { risk_flags: ['escalation'] });
  const [{ id }] = await muse.listDrafts();
  const run = await muse.startRun();
  const post = buildCandidate('post', null, 'Passed.');
  await muse.submitAndPreflight(run, post);
  await setHalted(muse.bare.owner, true);
  expect(await muse.commitCandidate(run, post)).toHaveProperty('error');
  await expect.poll(() => muse.runner.stops).toContain(run.job.turn);
  await run.end({ outcome: 'stop' });
  await muse.callApi('POST', `/outbox/${id}/approve`, {});
  await muse.advanceTime(3 * hour);
  expect([muse.bluesky.writes, muse.runner.jobs.length]).toEqual([[], 2]);
  expect((await muse.mood.events('hold')).at(-1)).toMatchObject({ reason });

  await setHalted(muse.bare.owner, false);
  await muse.advanceTime(5 * minute);
  expect(muse.bluesky.writes).toMatchObject([{ text: 'Approved.' }]);
  await muse.waitForRun();
});
