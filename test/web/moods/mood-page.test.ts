import { expect, test } from 'vitest';
import { auditPage, chooseMenuItem, expectVisibleText, getComposer, getTimeline } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('archiving and unarchiving a Mood shows live for a signed-out visitor', async () => {
  const { page, browser, moodUrl } = await startPageFixture();
  const visitorPage = await browser.visit(moodUrl);
  const sidebar = visitorPage.getByRole('navigation');
  await expectVisibleText(sidebar).toContain('Kitchen');
  await chooseMenuItem(page.getByRole('button', { name: 'More' }), 'Archive');
  await expectVisibleText(visitorPage.getByRole('main')).toContain('This Mood is archived');
  await expectVisibleText(sidebar).toContain('Archived (1)');
  expect(await sidebar.innerText()).not.toContain('Kitchen');
  await page.getByRole('button', { name: 'Unarchive' }).click();
  await getComposer(page).waitFor();
  await expectVisibleText(sidebar).toContain('Kitchen');
});

test('a new Mood needs a title, and appears live for a signed-out visitor', async () => {
  const { page, browser, moodUrl } = await startPageFixture();
  const sidebar = (await browser.visit(moodUrl)).getByRole('navigation');
  await expectVisibleText(sidebar).toContain('Kitchen');
  await page.getByRole('button', { name: 'New Mood' }).click();
  await page.getByLabel('Title').fill('   ');
  await page.keyboard.press('Enter');
  await expectVisibleText(page.getByRole('alert')).toContain('cannot be empty');
  await auditPage(page, 'new-mood');
  await page.getByLabel('Title').fill('Сад');
  await page.keyboard.press('Enter');
  await expectVisibleText(page.getByRole('heading', { level: 1 })).toBe('Сад');
  await expectVisibleText(sidebar).toMatch(/Сад\s+Kitchen/);
});

test('a Mood that fails to load shows "No such Mood" or a retry button', async () => {
  const { browser, bare, slug, moodUrl } = await startPageFixture();
  for (const isArchived of [true, false]) await bare.owner.archive(slug, isArchived);
  const visitorPage = await browser.visit(moodUrl);
  const sidebar = visitorPage.getByRole('navigation');
  await visitorPage.goto(`${bare.url}/moods/nowhere/`);
  await expectVisibleText(visitorPage.getByRole('heading', { level: 1 })).toBe('No such Mood');
  await visitorPage.route('**/api/moods/kitchen', (route) => route.abort(), { times: 1 });
  await sidebar.getByRole('link', { name: 'Kitchen' }).click();
  await visitorPage.getByRole('button', { name: 'Try again' }).click();
  await expectVisibleText(getTimeline(visitorPage)).toContain('ada unarchived this Mood.');
});
