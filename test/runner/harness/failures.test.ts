import { expect, test } from 'vitest';
import { Config } from '../../../protocol/config/config.ts';
import { checkHarness } from '../../../runner/harness/check.ts';
import { waitForever } from '../../support/model.ts';
import { findWorkerPid, listProcesses } from '../../support/processes.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { startDriver, startMagentaWith } from './fixture.ts';
import { setups } from './setups.ts';

const expectFailure = (pattern) => ({ end: 'failure', text: expect.stringMatching(pattern) });

test.each(['Pi', 'opencode'])('when %s is missing or exits at once, the turn and the check report it', async (name) => {
  const { open, launch, harness } = await startDriver(name);
  const command = ['no-such-harness'];
  expect(await open(undefined, { command }).ask('hello')).toMatchObject(expectFailure(/no-such-harness was not found/));
  expect(await checkHarness({ ...launch, harness, command })).toEqual({
    status: 'failed',
    detail: expect.stringContaining('not found'),
  });
  const broken = open(undefined, { command: ['sh', '-c', 'echo out of order >&2; exit 3'] });
  expect(await broken.ask('hello')).toMatchObject(expectFailure(/status 3.*out of order/s));
});

test('a Pi that is terminated during a turn fails it, and one without credentials says how to add them', async () => {
  const { open, model, launch, harness } = await startDriver('Pi');
  model.script = waitForever;
  const session = open();
  const running = session.ask('hello');
  await expect.poll(() => model.requests.length).toBe(1);
  await session.close();
  expect((await running).end).toBe('failure');

  const env = { ...launch.env, ANTHROPIC_API_KEY: '' };
  expect(await open(undefined, { env }).ask('hello')).toMatchObject(expectFailure(/pi auth login/));
  expect((await checkHarness({ ...launch, harness, env })).status).toBe('warning');
});

test('an ACP agent needs a command, and refuses the look tier', async () => {
  expect(() => Config.parse({ agents: [{ name: 'magent', harness: 'acp' }] })).toThrow(/needs the program to run/);
  const { open, model } = await startDriver('opencode');
  expect(await open(undefined, { tier: 'look' }).ask('hello')).toMatchObject(expectFailure(/no look tier/));
  expect(model.requests).toEqual([]);
});

test('opencode does not start in a directory with plug-ins, which no setting disables', async () => {
  const { open, bare } = await startDriver('opencode');
  for (const [index, file] of ['.opencode/plugins/a.js', '.opencode/plugin/a.ts', 'opencode.jsonc'].entries()) {
    const { directory } = await bare.createMood(`Planted ${index}`);
    writeFiles(directory, { [file]: '{ "plugins": ["./a.js"] }' });
    expect(await open(undefined, { directory }).ask('hello')).toMatchObject(
      expectFailure(/would run the plug-ins.*moodHooks/),
    );
  }
});

test.each(Object.keys(setups))(
  '%s answers a mention, also one that finds its warm process dying',
  async (name) => {
    const magenta = await startMagentaWith(name);
    const mood = await magenta.createMood();
    async function waitForAnswer(post) {
      const listRequests = () => magenta.model.requests.filter(({ prompt }) => prompt.includes(post.text));
      // A start can outlast the usual wait on a busy machine.
      await expect.poll(listRequests, { timeout: 80_000 }).toHaveLength(1);
      return mood.waitForTurn(post);
    }
    const turn = await waitForAnswer(await mood.say('@magent hello'));
    expect([turn.reply, turn.end.usage.costUsd > 0]).toEqual(['Done.', true]);

    // The suspended process receives the prompt, and never reads it.
    const runner = findWorkerPid(magenta, 'magent');
    const getWarmPid = () => listProcesses().find(({ parent }) => parent === runner).pid;
    process.kill(-getWarmPid(), 'SIGSTOP');
    const post = await mood.say('@magent once more');
    process.kill(-getWarmPid(), 'SIGKILL');

    expect((await waitForAnswer(post)).reply).toBe('Done.');
    expect(await mood.events('heap_started')).toHaveLength(1);
  },
  200_000,
);
