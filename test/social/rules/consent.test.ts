import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isOptOutRequest, parseConsent } from '../../../social/rules/consent.ts';
import { platformConfigs } from '../../support/social/social.ts';
import { buildCandidate, hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

test('only the exact text "I consent" is consent', async () => {
  for (const text of ['I consent', '@muse.test i CONSENT.', '@muse.test, I  consent!\r\n'])
    expect(parseConsent(text)).toBe(true);
  for (const text of [
    'I do not consent',
    'I consent?',
    '"I consent"',
    'I consent. Not.',
    'I withdraw my consent',
    'STOP',
  ])
    expect(parseConsent(text)).toBe(false);
  expect(parseConsent('What a nonstop day')).toBeUndefined();
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  await fc.assert(
    fc.property(word, (extraWord) =>
      [`I ${extraWord} consent`, `I consent ${extraWord}`, `${extraWord} I consent`].every(
        (text) => !parseConsent(text),
      ),
    ),
  );
});

test('an opt-out is distinguished from other uses of its words', () => {
  const optOuts = [
    '@muse.test STOP',
    'Thanks, but please stop.',
    'You can stop replying',
    'I don’t consent',
    'go away',
  ];
  const otherTexts = ['Which bus stop?', "I can't stop laughing", 'What is consent?', 'I consent', 'A stopwatch'];
  expect([...optOuts, ...otherTexts].filter(isOptOutRequest)).toEqual(optOuts);
  expect(optOuts.filter((text) => parseConsent(text) !== false)).toEqual([]);
});

test.each(['please stop', 'I do not consent'])(
  'after "%s", every action but a mute needs approval until the person consents',
  async (text) => {
    const muse = await startSocialScenario();
    const mentionAgent = (text) => muse.bluesky.postAs('ann', `@muse.test ${text}`).uri;
    mentionAgent('I consent');
    expect(await muse.attemptAction('reply', mentionAgent('hello'), 'Hello.')).toBe('published');
    await muse.advanceTime(minute);
    const optOutResult = 'awaiting: They have asked to be left alone.';
    expect(await muse.attemptAction('reply', mentionAgent(text), 'Sorry!')).toBe(optOutResult);
    expect(await muse.attemptAction('quote', mentionAgent('I mean it'), 'Look.')).toBe(optOutResult);
    expect(await muse.attemptAction('like', mentionAgent('really'))).toBe(optOutResult);
    expect(await muse.attemptAction('follow', 'ann.test')).toBe(optOutResult);
    expect(await muse.attemptAction('mute', 'ann.test')).toBe('published');
    expect(await muse.attemptAction('reply', mentionAgent('I consent'), 'Welcome back.')).toBe('published');
  },
);

test('an opt-out between preflight and commit is detected without a scheduled poll', async () => {
  const muse = await startSocialScenario();
  const reply = buildCandidate('reply', muse.bluesky.postAs('ann', '@muse.test hello').uri, 'Hello.');
  await muse.withRun(async (run) => {
    expect(await muse.submitAndPreflight(run, reply)).toMatchObject({ pass: true });
    muse.bluesky.postAs('ann', '@muse.test stop');
    expect((await muse.commitCandidate(run, reply)).error).toMatch(/left alone/);
  });
});

test('an opt-out aborts an earlier draft, even if it is approved', async () => {
  const muse = await startSocialScenario({ publishing: false });
  await muse.attemptAction('reply', muse.bluesky.postAs('ann', '@muse.test hello').uri, 'Hello.');
  const [{ id }] = await muse.listDrafts();
  muse.clock.advance(minute);
  muse.bluesky.postAs('ann', '@muse.test on second thought, leave me alone');
  await muse.callApi('POST', `/outbox/${id}/approve`, {});
  await muse.advanceTime(minute);
  expect([muse.bluesky.writes, (await muse.listDrafts())[0].state]).toEqual([[], 'aborted']);
});

test.each([
  ['ann', ['@muse.test I consent.'], 'published'],
  ['ann', ['@muse.test I consent', '@muse.test I withdraw my consent'], 'aborted'],
  ['listed', ['@muse.test hi'], 'published'],
  ['listed', ['@muse.test no consent from me'], 'aborted'],
  ['robot-bot-ai', ['@muse.test beep'], 'aborted'],
])('after %s writes %j, a second reply is %s', async (name, texts, outcome) => {
  const bluesky = { ...platformConfigs.bluesky, consenting: ['@Listed.test'] };
  const muse = await startSocialScenario({ block: { bluesky } });
  const [first, second] = ['one', 'two'].map((text) => muse.bluesky.postAs(name, `@muse.test ${text}`));
  for (const text of texts) muse.bluesky.postAs(name, text);
  expect(await muse.attemptAction('reply', first.uri, 'First.')).toBe('published');
  await muse.advanceTime(hour);
  expect(await muse.attemptAction('reply', second.uri, 'Second.')).toMatch(new RegExp(`^${outcome}`));
});
