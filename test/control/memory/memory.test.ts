import { expect, test } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { connectTools } from '../../support/mcp-tools.ts';

const getTexts = (messages) => messages.map(({ text }) => text);

test("the MCP SDK's client lists, reads and searches in bounded pages", async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  await bare.createMood('Other');
  for (let index = 0; index < 7; index++) await mood.say(`post ${index} ${'word '.repeat(3000)}`);
  const callTool = await connectTools(bare);
  async function readPageDigits(name, input, firstCursor) {
    const pages = [];
    for (let next = firstCursor; next;) {
      const page = await callTool(name, { ...input, ...next });
      pages.push(page.messages.map(({ text }) => text[5]).join(''));
      next = page.next;
    }
    return pages;
  }

  expect(await callTool('list_moods', { limit: 1 })).toMatchObject({ moods: [{ slug: 'other' }], next: { offset: 1 } });
  expect(await readPageDigits('read_mood', { mood: 'kitchen' }, {})).toEqual(['56', '34', '12', '0']);
  expect(await readPageDigits('read_mood', { mood: 'kitchen' }, { after: 0 })).toEqual(['01', '23', '45', '6']);
  expect(await readPageDigits('search_messages', { query: 'word', limit: 4 }, {})).toEqual(['6543', '210']);
  await expect(callTool('read_mood', { mood: 'nowhere' })).rejects.toThrow('no Mood');
});

test('a message is found by id, link, time, neighbours, mention, heap and era', async () => {
  const bare = await startBareControl();
  const [mood, runner, bob] = [await bare.createMood(), await bare.connectRunner(), await bare.signInAs('bob')];
  await bare.owner.nameEra('Winter', '2029-12-01');
  await mood.say('snow tune');
  bare.clock.advance(90 * 86_400_000);
  const spring = await bare.owner.nameEra('Spring');
  const mention = await mood.say('@magent a tune for @bob');
  const job = await runner.waitForJob(0);
  await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'new' }, 'first-heap');
  await runner.reportStep(job, { kind: 'thought', text: 'which tune?' });
  await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'compaction' }, 'second-heap');
  await runner.reportStep(job, { kind: 'message', text: `a tune ${'la '.repeat(20_000)}` }, 'long');
  const [callTool, callAsAgent] = [await connectTools(bare, bob.token), await connectTools(bare, job.token)];

  expect((await callTool('get_message_by_id', { id: `${bare.url}/moods/kitchen/#m-${mention.id}` })).message.seq).toBe(
    mention.seq,
  );
  const firstPage = await callTool('get_message_by_id', { id: 'long' });
  expect(
    firstPage.message.text + (await callTool('get_message_by_id', { id: 'long', ...firstPage.next })).message.text,
  ).toBe((await bob.event('long')).text);
  expect(getTexts((await callTool('get_message_context', { id: mention.seq, around: 1 })).messages)).toEqual([
    'snow tune',
    mention.text,
    expect.stringMatching(/^a tune la/),
  ]);
  for (const from of ['2030-02-01', mention.id])
    expect(getTexts((await callTool('read_mood', { mood: 'kitchen', from, limit: 1 })).messages)).toEqual([
      mention.text,
    ]);
  for (const call of [callTool, callAsAgent])
    expect(getTexts((await call('mentions_of_me')).messages)).toEqual([mention.text]);

  expect(getTexts((await callTool('get_context_heap', { id: 'first-heap' })).events)).toEqual(['which tune?']);
  expect((await callTool('get_context_heap', { id: 'long' })).heap).toMatchObject({
    id: 'second-heap',
    start: 'compaction',
  });
  expect((await bob.heaps(mood.slug)).heaps.map(({ id }) => id)).toEqual(['second-heap', 'first-heap']);
  expect(getTexts((await bob.search({ q: 'tune', heap: 'first-heap', steps: true })).events)).toEqual(['which tune?']);

  expect(await callTool('get_era_summary', { era: 'winter' })).toMatchObject({
    to: spring.from,
    moods: [{ slug: 'kitchen', messages: 1 }],
    authors: [{ name: 'ada' }],
  });
  expect(getTexts((await callTool('search_messages', { query: 'tune', era: 'Winter' })).messages)).toEqual([
    'snow tune',
  ]);
  await bare.owner.removeEra(spring.id);
  expect((await bob.era('Winter')).moods[0].messages).toBe(3);
});

test('a long Mood gets a rolling summary, a new session starts from it, and an erasure rebuilds it', async () => {
  const bare = await startBareControl({ settings: { listening: 'mentions' }, limits: { postsPerMinute: 100 } });
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const posts = [];
  for (let index = 0; index < 30; index++) posts.push(await mood.say(`post-${index} ${'word '.repeat(780)}`));
  bare.clock.advance(10_000);
  const first = await runner.waitForJob(0);
  expect([first.model, first.prompt.match(/post-\d+/g).length]).toEqual(['haiku', 20]);
  await runner.end(first, { text: 'Part one.' });
  const second = await runner.waitForJob(1);
  expect(second.prompt).toMatch(/^Summary so far: .*Part one.*\n<posts>\n.*post-20 /);
  await runner.end(second, { text: 'All of it.' });
  expect(await bare.owner.catchUp(mood.slug)).toMatchObject({
    summary: { text: 'All of it.', first: posts[0].seq, last: posts[29].seq },
    since: 0,
  });

  await mood.say('@magent where are we?');
  const job = await runner.waitForJob(2);
  expect([job.prompt.length < 70_000, job.prompt]).toEqual([true, expect.stringMatching(/All of it.*post-29/s)]);
  await runner.end(job);
  expect(await bare.owner.askForSummary(mood.slug)).toMatchObject({ since: 1, pending: true });
  await runner.end(await runner.waitForJob(3), { text: 'Up to date.' });
  expect(await bare.owner.catchUp(mood.slug)).toMatchObject({
    summary: { text: 'Up to date.' },
    since: 0,
    pending: false,
  });

  await bare.owner.erase(posts[25].id);
  expect((await mood.listTexts('summary')).filter(Boolean)).toEqual(['Part one.']);
  await bare.owner.askForSummary(mood.slug);
  expect((await runner.waitForJob(4)).prompt).toMatch(/Part one.*post-24 [^\n]*\n[^\n]*post-26 /s);
});

test('tool results flag untrusted posts, and an edit erases the results that contain the old text', async () => {
  const bare = await startBareControl();
  const [mood, runner, bob] = [await bare.createMood(), await bare.connectRunner(), await bare.signInAs('bob')];
  const post = await mood.say('zebrafish [[a\ud800]] [[a\ud801]]', bob);
  await mood.say('@magent read');
  const job = await runner.waitForJob(0);
  const result = await (await connectTools(bare, job.token))('read_mood', { mood: mood.slug });
  expect(result.messages.map(({ untrusted }) => untrusted)).toEqual([true, undefined]);
  await runner.reportStep(job, {
    kind: 'tool_result',
    call: 'c',
    error: false,
    truncated: false,
    text: JSON.stringify(result),
  });
  expect((await bob.search({ q: 'zebrafish', steps: true })).events).toHaveLength(2);
  await bob.edit(post.id, 'nothing');
  expect((await bob.search({ q: 'zebrafish', steps: true })).events).toEqual([]);
});
