import { expect, test } from 'vitest';
import { auditPage, chooseMenuItem, expectVisibleText, getActivityLine, getComposer } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { auditAllViewports, startPageFixture } from '../page-fixture.ts';

test('AZ5 locks every composer until it is lifted, and preserves drafts', async () => {
  const { bare, page, openMoodAs } = await startPageFixture();
  const bob = await openMoodAs('bob');
  await getComposer(bob).fill('half a thought');
  await chooseMenuItem(getButton(page, 'More').first(), 'AZ5: stop everything');
  expect((await bare.owner.me()).az5).toBeUndefined();
  await page.getByLabel('Reason').fill('a runaway loop');
  await auditPage(page, 'az5-question');
  await getButton(page, 'Stop everything').click();
  await expectVisibleText(bob.getByRole('alert')).toMatch(/AZ5 is on.*Called by ada: a runaway loop$/);
  expect(await getComposer(bob).isDisabled()).toBe(true);
  await auditAllViewports(bob, 'az5');

  await page.getByRole('link', { name: 'Status' }).click();
  await expectVisibleText(page.getByRole('main').getByRole('status')).toContain('AZ5 has stopped the agents.');
  await getButton(page, 'Lift AZ5').click();
  await expect.poll(() => getComposer(bob).isEnabled()).toBe(true);
  expect(await getComposer(bob).inputValue()).toBe('half a thought');
  await expectVisibleText(getActivityLine(bob)).toBe('');
});

test('an admin bans, unbans and kicks users, also during AZ5', async () => {
  const { bare, page, openMoodAs } = await startPageFixture();
  const bob = await openMoodAs('bob');
  await bare.owner.az5(true);
  await page.getByRole('link', { name: 'Settings' }).click();
  await page.getByRole('link', { name: 'Moderation' }).click();
  await getButton(page, 'Ban grace').click();
  await getButton(page, 'Ban').click();
  await getButton(page, 'Unban grace').waitFor();
  expect((await bare.owner.me()).banned).toEqual(['grace']);
  await auditAllViewports(page, 'moderation');
  await getButton(page, 'Unban grace').click();
  await getButton(page, 'Ban grace').waitFor();
  await getButton(page, 'Kick bob').click();
  await getButton(page, 'Kick').click();
  await expectVisibleText(bob.getByRole('navigation')).toContain('Signed out');
});
