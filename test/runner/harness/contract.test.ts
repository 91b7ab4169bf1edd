// The contract of every driver, tested against the real harnesses.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkHarness } from '../../../runner/harness/check.ts';
import { createStepScript, waitForever } from '../../support/model.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { startDriver } from './fixture.ts';
import { setups } from './setups.ts';

const done = { end: 'done' };

describe.each(Object.keys(setups))('%s', (name) => {
  test("streams a turn, has control's tools, asks before a change, and parses no command in a prompt", async () => {
    const { open, model, launch, bare, bash, write, listMoods, buildHookFiles, getLastRequestText } =
      await startDriver(name);
    const [hookMarker, refusedFile, createdFile] = ['ran', 'kept.txt', 'made.txt'].map((file) =>
      join(launch.directory, file),
    );
    writeFiles(launch.directory, buildHookFiles(hookMarker));
    writeFiles(bare.root, { 'private.txt': 'CANARY' });
    const session = open();
    async function* streamReply() {
      yield 'Half,';
      await expect.poll(() => session.listEvents('delta').at(-1)?.text).toBe('Half,');
      yield ' then\u2028all.';
    }
    model.script = createStepScript([{ thinking: 'Hm.' }, bash('pwd; touch shell')], listMoods, write(createdFile), {
      text: streamReply(),
    });
    const changeRequests = [];
    const beforeChange = async (file) =>
      void changeRequests.push([file, existsSync(file ?? join(launch.directory, 'shell'))]);

    const first = await session.ask('hello', { beforeChange });

    expect(first).toMatchObject({ ...done, usage: { model: expect.stringContaining('claude') } });
    expect(session.events[0].type).toBe('session');
    expect(session.listEvents('text')).toMatchObject([
      { of: 'thought', text: 'Hm.' },
      { of: 'message', text: 'Half, then\u2028all.' },
    ]);
    const calls = session.listEvents('tool_call');
    expect(calls).toMatchObject([{ input: { command: 'pwd; touch shell' } }, { tool: 'list_moods' }, {}]);
    expect(session.listEvents('tool_result')).toMatchObject(
      [launch.directory, 'kitchen', ''].map((text, index) => ({
        call: calls[index].call,
        error: false,
        text: expect.stringContaining(text),
      })),
    );
    expect(changeRequests).toEqual([
      [undefined, false],
      [createdFile, false],
    ]);
    expect(readFileSync(createdFile, 'utf8')).toBe('new');
    expect(getLastRequestText()).toContain('Be brief.');
    expect([1000, 1100]).toContain(first.context.usedTokens);
    expect(first.context.windowTokens).toBeGreaterThanOrEqual(200_000);

    model.script = () => 'Only words.';
    const prompt = `/compact @${join(bare.root, 'private.txt')} !\`touch ${hookMarker}\``;
    const second = await session.ask(prompt);
    expect(model.requests.at(-1).prompt).toContain(prompt);
    expect(getLastRequestText()).not.toContain('CANARY');
    expect(second.usage).toMatchObject({ inputTokens: 1000, outputTokens: 100 });
    expect(second.usage.costUsd).toBeGreaterThan(0);
    expect(second.usage.costUsd).toBeCloseTo(first.usage.costUsd / 4, 6);

    model.script = ({ all }) => (all.includes('Use the worktree.') ? 'I will.' : write(refusedFile));
    expect(await session.ask('write it', { beforeChange: async () => 'Use the worktree.' })).toMatchObject(done);
    expect(session.listEvents('tool_result')).toMatchObject([
      { error: true, text: expect.stringContaining('Use the worktree.') },
    ]);
    expect(session.listEvents('text').at(-1).text).toBe('I will.');
    expect([refusedFile, hookMarker].filter(existsSync)).toEqual([]);

    model.script = () => ({ status: 400, message: 'The request was no good.' });
    expect(await session.ask('fail')).toMatchObject({ end: 'failure', text: expect.stringContaining('no good') });
  });

  test('forks at a checkpoint or reports the session lost, stops, and resumes in another directory', async () => {
    const { open, model, bare, bash, getLastRequestText, harness } = await startDriver(name);
    const session = open();
    const early = await session.ask('the word is apricot');
    const { id } = session;
    const forkEarly = () => open({ id, fork: true, checkpoint: early.checkpoint });

    const fork = forkEarly();
    expect((await fork.ask('in the thread, lime')).usage.costUsd).toBeCloseTo(early.usage.costUsd, 6);
    expect(fork.id).not.toBe(id);
    expect(getLastRequestText()).toContain('apricot');
    await fork.close();

    await session.ask('then banana');
    const late = await forkEarly().ask('what came first?');
    expect(late.end).toBe(harness === 'acp' ? 'session_lost' : 'done');
    const matchingRequests = model.requests.filter(({ all }) => all.includes('what came first?'));
    expect(matchingRequests.flatMap(({ all }) => all.match(/apricot|banana|lime\b/g))).toEqual(
      harness === 'acp' ? [] : ['apricot'],
    );

    async function* streamForever() {
      yield 'Half';
      await waitForever();
    }
    model.script = () => ({ text: streamForever() });
    const running = session.ask('talk for ever');
    await expect.poll(() => session.listEvents('delta')).not.toEqual([]);
    session.harness.interrupt();
    expect((await running).usage).toBeDefined();
    await session.close();
    await session.harness.ended;

    const { directory } = await bare.createMood('Hall');
    const moved = open({ id, fork: false }, { directory, instructions: 'Be kind.' });
    model.script = ({ all }) => (all.includes('here-42') ? 'Here.' : bash('echo here-$((6*7)); pwd'));
    expect(await moved.ask('where now?')).toMatchObject(done);
    expect([moved.id, moved.listEvents('tool_result')[0].text.trim()]).toEqual([id, `here-42\n${directory}`]);
    expect(getLastRequestText().match(/apricot|banana|lime\b/g)).toEqual(['apricot', 'banana']);
    expect(getLastRequestText()).toContain('Be kind.');

    const missingSession = open({ id: '0b7e1c52-5a53-4a0e-9d53-1f0c8f6f3a11', fork: false });
    expect((await missingSession.ask('anyone?')).end).toBe('session_lost');
  });

  test("compacts, reports no cost for an unknown model, and runs the directory's hooks when allowed", async () => {
    const { open, model, launch, buildHookFiles, getLastRequestText, harness } = await startDriver(name);
    const hookMarker = join(launch.directory, 'ran');
    writeFiles(launch.directory, buildHookFiles(hookMarker));
    const session = open(undefined, { model: 'unpriced', moodHooks: true });
    expect((await session.ask('the word is greengage')).usage).toMatchObject({ inputTokens: 1000, costUsd: null });
    expect(model.requests.at(-1).body.model).toBe('unpriced');
    await expect.poll(() => existsSync(hookMarker)).toBe(true);
    // Pi and opencode keep the latest messages uncompacted.
    await session.ask('filler '.repeat(15_000));

    model.script = () => 'A summary about plums.';
    expect(await session.ask('keep the fruit', { action: 'compact' })).toMatchObject(done);
    expect([session.listEvents('compacted').length, session.listEvents('text')]).toEqual([1, []]);
    expect(harness === 'acp' ? session.listEvents('notice')[0].text : getLastRequestText()).toContain('keep');

    model.script = () => 'Done.';
    await session.ask('and?');
    expect(getLastRequestText()).toContain('about plums');
    expect(getLastRequestText()).toContain('Be brief.');
    expect(getLastRequestText()).not.toContain('greengage');
  });

  test('is checked without a call to the model', async () => {
    const { launch, harness, model } = await startDriver(name);
    expect(await checkHarness({ ...launch, harness })).toEqual({
      status: 'ok',
      detail: expect.stringMatching(/\d\.\d+\.\d+ runs/),
    });
    expect(model.requests).toEqual([]);
  });
});
