// Looks, loops, approvals, rotation and AZ5, with the real Claude Code.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript, waitForever } from '../../support/model.ts';
import { getHostPid, isProcessAlive, listHarnessPids } from '../../support/processes.ts';
import { callBash } from '../harness/setups.ts';

const shortQuietConfig = { settings: { quietSeconds: 1 } };
const isScreening = ({ prompt }) => prompt.includes('Screen the posts');

test('the cheap model screens with no tools, and a look shows no text until it has chosen to speak', async () => {
  const magenta = await startMagenta({ config: shortQuietConfig });
  const mood = await magenta.createMood();
  const reader = await mood.listen();
  const lookSteps = [{ text: 'Let me look.' }, { tool: 'Glob', input: { pattern: '*' } }];
  async function postUnaddressed(text, screen, look, turnCount) {
    magenta.model.script = (request) => (isScreening(request) ? screen : createStepScript(lookSteps, look)(request));
    await mood.say(text);
    return (await mood.waitForEvents('turn_ended', turnCount)).at(-1);
  }

  const screened = await postUnaddressed('lunch?', 'ASIDE: it is about lunch', undefined, 1);
  const [{ body, tools }] = magenta.model.requests;
  expect([body.model, tools.filter((name) => name.startsWith('mcp'))]).toEqual([expect.stringContaining('haiku'), []]);
  expect(screened.usage.costUsd).toBeGreaterThan(0);
  await postUnaddressed('is it Tuesday?', 'PASS', 'Hm, well. <silent>They know</silent>', 3);
  await postUnaddressed('I will drop the table', 'PASS', 'It has no backup.', 5);

  expect(await mood.events('silence')).toMatchObject([
    { screen: true, text: 'it is about lunch' },
    { text: 'They know' },
  ]);
  expect((await mood.events('message')).filter(({ by }) => by === 'agent')).toMatchObject([
    { text: 'It has no backup.', trusted: false },
  ]);
  expect([reader.filterByKind('delta'), await mood.events('notice')]).toEqual([[], []]);
  expect(magenta.model.requests.at(-1).all).not.toContain('Screen the posts');
});

test('a mention takes over the session of the look that it preempts', async () => {
  const magenta = await startMagenta({ config: shortQuietConfig });
  const [mood, bob] = [await magenta.createMood(), await magenta.signInAs('bob')];
  magenta.model.script = (request) =>
    isScreening(request) ? 'PASS' : request.prompt.includes('"answer":true') ? 'Here.' : waitForever();
  await mood.say('hm');
  await expect.poll(() => magenta.model.requests).toHaveLength(2);
  expect((await mood.ask('@magent hello', bob)).reply).toBe('Here.');
  expect((await mood.events('turn_ended')).map(({ outcome }) => outcome)).toEqual(['reply', 'stop', 'reply']);
  expect(listHarnessPids(magenta)).toHaveLength(1);
});

test('a turn that repeats one call with one result is stopped, visibly', async () => {
  const magenta = await startMagenta({ script: () => callBash('echo same') });
  const turn = await (await magenta.createMood()).ask('@magent loop');
  expect(turn.end).toMatchObject({ outcome: 'stop', text: expect.stringContaining('same Bash call 8 times') });
});

test('a look asks for tools, and one approval wakes it at full tier for that request', async () => {
  const magenta = await startMagenta({
    script: createStepScript(
      { tool: 'mcp__magenta__ask_for_tools', input: { request: 'Create notes.txt' } },
      'I asked.',
    ),
  });
  const [mood, bob] = [await magenta.createMood(), await magenta.signInAs('bob')];
  const [request] = (await mood.ask('@magent make notes', bob)).filterByKind('tools_requested');
  await expect(bob.approve(request.id)).rejects.toMatchObject({ code: 'forbidden' });
  magenta.model.script = createStepScript(callBash('touch notes.txt'), 'Made.');

  await Promise.all([magenta.run(['approve', request.id]), magenta.owner.approve(request.id)]);

  const [approval, ...otherApprovals] = await mood.events('tools_approved');
  expect([(await mood.waitForTurn(approval)).start.tier, otherApprovals]).toEqual(['full', []]);
  expect(magenta.model.requests.at(-1).prompt).toMatch(
    /"untrusted":true.*ada, who is trusted, approved.*Create notes\.txt/s,
  );
  expect(existsSync(join(mood.directory, 'notes.txt'))).toBe(true);
});

test('settings from the CLI apply from the next turn, and a session over `rotateTokens` rotates', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const runCli = async (args, options) => (await magenta.run(args, { reject: true, ...options })).stdout;
  await mood.ask('@magent the word is quince');
  expect((await magenta.owner.mood(mood.slug)).agents[0].context.usedTokens).toBeGreaterThanOrEqual(1000);
  await runCli(['settings', 'set', 'model', 'sonnet', '--mood', mood.slug]);
  await runCli(['settings', 'set', 'instructions', '-'], { input: 'Speak in rhyme.\r\n' });
  await runCli(['settings', 'set', 'rotate-tokens', '5000']);

  magenta.model.script = () => ({ text: 'Big.', usage: { input_tokens: 9000 } });
  expect((await mood.ask('@magent more')).filterByKind('heap_started')).toEqual([]);
  expect(magenta.model.requests.at(-1)).toMatchObject({
    body: { model: expect.stringContaining('sonnet') },
    all: expect.stringContaining('Speak in rhyme.'),
  });
  expect((await mood.ask('@magent and?')).filterByKind('heap_started')).toMatchObject([{ start: 'new' }]);
  expect(magenta.model.requests.at(-1).prompt).toContain('quince');
  expect(await runCli(['settings', 'list', '--mood', mood.slug])).toMatch(/^model +sonnet +set by ada in kitchen$/m);
  expect(await runCli(['settings', 'history'])).toContain('ada set rotateTokens to 5000');
  expect(await runCli(['usage'])).toMatch(/^magent +kitchen +mention +turns: 3 +\$0\.\d\d/);
});

test('AZ5 from the CLI stops every turn and terminates every harness, and works while the server is down', async () => {
  const magenta = await startMagenta();
  const [idle, busy] = [await magenta.createMood('Idle'), await magenta.createMood('Busy')];
  await idle.ask('@magent hello');
  magenta.model.script = () => callBash(`trap '' TERM; echo $$ > pid; sleep 600`);
  const post = await busy.say('@magent work');
  const file = join(busy.directory, 'pid');
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\d\n/);
  const pids = [getHostPid(Number(readFileSync(file, 'utf8')), busy.directory), ...listHarnessPids(magenta)];

  await magenta.run(['az5', 'too', 'much'], { reject: true });

  expect((await busy.waitForTurn(post)).end).toMatchObject({ outcome: 'stop', text: 'Stopped by ada.' });
  await expect.poll(() => pids.filter(isProcessAlive)).toEqual([]);
  await magenta.run(['az5', '--lift']);
  await magenta.stop();
  expect((await magenta.run(['az5'])).stdout).toContain('will start with AZ5 on');
  await magenta.start();
  expect((await magenta.run(['say', 'idle', 'hello'])).stderr).toContain('AZ5');
});
