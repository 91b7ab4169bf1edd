import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, phoneDevice, postMessage } from '../../support/browser.ts';
import { insertPosts, startPageFixture } from '../page-fixture.ts';

async function startSearchFixture() {
  const fixture = await startPageFixture();
  const { bare, mood } = fixture;
  const [garden, grace] = [await bare.createMood('Garden'), await bare.signInAs('grace')];
  await mood.say(`${'Some words first. '.repeat(30)}The Café opens at nine.`, grace);
  await garden.say('Nine opens the cafe');
  return fixture;
}

test('search finds words and phrases, and each result links to its message', async () => {
  const { page, bare, mood } = await startSearchFixture();
  await insertPosts(bare, mood, 250);
  const results = page.getByRole('region', { name: 'Results' });
  await page.keyboard.press('Control+k');
  await page.keyboard.type('cafe\n');
  await expectVisibleText(results.locator('mark')).toBe('cafe\nCafé');
  await auditPage(page, 'search');
  await page.getByRole('searchbox').fill('NEAR(" * -');
  await expectVisibleText(results).toContain('Nothing matches');
  await page.getByRole('searchbox').fill('post');
  await page.getByRole('button', { name: 'Show older' }).click();
  await expect.poll(() => results.getByRole('link').count()).toBe(60);
  await page.getByRole('searchbox').fill('"cafe opens"');
  await expectVisibleText(results.locator('strong')).toBe('grace');
  await results.getByRole('link').click();
  await expectVisibleText(page.locator('article[aria-current=true]')).toContain('The Café opens');
  await page.goBack();
  expect(await page.getByRole('searchbox').inputValue()).toBe('"cafe opens"');
});

test('search results are filtered by Mood and by author', async () => {
  const { openMoodAs } = await startSearchFixture();
  const bob = await openMoodAs('bob', phoneDevice, 'garden');
  await postMessage(bob, '/search nine');
  await expectVisibleText(bob.locator('.search-result strong')).toBe('ada');
  await bob.getByRole('combobox', { name: 'Mood' }).selectOption('In all Moods');
  await expectVisibleText(bob.locator('.search-result strong')).toBe('ada\ngrace');
  await auditPage(bob, 'search');
  await bob.getByLabel('Author').selectOption('grace');
  await expectVisibleText(bob.locator('.search-result strong')).toBe('grace');
});
