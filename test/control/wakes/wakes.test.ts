import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Agent } from '../../../protocol/config/config.ts';
import { startRunner } from '../../../runner/runner.ts';
import { startBareControl } from '../../support/control.ts';
import { createStepScript, startModel } from '../../support/model.ts';
import { team } from '../../support/people.ts';
import { createBareEnvironment, writeFiles } from '../../support/temp-files.ts';

const minute = 60_000;
const highLimits = { limits: { postsPerMinute: 1000, wakesPerHour: 1000 } };
const zeroCost = {
  usage: { model: 'm', inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 },
};

test('a post that is sent again with its nonce is one event and one wake', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const sendPost = () => bare.owner.say(mood.slug, '@magent hello', 'nonce-1');
  const [first, second] = await Promise.all([sendPost(), sendPost()]);
  await runner.end(await runner.waitForJob(0));
  await bare.restart();
  expect([second, await sendPost()]).toEqual([first, first]);
  expect((await mood.events()).map(({ kind }) => kind)).toEqual([
    'mood_created',
    'message',
    'turn_started',
    'turn_ended',
  ]);
  expect((await (await bare.signInAs('bob')).say(mood.slug, 'mine', 'nonce-1')).text).toBe('mine');
});

test('a restart after 100 handled posts and one new one wakes exactly once', async () => {
  const bare = await startBareControl(highLimits);
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  for (let index = 0; index < 100; index++) {
    await mood.say(`@magent ${index}`);
    await runner.end(runner.jobs[index] ?? (await runner.waitForJob(index)), zeroCost);
  }
  runner.disconnect();
  await bare.restart();
  const post = await mood.say('@magent new');
  expect((await bare.owner.mood(mood.slug)).holds).toMatchObject([{ reason: 'runner_offline' }]);
  await bare.restart();

  const nextRunner = await bare.connectRunner();
  await nextRunner.end(await nextRunner.waitForJob(0));

  expect((await mood.events('turn_started')).slice(100)).toMatchObject([{ posts: [post.seq] }]);
  expect((await bare.owner.mood(mood.slug)).holds).toEqual([]);
});

test('a mention is handled only by a turn whose prompt contained it', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent first');
  const first = await runner.waitForJob(0);
  await runner.reportStep(first, { kind: 'heap_started', session: 'one', start: 'new' });
  await mood.say('@magent second');
  await mood.say('an aside', await bare.signInAs('bob'));
  await runner.reportStep(first, { kind: 'message', text: 'Something unrelated, @magent.' });
  await runner.end(first);

  const second = await runner.waitForJob(1);
  expect(second).toMatchObject({ tier: 'full', session: { id: 'one' } });
  expect(second.prompt).toMatch(
    /"answer":true,"text":"@magent second".*"author":"bob".*"untrusted":true,"text":"an aside"/s,
  );
  expect(second.prompt).not.toMatch(/first|unrelated/);
  await runner.end(second);
  expect(await mood.events('turn_started')).toHaveLength(2);
});

test('the 31st wake in an hour is held with a reason and an end time, and starts at that time', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const until = new Date(bare.clock.now() + 60 * minute).toISOString();
  for (let index = 0; index < 30; index++) {
    await mood.say('@magent go');
    await runner.end(await runner.waitForJob(index));
    bare.clock.advance(minute);
  }
  await mood.say('@magent one more');
  await mood.say('@magent and another');
  expect(await mood.events('hold')).toMatchObject([{ author: 'magent', text: '30 wakes this hour already', until }]);

  bare.clock.advance(30 * minute);
  expect((await runner.waitForJob(30)).prompt).toMatch(/one more.*and another/s);
});

test('mixed trust wakes the look tier, and a second full turn in a Mood or a ninth turn overall is held', async () => {
  const bare = await startBareControl({ agents: [{ name: 'magent' }, { name: 're' }, { name: 'blu' }] });
  const [mood, bob] = [await bare.createMood(), await bare.signInAs('bob')];
  await mood.say('@magent @re @blu go');
  await mood.say('@blu and me', bob);
  for (const agent of ['magent', 're', 'blu']) await bare.connectRunner(agent);
  expect(await mood.waitForEvents('turn_started', 2)).toMatchObject([
    { author: 'magent', tier: 'full' },
    { author: 'blu', tier: 'look' },
  ]);
  expect((await bob.mood(mood.slug)).holds).toMatchObject([
    { agent: 're', text: 'magent is working in this directory' },
  ]);

  const otherMoods = await Promise.all([...'abcdefg'].map(bare.createMood));
  for (const other of otherMoods) await other.say('@magent go');
  expect((await Promise.all(otherMoods.map((other) => other.listTexts('hold')))).flat()).toEqual([
    '8 turns are running already',
  ]);
});

test('a mention that waited loses the full tier when its author loses trust', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  await mood.say('@magent deploy', await bare.signInAs('grace'));
  bare.reconfigure({ people: team.map((person) => ({ ...person, trusted: person.name === 'ada' })) });
  expect((await (await bare.connectRunner()).waitForJob(0)).tier).toBe('look');
});

test('a turn without output runs while its runner is connected, and fails 10 minutes after a disconnect', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent build');
  await runner.waitForJob(0);
  bare.clock.advance(120 * minute);
  expect((await bare.owner.mood(mood.slug)).working).toEqual(['magent']);

  runner.disconnect();
  await expect.poll(async () => (await bare.owner.health()).workers.at(-1).online).toBe(false);
  bare.clock.advance(10 * minute);
  expect(await mood.waitForEvents('turn_ended')).toMatchObject([
    { outcome: 'failure', text: expect.stringContaining('away') },
  ]);
});

test('a prompt stays bounded in a long Mood, and states that posts were omitted', async () => {
  const bare = await startBareControl(highLimits);
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  for (let index = 0; index < 30; index++) await mood.say(`post-${index} ${'word '.repeat(3000)}`);
  await mood.say('@magent sum up');
  const { prompt } = await runner.waitForJob(0);
  expect(prompt.length).toBeLessThan(70_000);
  expect(prompt).toMatch(/left out.*post-29.*sum up/s);
});

test('a real turn that outlives a restart of control loses nothing', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const model = await startModel(
    createStepScript(
      { tool: 'Bash', input: { command: 'until [ -e go ]; do sleep 0.05; done; echo went' } },
      'Finished.',
    ),
  );
  onTestFinished(() => model.close());
  const agent = Agent.parse({ name: 'magent', env: { ...createBareEnvironment(bare.root), ...model.env } });
  const uplink = bare.buildUplink({ is: 'runner', agent: 'magent' });
  const runner = await startRunner({ ...uplink, agent, secrets: [], stateDirectory: join(bare.root, 'runner') });
  onTestFinished(() => runner.close());
  const post = await mood.say('@magent wait');
  await mood.waitForEvents('tool_call');

  await bare.restart(async () => {
    writeFiles(mood.directory, { go: '' });
    await expect.poll(() => model.requests.length).toBe(2);
  });

  const turn = await mood.waitForTurn(post);
  expect(turn.events.slice(2).map(({ kind }) => kind)).toEqual(['tool_call', 'tool_result', 'message', 'turn_ended']);
  expect([turn.reply, turn.end.outcome, model.requests.length]).toEqual(['Finished.', 'reply', 2]);
});
