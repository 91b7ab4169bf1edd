import { test } from 'vitest';
import { chooseMenuItem, expectVisibleText, getTimeline } from '../../support/browser.ts';
import { getButton, getMoreButton } from '../locators.ts';
import { auditAllViewports, startPageFixture } from '../page-fixture.ts';

test('watches are added and removed, and each change shows in the timeline', async () => {
  const { page, openMoodAs } = await startPageFixture();
  const bob = await openMoodAs('bob');
  await chooseMenuItem(getMoreButton(page), 'Watchlist');
  await page.getByLabel('What to watch').fill('nonsense');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByRole('alert').waitFor();
  await page.getByLabel('What to watch').fill('0 9 * * mon Plan the week');
  await page.getByLabel('Let a change wake').uncheck();
  await getButton(page, 'Watch').click();
  await expectVisibleText(page.getByRole('list', { name: 'Watches' })).toMatch(
    /schedule.*Plan the week.*wakes nobody/s,
  );
  await auditAllViewports(page, 'watchlist');
  await page.getByRole('button', { name: 'Stop watching' }).click();
  await expectVisibleText(page.getByRole('list', { name: 'Watches' })).toBe('Nothing is watched here.');
  await expectVisibleText(getTimeline(bob)).toMatch(/ada added to the watchlist: 0 9.*ada removed from the watchlist/s);
});
