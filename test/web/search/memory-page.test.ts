import { expect, test } from 'vitest';
import { chooseMenuItem, expectVisibleText } from '../../support/browser.ts';
import { getButton, getMoreButton } from '../locators.ts';
import { auditAllViewports, runTurnWithTwoHeaps, startPageFixture } from '../page-fixture.ts';

test('the memory page browses and searches heaps and eras', async () => {
  const { bare, page, mood } = await startPageFixture({
    config: { settings: { listening: 'mentions', summaries: false } },
  });
  const runner = await bare.connectRunner();
  await mood.say('a winter tune');
  bare.clock.advance(90 * 86_400_000);
  await mood.say('@magent a spring tune');
  await runTurnWithTwoHeaps(runner, await runner.waitForJob(0));
  await chooseMenuItem(getMoreButton(page), 'Heaps and eras');
  await getButton(page, 'Name an era').click();
  await page.getByLabel('Name', { exact: true }).fill('Spring');
  await page.getByLabel('First day').fill('2030-03-01');
  await getButton(page, 'Name it').click();
  await page.getByText('Spring', { exact: true }).click();
  await expectVisibleText(page.getByRole('region', { name: 'Eras' })).toContain('Kitchen 2 messages');
  await page.getByText('new session').click();
  await expectVisibleText(page.locator('.search-result')).toContain('which tune?');
  await auditAllViewports(page, 'memory');

  async function searchFromLink(linkName) {
    await page.getByRole('link', { name: linkName }).click();
    await page.getByRole('searchbox').fill('tune');
    await page.locator('.search-result mark').first().waitFor();
    const texts = await page.locator('.search-result > [dir]').allInnerTexts();
    await page.goBack();
    return texts;
  }
  expect(await searchFromLink('Search this heap')).toEqual(['which tune?']);
  await page.reload();
  await page.getByText('Spring', { exact: true }).click();
  expect(await searchFromLink('Search this era')).toEqual(['this tune', '@magent a spring tune']);
  await page.getByText('Spring', { exact: true }).click();
  await getButton(page, 'Remove').click();
  await getButton(page.getByRole('dialog'), 'Remove').click();
  await expectVisibleText(page.getByRole('region', { name: 'Eras' })).toContain('No era has been named.');
});
