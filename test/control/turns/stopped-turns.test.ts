// The behaviour of a turn's tools between a stop and the runner's report that the turn has ended.
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { callTool } from '../../support/mcp.ts';

async function startTurn(person = 'ada') {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent draw', await bare.signInAs(person));
  const job = await runner.waitForJob(0);
  return { bare, mood, runner, job, call: (name, input) => callTool(bare.url, job.token, name, input) };
}

const writeImage = ({ directory }) =>
  sharp({ create: { width: 4, height: 4, channels: 3, background: 'teal' } }).toFile(join(directory, 'chart.png'));

const interruptions = {
  'a stop': ({ bare, mood }) => bare.owner.stop(mood.slug),
  AZ5: ({ bare }) => bare.owner.az5(true),
  'the end of the turn': ({ runner, job }) => runner.end(job),
};

test.each(Object.keys(interruptions))('post_image posts nothing if %s comes while it reads the file', async (name) => {
  const fixture = await startTurn();
  const { bare, mood, call } = fixture;
  await writeImage(mood);
  expect(await call('post_image', { path: 'chart.png', caption: 'before' })).toContain('posted');

  const { media } = bare.control.services;
  const store = media.storeFile.bind(media);
  vi.spyOn(media, 'storeFile').mockImplementation(async (data) => {
    await interruptions[name](fixture);
    return store(data);
  });
  expect(await call('post_image', { path: 'chart.png', caption: 'after' })).toContain('was stopped or has ended');
  expect(await mood.listTexts('message')).toEqual(['@magent draw', 'before']);
});

test.each([
  ['ada', 'post_image', { path: 'chart.png' }],
  ['ada', 'start_preview', { command: 'true' }],
  ['ada', 'push_branch', {}],
  ['ada', 'worktree', {}],
  ['bob', 'ask_for_tools', { request: 'Let me' }],
])('a stopped turn that %s woke is refused %s', async (person, name, input) => {
  const { bare, mood, call } = await startTurn(person);
  await bare.owner.stop(mood.slug);
  expect(await call(name, input)).toContain('was stopped or has ended');
});
