import { expect, test } from 'vitest';
import { expectVisibleText, getTimeline, postMessage } from '../../support/browser.ts';
import { createStepScript } from '../../support/model.ts';
import { insertPosts, startFullStackFixture, startPageFixture } from '../page-fixture.ts';

test('a permalink scrolls to its message at each click', async () => {
  const { page, bare, mood, slug } = await startPageFixture();
  const { id } = await bare.owner.say(slug, 'The first');
  await insertPosts(bare, mood, 60);
  await bare.owner.say(slug, `See [above](/moods/${slug}/#m-${id})`);
  const isInView = async () => (await page.locator(`#m-${id}`).boundingBox()).y > 0;
  for (const _ of ['once', 'again']) {
    await page.getByRole('link', { name: 'above' }).click();
    await expect.poll(isInView).toBe(true);
    await page.getByRole('button', { name: 'Latest' }).click();
    await expect.poll(isInView).toBe(false);
  }
});

test("a path in the Mood's directory is not rendered as a link", async () => {
  const { page, bare, slug } = await startPageFixture();
  await bare.owner.say(slug, `See [the notes](/moods/${slug}/notes.md)`);
  await expectVisibleText(getTimeline(page)).toContain('See the notes');
  expect(await page.getByRole('link', { name: 'the notes' }).count()).toBe(0);
});

test('HTML and unsafe links from people, agents and tools render as text', async () => {
  const html = '<img src=x onerror=alert(1)><script>alert(2)</script>';
  const unsafeText = `${html} [a](javascript:alert(3)) [b](data:image/png;base64,AA) [c](//evil.example) [[<b>|x]]`;
  const { page, magenta, slug } = await startFullStackFixture({
    script: createStepScript(
      [{ thinking: unsafeText }, { tool: 'Bash', input: { command: `echo '${html}'` } }],
      unsafeText,
    ),
  });
  await magenta.owner.createMood(html);
  await magenta.owner.say(slug, `${'*'.repeat(9000)}deep${'*'.repeat(9000)}`);
  await postMessage(page, `@magent @nobody \`@ada\` ${unsafeText} [fine](https://example.com/)`);
  await getTimeline(page).getByText('Worked').click();
  await page.locator('.tool summary').click();
  await expectVisibleText(page.locator('.tool-body')).toContain(`result\n${html}`);
  await expectVisibleText(page.locator('.thought')).toContain(html);
  await expectVisibleText(page.getByRole('article', { name: 'magent' }).last()).toContain(
    `${html} [a](javascript:alert(3))`,
  );
  await expectVisibleText(page.getByRole('navigation')).toContain(html);
  await expectVisibleText(getTimeline(page)).toContain('deep');

  expect(await page.locator('#app :is(script, b, img:not(.logo))').count()).toBe(0);
  expect(await page.locator('.markdown a').evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    'https://example.com/',
  ]);
  expect(await page.locator('.mention').allInnerTexts()).toEqual(['@magent']);
});
