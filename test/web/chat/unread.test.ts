import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, phoneDevice } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('unread state is live on all devices of a user, from the first unread post until the Mood is read', async () => {
  const { page, bare, openMoodAs } = await startPageFixture();
  const phonePage = await openMoodAs('ada', phoneDevice);
  await phonePage.getByRole('link', { name: 'All Moods' }).tap();
  const [garden, grace] = [await bare.createMood('Garden'), await bare.signInAs('grace')];
  await garden.say('Read before');
  await garden.say('The first new one', grace);
  await garden.say(`${'A long one\n\n'.repeat(60)}`, grace);
  for (const device of [page, phonePage])
    await expectVisibleText(device.getByRole('link', { name: 'Garden' })).toMatch(/2\s+unread/);
  await garden.say('@ada the hose is out', grace);
  await expectVisibleText(phonePage.getByRole('link', { name: 'Garden' })).toMatch(/1\s+for you/);
  await expect.poll(() => page.title()).toBe('(1) Kitchen · Magenta');
  await auditPage(phonePage, 'list');
  await phonePage.getByRole('link', { name: 'Inbox' }).tap();
  await expectVisibleText(phonePage.getByRole('region', { name: 'Inbox' })).toMatch(
    /grace.*in Garden.*new.*the hose is out/s,
  );
  await auditPage(phonePage, 'inbox');

  await page.getByRole('link', { name: 'Garden' }).click();
  await expectVisibleText(page.locator('.unread-divider + article')).toContain('The first new one');
  expect((await page.locator('.unread-divider').boundingBox()).y).toBeGreaterThan(0);
  await auditPage(page, 'unread');
  expect((await bare.owner.unread()).moods).toMatchObject([{ mentions: 1 }]);
  await page.getByRole('button', { name: 'Latest' }).click();
  await expectVisibleText(phonePage.locator('.tag.new')).toBe('');
  await expectVisibleText(page.getByRole('link', { name: 'Garden' })).toBe('Garden');
});
