import { appendFileSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { resolveAgent } from '../../../cli/embedded/agent-environment.ts';
import { startRunner } from '../../../runner/runner.ts';
import { mainFile, startMagenta } from '../../support/magenta.ts';
import { startModel } from '../../support/model.ts';
import { createBareEnvironment } from '../../support/temp-files.ts';
import { startCliFixture } from '../cli-fixture.ts';
import { formatTranscriptLine, openTerminal } from './terminal.ts';

const session = '0a0a0a0a-1111-4222-8333-444444444444';
const minuteMs = 60_000;

async function startAttach(args, env, cwd) {
  const child = execa(process.execPath, [mainFile, 'attach', ...args, '--yes'], {
    env,
    cwd,
    extendEnv: false,
    reject: false,
  });
  const attached = { output: '' };
  attached.stop = (signal) => {
    child.kill(signal);
    return child;
  };
  onTestFinished(() => attached.stop('SIGKILL'));
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (attached.output += text));
  await expect.poll(() => attached.output).toContain('Attached to');
  return attached;
}

test('no line is lost or duplicated across a partial line, a killed command and a restarted server', async () => {
  const { bare, env, mood, run, writeFile } = await startCliFixture();
  const transcript = writeFile(`${session}.jsonl`, formatTranscriptLine('user', 'one'));
  const unconfirmed = await run(['attach', mood.slug, transcript]);
  expect(unconfirmed.stderr).toMatch(/began "one", becomes public.*Nothing was sent/s);
  expect(await mood.events('message')).toEqual([]);

  const first = await startAttach([mood.slug, transcript], env);
  const three = formatTranscriptLine('user', 'three');
  appendFileSync(transcript, formatTranscriptLine('assistant', 'two') + three.slice(0, 40));
  await mood.waitForEvents('message', 2);
  appendFileSync(transcript, three.slice(40));
  await mood.waitForEvents('message', 3);
  await first.stop('SIGKILL');

  appendFileSync(transcript, formatTranscriptLine('user', 'four, @magent'));
  const second = await startAttach([mood.slug, transcript], env);
  await mood.waitForEvents('message', 4);
  await bare.restart(async () => {
    appendFileSync(transcript, formatTranscriptLine('user', 'five'));
    await expect.poll(() => second.output).toContain('trying again');
  });
  await mood.waitForEvents('message', 5);
  appendFileSync(transcript, formatTranscriptLine('user', 'six'));
  expect((await second.stop('SIGINT')).exitCode).toBe(0);
  expect(await mood.listTexts('message')).toEqual(['one', 'two', 'three', 'four, @magent', 'five', 'six']);
  expect(await mood.events('hold')).toEqual([]);
});

test('a mention at the terminal waits ten minutes for its own answer, and then forks that session', async () => {
  const { bare, env, mood } = await startCliFixture();
  const model = await startModel();
  onTestFinished(() => model.close());
  const userEnv = { ...createBareEnvironment(bare.root), ...model.env };
  const runner = await startRunner({
    ...bare.buildUplink({ is: 'runner', agent: 'magent' }),
    ...resolveAgent(bare.control.services.config().agents[0], userEnv),
    stateDirectory: join(bare.root, 'runner'),
  });
  onTestFinished(() => runner.close());
  await bare.waitUntilOnline('magent');
  const terminalSession = await openTerminal(userEnv).startSession('<system-reminder>cardamom</system-reminder> Hello');
  await startAttach([mood.slug, terminalSession.file], env);

  const modelReply = Promise.withResolvers();
  model.script = () => modelReply.promise;
  const pendingPrompt = terminalSession.sendPrompt('@magent first');
  expect(await mood.waitForEvents('hold')).toMatchObject([{ reason: 'terminal' }]);
  modelReply.resolve('Done.');
  await Promise.all([pendingPrompt, mood.waitForEvents('hold_lifted')]);

  model.script = () => ({ status: 400, message: 'The terminal gets no answer.' });
  await expect(terminalSession.sendPrompt('@magent second')).rejects.toThrow('no answer');
  await mood.waitForEvents('hold', 2);
  model.script = () => 'From the fork.';
  const before = readFileSync(terminalSession.file, 'utf8');
  bare.clock.advance(9 * minuteMs);
  await mood.say('Meanwhile');
  expect(await mood.events('turn_started')).toEqual([]);
  bare.clock.advance(minuteMs);
  const second = (await mood.events('message')).find(({ text }) => text === '@magent second');
  expect((await mood.waitForTurn(second)).reply).toBe('From the fork.');
  expect(await mood.events('turn_started')).toHaveLength(1);
  expect(JSON.stringify(await mood.events())).not.toContain('cardamom');
  expect(model.requests.at(-1).all).toContain('cardamom');
  expect(readFileSync(terminalSession.file, 'utf8')).toBe(before);
});

test("the real harness's session is found in its directory, and an agent's own is never imported twice", async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const terminal = openTerminal(magenta.env);
  const terminalSession = await terminal.startSession('Before');
  await startAttach([mood.slug], magenta.env, terminal.cwd);
  await terminalSession.sendPrompt('After');
  await mood.waitForEvents('message', 4);
  expect(await mood.listTexts('message')).toEqual(['Before', 'Done.', 'After', 'Done.']);

  await mood.ask('@magent hello');
  const [{ session: agentSession }] = (await mood.events('heap_started')).filter(({ imported }) => !imported);
  expect((await magenta.run(['attach', mood.slug, '--yes'], { cwd: mood.directory })).stderr).toContain(
    'has no session',
  );
  const [file] = globSync(join(magenta.agentHome, '.claude/projects/*', `${agentSession}.jsonl`));
  appendFileSync(
    file,
    formatTranscriptLine('user', 'By hand', { sessionId: agentSession }) +
      formatTranscriptLine('assistant', 'Yes.', { sessionId: agentSession }),
  );
  await (await startAttach([mood.slug, file], magenta.env)).stop('SIGINT');
  expect((await mood.listTexts('message')).slice(4)).toEqual(['@magent hello', 'Done.', 'By hand', 'Yes.']);
});
