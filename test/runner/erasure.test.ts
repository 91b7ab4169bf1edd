// Erasure and the files of the real Claude Code.
import { cpSync, globSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startMagenta } from '../support/magenta.ts';
import { writeFiles } from '../support/temp-files.ts';

test('a full turn loads no automatic memory, and an edit deletes the old text from the memory and the transcript', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const post = await mood.say('the door code is zebrafish');
  await mood.ask('@magent remember it');
  const [transcript] = globSync(['**/.claude/projects/*/*.jsonl', '**/claude*/projects/*/*.jsonl'], {
    cwd: magenta.root,
  });
  writeFiles(join(magenta.root, dirname(transcript)), { 'memory/MEMORY.md': 'From memory: zebrafish' });

  // Claude Code reads its memory when its process starts.
  await magenta.stop();
  await magenta.start();
  await mood.ask('@magent and now?');
  expect(magenta.model.requests.at(-1).all).not.toMatch(/From memory|MEMORY\.md/);

  await magenta.owner.edit(post.id, 'never mind');
  await expect
    .poll(async () => (await execa('grep', ['-rl', 'zebrafish', magenta.root], { reject: false })).stdout)
    .toBe('');
  await mood.ask('@magent hello');
  expect(magenta.model.requests.at(-1).all).toContain('never mind');
});

test("an erasure deletes the agent's transcript from the owner's directory, and keeps the owner's memory", async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const post = await mood.say('the door code is zebrafish');
  await mood.ask('@magent remember it');
  const [transcript] = globSync('.claude/projects/*/*.jsonl', { cwd: magenta.agentHome });
  const ownerProject = join(magenta.env.HOME, dirname(transcript));
  writeFiles(ownerProject, { 'memory/MEMORY.md': 'My own notes' });
  cpSync(join(magenta.agentHome, transcript), join(ownerProject, basename(transcript)));

  await magenta.owner.erase(post.id);
  await expect.poll(() => globSync('*.jsonl', { cwd: ownerProject })).toEqual([]);
  expect(readFileSync(join(ownerProject, 'memory/MEMORY.md'), 'utf8')).toBe('My own notes');
});
