// With `wiki.oauth` and no `groups`, anyone can post. Full turns get such a post only after a trusted reply.
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { startBareControl } from '../../../support/control.ts';
import { callTool } from '../../../support/mcp.ts';
import { team } from '../../../support/people.ts';
import { consumer, signInWithWiki, startOAuthServer } from './oauth-server.ts';

async function startFixture(config = {}) {
  const oauth = await startOAuthServer();
  const bare = await startBareControl({ wiki: oauth.config, ...config });
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const signIn = (...account) => signInWithWiki(bare, oauth, ...account);
  async function startTurn(client = bare.owner) {
    const index = runner.jobs.length;
    await mood.say('@magent go on', client);
    return runner.waitForJob(index);
  }
  /** Runs a full turn that keeps its session, and returns its prompt. */
  async function readNextPrompt() {
    const job = await startTurn();
    if (!job.session) await runner.reportStep(job, { kind: 'heap_started', start: 'new', session: 'one' });
    await runner.end(job);
    return job.prompt;
  }
  const reply = (client, { id }) => client.say(mood.slug, 'Noted.', undefined, { replyTo: id });
  const stranger = await signIn(7, 'Bill');
  return { oauth, bare, mood, runner, signIn, stranger, startTurn, readNextPrompt, reply };
}

test('a post reaches a full turn only after a trusted reply, and the prompt counts the others', async () => {
  const { bare, mood, stranger, readNextPrompt, reply } = await startFixture();
  const [first, second] = [await mood.say('zebra one', stranger), await mood.say('zebra two', stranger)];
  await reply(await bare.signInAs('bob'), second);
  const prompt = await readNextPrompt();
  expect(prompt).not.toContain('zebra');
  expect(prompt).toMatch(/Posts by wiki accounts left out.*: 2\./);

  await stranger.edit(second.id, 'zebra two, edited');
  await reply(bare.owner, first);
  const nextPrompt = await readNextPrompt();
  expect(nextPrompt).toMatch(/"untrusted":true.*zebra one/);
  expect(nextPrompt).not.toContain('zebra two');
});

test('an edit after the trusted reply withholds the post again', async () => {
  const { bare, mood, stranger, readNextPrompt, reply } = await startFixture();
  const post = await mood.say('harmless', stranger);
  await reply(bare.owner, post);
  expect(await readNextPrompt()).toContain('harmless');
  await stranger.edit(post.id, 'zebra');
  expect(await readNextPrompt()).not.toContain('zebra');
});

test("a full turn's tools return neither the post nor a look's copy of it", async () => {
  const { bare, mood, runner, stranger, startTurn } = await startFixture();
  const image = await sharp({ create: { width: 4, height: 4, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
  const { hash } = await stranger.upload(new Blob([image]));
  const post = await stranger.say(mood.slug, '@ada zebra', undefined, { attachments: [hash] });
  const look = await startTurn(await bare.signInAs('bob'));
  const result = await callTool(bare.url, look.token, 'read_mood', { mood: mood.slug });
  expect([look.prompt, result]).toEqual([expect.stringContaining('zebra'), expect.stringContaining('zebra')]);
  await runner.reportStep(look, { kind: 'thought', text: 'Bill wrote zebra.' });
  await runner.end(look);

  const { token } = await startTurn();
  for (const [name, input] of [
    ['read_mood', { mood: mood.slug, steps: true }],
    ['search_messages', { query: 'zebra', steps: true }],
    ['get_message_by_id', { id: post.id }],
    ['get_message_context', { id: post.id, steps: true }],
    ['mentions_of_me', { name: 'ada' }],
  ]) {
    const output = await callTool(bare.url, token, name, input);
    expect(output, name).toContain('Left out');
    expect(output, name).not.toMatch(new RegExp(`zebra|${hash}`));
  }
  expect(await callTool(bare.url, token, 'view_image', { hash })).toContain('no trusted person has replied');
});

test('the rolling summary is written without the post', async () => {
  const { bare, mood, runner, stranger } = await startFixture({ settings: { listening: 'mentions', summaries: true } });
  await mood.say('zebra', stranger);
  await mood.say('a decision');
  await bare.owner.send('POST', `/api/moods/${mood.slug}/summary`);
  const { prompt } = await runner.waitForJob(0);
  expect(prompt).toContain('a decision');
  expect(prompt).not.toContain('zebra');
});

test("posts of `people[].wiki` and of a group's members arrive, and setting `groups` releases no others", async () => {
  const { oauth, bare, mood, signIn, stranger, readNextPrompt } = await startFixture({
    people: [team[0], { name: 'bob', wiki: 'Robert' }],
  });
  await mood.say('zebra', stranger);
  await mood.say('from a person', await signIn(8, 'Robert'));
  await mood.say('from a member', await signIn(9, 'Earl', { groups: ['band'] }));
  bare.reconfigure({ wiki: { ...oauth.config, oauth: { ...consumer, groups: ['band'] } } });
  const prompt = await readNextPrompt();
  expect(prompt).toMatch(/from a person.*from a member/s);
  expect(prompt).not.toContain('zebra');
});
