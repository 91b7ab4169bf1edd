import { expect, test } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { sendRequest } from '../../support/http.ts';

test('an edit replaces the text everywhere, and wakes only an agent that it newly mentions', async () => {
  const bare = await startBareControl();
  const [mood, bob] = [await bare.createMood(), await bare.signInAs('bob')];
  const post = await mood.say('first wording [[Old]]', bob);
  await expect(bare.owner.edit(post.id, 'mine now')).rejects.toMatchObject({ code: 'forbidden' });

  await bob.edit(post.id, 'second wording @magent');
  expect((await bob.mood(mood.slug)).holds).toHaveLength(1);
  const edited = await bob.edit(post.id, 'third wording [[New page]]');

  expect(edited).toMatchObject({
    id: post.id,
    text: 'third wording [[New page]]',
    editedAt: expect.any(String),
    mentions: [],
  });
  expect(JSON.stringify(await mood.events())).not.toMatch(/(first|second) wording/);
  expect([(await bob.search({ q: 'first' })).events, (await bob.search({ q: 'third' })).events]).toEqual([
    [],
    [edited],
  ]);
  expect(await bob.titles('PAGE')).toEqual({ titles: ['New page'] });
  expect((await bob.titles('old')).titles).toEqual([]);
  expect([(await bob.mood(mood.slug)).holds, (await mood.events('hold_lifted')).length]).toEqual([[], 1]);

  const runner = await bare.connectRunner();
  await bob.edit(post.id, 'fourth @magent');
  await runner.end(await runner.waitForJob(0));
  await bob.edit(post.id, 'fifth @magent');
  expect(await mood.events('turn_started')).toMatchObject([{ tier: 'look', posts: [post.seq] }]);
});

test('a reply mentions the author of its target, which must be in the same Mood', async () => {
  const bare = await startBareControl();
  const [mood, bob, runner] = [await bare.createMood(), await bare.signInAs('bob'), await bare.connectRunner()];
  await mood.say('@magent hello');
  await runner.reportStep(await runner.waitForJob(0), { kind: 'message', text: 'Hello.' }, 'the-answer');
  await runner.end(await runner.waitForJob(0));
  expect(await bob.say(mood.slug, 'and me?', undefined, { replyTo: 'the-answer' })).toMatchObject({
    mentions: ['magent'],
  });
  expect((await runner.waitForJob(1)).prompt).toContain('"replyTo":"the-answer"');
  await expect(
    bob.say((await bare.createMood('Other')).slug, 'hm', undefined, { replyTo: 'the-answer' }),
  ).rejects.toMatchObject({ code: 'not_found' });
});

test('a reaction counts once for each person and emoji', async () => {
  const bare = await startBareControl();
  const [mood, bob] = [await bare.createMood(), await bare.signInAs('bob')];
  const { id } = await mood.say('Hello.');
  for (const [client, emoji, on] of [
    [bob, '👍🏽', true],
    [bob, '👍🏽', true],
    [bare.owner, '👍🏽', true],
    [bob, '🎻', true],
    [bob, '🎻', false],
  ]) {
    await client.react(id, emoji, on);
  }
  expect((await bob.event(id)).reactions).toEqual({ '👍🏽': ['bob', 'ada'] });
  expect(await mood.events('reaction')).toHaveLength(4);
  await expect(bob.react(id, '<b>', true)).rejects.toThrow('one emoji');
});

test('mentions and wiki links are indexed as a post is written, after redaction', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const post = await mood.say(`@Bob @nobody\r\nsee [[old_time music]], password=hunter22 `);
  expect(post).toMatchObject({ text: '@Bob @nobody\nsee [[old_time music]], password=[REDACTED]', mentions: ['bob'] });
  const getJson = async (path) => (await sendRequest(bare.url, 'GET', path)).json;
  expect((await getJson('/api/mentions?name=Bob')).events).toEqual([post]);
  expect((await getJson('/api/wikilinks?page=old_time_music')).links).toMatchObject([
    { page: 'Old time music', id: post.id, mood: mood.slug },
  ]);
  expect((await getJson('/api/wikilinks?since=2031-01-01')).links).toEqual([]);
  expect((await getJson(`/api/search?q=music&mood=${mood.slug}&author=ada`)).events).toEqual([post]);
});

test('a post is limited to 20,000 characters', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  await expect(mood.say('x'.repeat(20_001))).rejects.toThrow('at most 20,000 characters');
  expect((await mood.say('🎻'.repeat(20_000))).text).toHaveLength(40_000);
});

test('each person is limited to 20 posts a minute, and a repeated nonce does not count', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  await mood.say('first');
  bare.clock.advance(15_000);
  for (let index = 1; index < 20; index++) await bare.owner.say(mood.slug, 'again', `nonce ${index}`);

  await expect(mood.say('one more')).rejects.toMatchObject({ code: 'rate_limited', retryAfter: 45 });
  expect((await bare.owner.say(mood.slug, 'again', 'nonce 1')).text).toBe('again');
  await mood.say('from someone else', await bare.signInAs('bob'));
  bare.clock.advance(45_000);
  expect((await mood.say('one more')).text).toBe('one more');
});
