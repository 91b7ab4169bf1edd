import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, postMessage } from '../../support/browser.ts';
import { createRemote, serveRemotes } from '../../support/git.ts';
import { createTempDirectory } from '../../support/temp-files.ts';
import { getButton, getWorkPanel } from '../locators.ts';
import { startFullStackFixture } from '../page-fixture.ts';

test('a preview runs from a private repo, whose clone requires confirmation', async () => {
  const root = createTempDirectory();
  await createRemote(root, 'app', {
    'serve.cjs': `require('http').createServer((_, out) => out.end('hi')).listen(process.env.PORT, '127.0.0.1');
      console.log('Serving');`,
  });
  const { host, token } = await serveRemotes(root);
  const { page, magenta, slug } = await startFullStackFixture({
    config: { agents: [], previews: { firstPort: 26_000 }, keeper: { git: { host, token } } },
  });
  await postMessage(page, `/clone ${host}/app.git`);
  await getButton(page, 'Clone').click();
  await expectVisibleText(page.getByRole('alert')).toContain('this Mood is public');
  await auditPage(page, 'clone');
  expect((await magenta.owner.repos(slug)).repos).toEqual([]);

  // Delay the response, so that the dialog stays open and shows git's progress.
  const request = Promise.withResolvers();
  await page.route('**/repos', async (route) => request.resolve([route, await route.fetch()]), { times: 1 });
  await getButton(page, 'Clone anyway').click();
  await expect.poll(() => page.getByRole('progressbar').evaluate(({ value }) => value)).toBeGreaterThan(0);
  const [route, response] = await request.promise;
  await route.fulfill({ response });

  await getButton(page, 'Work').click();
  await getButton(page, 'Start a preview').click();
  await page.getByLabel('Command').fill('node serve.cjs');
  await page.getByLabel('Public').check();
  await auditPage(page, 'start-preview');
  await getButton(page, 'Start').click();
  const card = page.getByRole('article', { name: 'node serve.cjs' });
  await expectVisibleText(card).toMatch(/public\s+ready/);
  await card.getByText('Log').click();
  await expectVisibleText(card).toContain('Serving');
  await getWorkPanel(page)
    .getByText(/^Ports/)
    .click();
  await expect.poll(() => page.locator('.ports a').count()).toBe(10);
  await auditPage(page, 'preview');
  const [popup] = await Promise.all([page.waitForEvent('popup'), card.getByRole('link').click()]);
  await expectVisibleText(popup.locator('body')).toBe('hi');
  await getButton(card, 'Stop').click();
  await expectVisibleText(getWorkPanel(page)).toContain('None is running');
});
