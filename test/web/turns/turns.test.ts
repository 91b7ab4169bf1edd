import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { silenceMarker } from '../../../protocol/link/runner.ts';
import {
  auditPage,
  expectVisibleText,
  getActivityLine,
  getTimeline,
  postMessage,
  startBrowser,
} from '../../support/browser.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript } from '../../support/model.ts';
import { startFullStackFixture } from '../page-fixture.ts';

/** Creates model output that streams `first`, and streams `second` only after `release` is called. */
function createGatedText(first, second) {
  const { promise, resolve } = Promise.withResolvers();
  async function* generateChunks() {
    yield first;
    await promise;
    yield second;
  }
  return { chunks: generateChunks(), release: resolve };
}

test('on a first run, a turn streams to its author and to a signed-out visitor', async () => {
  const thought = createGatedText('The directory is empty, so ', 'one file will do.');
  const reply = createGatedText('I added **the README** and ', 'checked it.');
  const script = createStepScript(
    [{ thinking: thought.chunks }, { tool: 'Bash', input: { command: 'echo hello | tee README.md' } }],
    { text: reply.chunks },
  );
  const [magenta, browser] = await Promise.all([startMagenta({ script, config: null }), startBrowser()]);
  const authorPage = await browser.signIn(magenta.server.link);
  await authorPage.getByRole('button', { name: 'Create a Mood' }).click();
  await authorPage.getByLabel('Title').fill('Notes');
  await authorPage.keyboard.press('Enter');
  await authorPage.waitForURL('**/moods/notes/');
  const visitorPage = await browser.visit(authorPage.url());
  await expectVisibleText(visitorPage.getByRole('main')).toContain('run magenta login');
  await postMessage(authorPage, '@magent add a README to this directory');

  for (const page of [authorPage, visitorPage]) {
    await expectVisibleText(getActivityLine(page)).toMatch(/magent · thinking · \d+s/);
    await expectVisibleText(page.locator('.chip.working')).toContain('magent');
    await page.getByRole('img', { name: 'magent at work' }).waitFor();
    expect(await getTimeline(page).innerText()).not.toContain('The directory');
    await getTimeline(page).getByText('Working').click();
    await expectVisibleText(page.locator('.thought')).toContain('The directory is empty');
  }
  expect(await visitorPage.getByRole('button', { name: 'Stop' }).count()).toBe(0);

  thought.release();
  for (const page of [authorPage, visitorPage])
    await expectVisibleText(page.locator('[aria-busy] strong')).toBe('the README');
  await visitorPage.reload();
  await expectVisibleText(visitorPage.locator('[aria-busy] strong')).toBe('the README');
  await getTimeline(visitorPage).getByText('Working').click();

  reply.release();
  for (const page of [authorPage, visitorPage]) {
    await expectVisibleText(getActivityLine(page)).toBe('');
    await expectVisibleText(getTimeline(page).getByText('I added')).toBe('I added the README and checked it.');
    await expectVisibleText(page.locator('.thought')).toBe('The directory is empty, so one file will do.');
    await page.locator('.tool summary').click();
    await expectVisibleText(page.locator('.tool-body')).toMatch(/tee README.md\s+result\s+hello/);
    await expectVisibleText(page.locator('.turn-details')).toMatch(
      /a mention from .*full tools.*Model.*2,000 in, 200 out.*Cost\s+\$/s,
    );
    await expectVisibleText(page.locator('[aria-live]')).toContain('magent: I added');
  }
  await auditPage(visitorPage, 'signed-out');
  const { directory } = await magenta.owner.mood('notes');
  expect(readFileSync(join(directory, 'README.md'), 'utf8')).toBe('hello\n');
});

test('a command with no output for 30 minutes shows as running, and holds the next mention until it is stopped', async () => {
  const { page, magenta } = await startFullStackFixture({
    script: createStepScript({ tool: 'Bash', input: { command: 'tail -f /dev/null' } }),
  });
  await page.clock.install();
  await page.reload();
  await postMessage(page, '@magent run it');
  await expectVisibleText(getActivityLine(page)).toContain('magent · running a command');
  await page.clock.fastForward('30:30');
  await expectVisibleText(getActivityLine(page)).toMatch(/magent · running a command · 3\dm \d+s/);

  await postMessage(page, '@magent and then?');
  await expectVisibleText(getActivityLine(page)).toContain('magent · held: it is finishing its current turn');
  expect(await getTimeline(page).innerText()).not.toContain('finishing');

  magenta.model.script = () => 'Nothing more.';
  await page.getByRole('button', { name: 'Stop magent' }).click();
  await expectVisibleText(getTimeline(page)).toMatch(/Stopped by ada.*Nothing more/s);
  await expectVisibleText(getActivityLine(page)).toBe('');
});

test('a silent turn is a dot that expands to its reason', async () => {
  const { page } = await startFullStackFixture({
    script: () => ({ text: [...`${silenceMarker.open}Only thanks.${silenceMarker.close}`] }),
  });
  await postMessage(page, 'thanks @magent');
  await page.locator('.silence').waitFor();
  await expectVisibleText(getActivityLine(page)).toBe('');
  expect(await page.getByRole('article', { name: 'magent' }).count()).toBe(0);
  expect(await getTimeline(page).innerText()).not.toContain('Only thanks.');
  await page.getByRole('button', { name: 'magent stayed silent' }).press('Enter');
  await expectVisibleText(page.locator('.reason')).toBe('Only thanks.');
});

test('a failed turn shows its error', async () => {
  const { page, magenta } = await startFullStackFixture();
  magenta.model.script = () => ({ status: 400, message: 'The model is out to lunch' });
  await postMessage(page, '@magent hello?');
  await expectVisibleText(page.locator('.turn-end.failed')).toContain('out to lunch');
});

test("a turn's code renders as diffs for edits, and as highlighted, copyable blocks in the reply", async () => {
  const { page, magenta, directory } = await startFullStackFixture();
  const file_path = join(directory, 'total.js');
  magenta.model.script = createStepScript(
    { tool: 'Write', input: { file_path, content: 'const a = 1;\nconst b = 2;\n' } },
    {
      tool: 'Edit',
      input: { file_path, old_string: 'const a = 1;\nconst b = 2;', new_string: 'const a = 1;\nconst b = 3;' },
    },
    'Now:\n\n```js\nconst b = "<b>"; // three\n```',
  );
  await postMessage(page, '@magent change it');
  await getTimeline(page).getByText('Worked').click();
  const edit = page.getByRole('figure').last();
  await expectVisibleText(edit.locator('.removed')).toBe('const b = 2;');
  await expectVisibleText(edit.locator('.added')).toBe('const b = 3;');
  await expectVisibleText(page.locator('.diff-counts')).toMatch(/\+2\s+\+1 −1/);
  await expectVisibleText(page.locator('.hljs-string')).toBe('"<b>"');
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.getByRole('button', { name: 'Copy code' }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('const b = "<b>"; // three');
  await auditPage(page, 'turn');
  await page.setViewportSize({ width: 390, height: 844 });
  await auditPage(page, 'turn');
});
