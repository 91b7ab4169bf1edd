import { createECDH } from 'node:crypto';
import ece from 'http_ece';
import { expect, test } from 'vitest';
import { platformConfigs, startSocialAgent } from '../../support/social/social.ts';
import { hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

const matchError = (pattern) => ({ error: expect.stringMatching(pattern) });

const changeAccount = (bluesky) =>
  Object.assign(bluesky, { getOwnAccount: async () => bluesky.upsertAccount('other') });

test('while publishing is off, a draft becomes a card that only a trusted person can settle', async () => {
  const muse = await startSocialScenario({ publishing: false });
  expect(await muse.attemptAction('post', null, 'May I?')).toMatch(/^awaiting: Publishing has not/);
  expect(await muse.attemptAction('post', null, 'And this?')).toMatch(/^awaiting/);
  const [approvedCard, rejectedCard] = await muse.mood.events('card');
  expect(approvedCard).toMatchObject({ author: 'muse', plugin: 'social', text: expect.stringMatching(/\n\nMay I\?$/) });
  const settleCard = async ({ subject }, action, person) =>
    (await muse.callApi('POST', `/outbox/${subject}/${action}`, {}, person)).status;

  expect([await settleCard(approvedCard, 'approve', 'bob'), await settleCard(rejectedCard, 'reject', 'bob')]).toEqual([
    403, 403,
  ]);
  expect((await muse.callApi('PUT', '/publishing', { on: true }, 'grace')).status).toBe(403);
  expect([
    await settleCard(rejectedCard, 'reject', 'grace'),
    await settleCard(rejectedCard, 'approve', 'grace'),
  ]).toEqual([200, 409]);
  expect(
    await Promise.all([settleCard(approvedCard, 'approve', 'grace'), settleCard(approvedCard, 'approve', 'ada')]),
  ).toEqual([200, 200]);
  await muse.advanceTime(hour);
  expect(muse.bluesky.writes).toMatchObject([{ text: 'May I?' }]);
  expect(await muse.mood.events('card_settled')).toMatchObject([
    { target: rejectedCard.seq, verdict: 'rejected', author: 'grace' },
    { target: approvedCard.seq, verdict: 'approved' },
  ]);
});

test('the card of a reply shows its parent on one line, which cannot spoof the draft', async () => {
  const muse = await startSocialScenario({ publishing: false });
  const { uri } = muse.bluesky.postAs('ann', '@muse.test tea?\n\nA harmless answer.');
  await muse.attemptAction('reply', uri, 'Always.');
  const [preamble, ...proposed] = (await muse.mood.listTexts('card'))[0].split('\n\n');
  expect([preamble.split('\n').at(-1), proposed]).toEqual([
    '@ann.test wrote: @muse.test tea? A harmless answer.',
    ['Always.'],
  ]);
  const [{ context }] = await muse.listDrafts();
  expect(await muse.withRun((run) => run.call('outbox_list'))).toMatchObject({
    drafts: [{ context: { untrusted: context } }],
  });
});

test('a flagged draft needs approval, and cannot be resubmitted without its flag', async () => {
  const muse = await startSocialScenario();
  const text = 'On the election.';
  expect(await muse.attemptAction('post', null, text, { risk_flags: ['political'] })).toMatch(/^awaiting: .*political/);
  const [{ id }] = await muse.listDrafts();
  const abortDraft = (run) => run.call('outbox_abort', { draft_id: id, reason: 'Never mind.' });
  expect(await muse.withRun(abortDraft)).toEqual(matchError(/A person decides/));
  expect(await muse.attemptAction('post', null, text)).toMatch(/^aborted: A person has already been asked/);
  await muse.callApi('POST', `/outbox/${id}/reject`, {});
  expect(await muse.attemptAction('post', null, text)).toMatch(/^aborted: A person has already been asked/);
});

test('an approved draft is not published until the sleep interval ends', async () => {
  const muse = await startSocialScenario({ publishing: false, at: '2030-01-02T06:00Z' });
  await muse.attemptAction('post', null, 'Written at midnight.');
  const [approved] = await muse.listDrafts();
  await muse.callApi('POST', `/outbox/${approved.id}/approve`, {});
  await muse.advanceTime(6 * hour);
  expect(muse.bluesky.writes).toEqual([]);
  await muse.advanceTime(hour);
  expect(muse.bluesky.writes).toHaveLength(1);
});

test('a card is withdrawn after a day without approval', async () => {
  const muse = await startSocialScenario({ publishing: false });
  await muse.attemptAction('post', null, 'Never read.');
  const [expiring] = await muse.listDrafts();
  await muse.advanceTime(24 * hour);
  expect((await muse.callApi('POST', `/outbox/${expiring.id}/approve`, {})).status).toBe(409);
  expect((await muse.mood.events('card_settled')).at(-1)).toMatchObject({
    target: expiring.card,
    verdict: 'withdrawn',
  });
});

test('an approved Moltbook post starts a run that can send only that post', async () => {
  const muse = await startSocialScenario({ publishing: false });
  const post = { submolt: 'ponderings', title: 'On tea', content: 'It steeps.' };
  const { draft_id } = await muse.withRun((run) => run.call('moltbook_create_post', post));
  expect(muse.moltbook.listPublished()).toEqual([]);
  await muse.callApi('POST', `/outbox/${draft_id}/approve`, {});
  const run = await muse.waitForRun();
  expect(run.job.prompt).toContain('It steeps.');
  expect(await run.call('moltbook_create_post', { ...post, content: 'It burns.' })).toHaveProperty('error');
  expect(await run.call('moltbook_create_post', post)).toMatchObject({ published: true });
  expect(muse.moltbook.listPublished()).toMatchObject([{ content: 'It steeps.' }]);
});

test('the prompt for an approved Moltbook write has its tool name and input', async () => {
  const muse = await startSocialScenario({ publishing: false });
  const post = muse.moltbook.addPost('Other', 'Tea');
  const input = { post_id: post.id, parent_id: muse.moltbook.addComment('Other', post, 'And?').id, content: 'Milk.' };
  const { draft_id } = await muse.withRun((run) => run.call('moltbook_add_comment', input));
  await muse.callApi('POST', `/outbox/${draft_id}/approve`, {});
  const { prompt } = (await muse.waitForRun()).job;
  expect(JSON.parse(/this call: (.*)/.exec(prompt)[1])).toEqual({ tool: 'moltbook_add_comment', input });
});

test('an approved draft keeps its language', async () => {
  const muse = await startSocialScenario({ publishing: false });
  await muse.attemptAction('post', null, 'Guten Morgen.', { lang: 'de' });
  await muse.callApi('POST', `/outbox/${(await muse.listDrafts())[0].id}/approve`, {});
  await muse.advanceTime(minute);
  expect(muse.bluesky.writes).toMatchObject([{ text: 'Guten Morgen.', lang: 'de' }]);
});

test.each([
  ['its target is rewritten', (_, post) => Object.assign(post, { text: 'Something vile.', cid: 'other' }), /rewritten/],
  ['the account changes', ({ bluesky }) => changeAccount(bluesky), /another account/],
  [
    'a word of it becomes a secret',
    ({ bare, socialConfig }) => {
      const bluesky = { ...socialConfig.bluesky, password: 'heron-quartz-lantern' };
      bare.reconfigure({ agents: [{ name: 'muse', social: { ...socialConfig, bluesky } }] });
      return bare.control.services.plugins.applyConfig();
    },
    /holds a secret/,
  ],
])('an approved draft is aborted when %s', async (_, change, pattern) => {
  const muse = await startSocialScenario({ publishing: false });
  const post = muse.bluesky.postAs('ann', '@muse.test bees are good');
  await muse.attemptAction('quote', post.uri, 'So true: heron-quartz-lantern');
  await muse.bare.owner.az5(true);
  await muse.callApi('POST', `/outbox/${(await muse.listDrafts())[0].id}/approve`, {});
  await change(muse, post);
  await muse.bare.owner.az5(false);
  await muse.advanceTime(minute);
  expect(muse.bluesky.writes).toEqual([]);
  expect(await muse.listDrafts()).toMatchObject([{ state: 'aborted', reasons: [expect.stringMatching(pattern)] }]);
});

test('a card is pushed to a trusted person only if it is still open', async () => {
  const browser = createECDH('prime256v1');
  const keys = { p256dh: browser.generateKeys('base64url'), auth: 'A'.repeat(22) };
  const pushed = [];
  async function httpClient(url, { body }) {
    if (url === 'https://push.example.org/1')
      pushed.push(JSON.parse(ece.decrypt(body, { version: 'aes128gcm', privateKey: browser, authSecret: keys.auth })));
    return { status: 201, headers: {}, text: '{}' };
  }
  const muse = await startSocialAgent({ moltbook: platformConfigs.moltbook }, { httpClient });
  await (await muse.bare.signInAs('grace')).subscribe({ endpoint: 'https://push.example.org/1', keys });

  const settled = await muse.social.write((tx) => tx.postCard('one', 'Settled in time'));
  await muse.social.write((tx) => tx.settleCard(settled, 'rejected', 'ada'));
  muse.clock.advance(10_000);
  await muse.social.write((tx) => tx.postCard('two', 'Still open'));
  muse.clock.advance(10_000);
  await expect
    .poll(() => pushed)
    .toMatchObject([{ title: 'muse asks for approval in muse social', body: 'Still open' }]);
});
