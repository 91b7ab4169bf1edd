// Images and erasure, with the real Claude Code.
import { execa } from 'execa';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript, waitForever } from '../../support/model.ts';
import { writeFiles } from '../../support/temp-files.ts';

const createImage = () =>
  sharp({ create: { width: 4000, height: 100, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();

test('an agent sees an attached image at either tier, and posts one of its own', async () => {
  const magenta = await startMagenta();
  const [mood, bob] = [await magenta.createMood(), await magenta.signInAs('bob')];
  const { hash } = await bob.upload(new Blob([await createImage()]));
  magenta.model.script = (request) =>
    createStepScript(
      { tool: 'mcp__magenta__view_image', input: { hash: /"hash":"(\w+)"/.exec(request.prompt)[1] } },
      'Teal.',
    )(request);
  await mood.waitForTurn(await bob.say(mood.slug, '@magent what colour?', undefined, { attachments: [hash] }));
  const [, data] = /"data":"([^"]+)"/.exec(magenta.model.requests.at(-1).all);
  expect((await sharp(Buffer.from(data, 'base64')).metadata()).width).toBe(1568);

  writeFiles(mood.directory, { 'chart.png': await createImage() });
  writeFiles(magenta.root, { 'outside.png': await createImage() });
  const postImage = (path) => ({ tool: 'mcp__magenta__post_image', input: { path, caption: 'A chart' } });
  magenta.model.script = createStepScript(postImage(`${magenta.root}/outside.png`), postImage('chart.png'), 'There.');
  const turn = await mood.ask('@magent draw');
  expect(turn.filterByKind('tool_result').map(({ error }) => error)).toEqual([true, false]);
  expect(turn.filterByKind('message')[0]).toMatchObject({ author: 'magent', text: 'A chart', attachments: [{ hash }] });
});

test('a deleted secret is gone from every file, and each session that saw it rotates', async () => {
  const magenta = await startMagenta();
  const [mood, other, untouched, bob] = [
    await magenta.createMood(),
    await magenta.createMood('Other'),
    await magenta.createMood('Untouched'),
    await magenta.signInAs('bob'),
  ];
  const listFilesWithSecret = async () =>
    (await execa('grep', ['-rl', 'zebrafish', magenta.root], { reject: false, lines: true })).stdout;
  const secretPost = await mood.say('the door code is zebrafish', bob);
  await bob.edit(secretPost.id, 'the door code is zebrafish!');
  await mood.ask('@magent hello');
  const thread = await mood.openThread('Fork');
  await thread.ask('@magent hello');
  await untouched.ask('@magent hello');
  magenta.model.script = createStepScript(
    { tool: 'mcp__magenta__search_messages', input: { query: 'door' } },
    'Found it.',
  );
  await other.ask('@magent search');
  magenta.model.script = () => 'They spoke of zebrafish.';
  await magenta.owner.moveThread(thread.slug, { to: other.slug, incorporateJoining: true });
  await thread.waitForEvents('turn_ended', 2);
  await expect
    .poll(async () => (await listFilesWithSecret()).filter((file) => file.endsWith('.jsonl')).length)
    .toBeGreaterThanOrEqual(3);
  await expect((await magenta.signInAs('grace')).erase(secretPost.id)).rejects.toMatchObject({ code: 'forbidden' });

  await bob.erase(secretPost.id);

  await expect.poll(listFilesWithSecret).toEqual([]);
  expect((await bob.search({ q: 'zebrafish', steps: true })).events).toEqual([]);
  magenta.model.script = () => 'Hello.';
  const heaps = [];
  for (const eachMood of [mood, thread, other, untouched]) {
    heaps.push((await eachMood.ask('@magent again')).filterByKind('heap_started').map(({ start }) => start));
    expect(magenta.model.requests.at(-1).all).not.toContain('zebrafish');
  }
  expect(heaps).toEqual([['new'], ['new'], ['new'], []]);
});

test('deleting the post that woke a turn stops it, and deletes its transcript', async () => {
  const magenta = await startMagenta({ script: waitForever });
  const mood = await magenta.createMood();
  const post = await mood.say('@magent use zebrafish');
  await expect.poll(() => magenta.model.requests).toHaveLength(1);
  await magenta.owner.erase(post.id);
  expect(await mood.waitForEvents('turn_ended')).toMatchObject([{ outcome: 'stop' }]);
  await expect
    .poll(async () => (await execa('grep', ['-rl', 'zebrafish', magenta.root], { reject: false })).stdout)
    .toBe('');
});
