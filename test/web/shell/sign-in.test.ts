import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, startBrowser } from '../../support/browser.ts';
import { startBareControl } from '../../support/control.ts';
import { createSignInLink } from '../page-fixture.ts';

test('a sign-in link is consumed only by its confirmation button', async () => {
  const [bare, browser] = await Promise.all([startBareControl(), startBrowser()]);
  const link = await createSignInLink(bare, 'grace');
  const previewPage = await browser.visit(link);
  await expectVisibleText(previewPage.getByRole('heading')).toBe('Sign in as grace?');
  await auditPage(previewPage, 'sign-in');
  await browser.signIn(link);
  await previewPage.reload();
  await expectVisibleText(previewPage.getByRole('main')).toMatch(/This link did not work.*magenta login/s);
});

test('devices are signed out individually', async () => {
  const [bare, browser] = await Promise.all([startBareControl(), startBrowser()]);
  const firstDevice = await browser.signIn(await createSignInLink(bare, 'grace'));
  const secondDevice = await browser.signIn(await createSignInLink(bare, 'grace'));
  await firstDevice.getByRole('link', { name: 'Devices' }).click();
  await firstDevice.getByRole('button', { name: /Sign out Chrome/ }).click();
  await expect.poll(() => firstDevice.getByRole('button', { name: 'Sign out' }).count()).toBe(1);
  await auditPage(firstDevice, 'devices');
  await secondDevice.reload();
  await expectVisibleText(secondDevice.getByRole('navigation')).toContain('Signed out');

  await firstDevice.getByRole('button', { name: 'Sign out this device' }).click();
  await expectVisibleText(firstDevice.getByRole('main')).toMatch(/You are signed out.*magenta login/s);
});

test('a private server shows a signed-out visitor only the sign-in instructions', async () => {
  const [bare, browser] = await Promise.all([startBareControl({ public: false }), startBrowser()]);
  await bare.owner.createMood('Kitchen');
  const page = await browser.visit(`${bare.url}/moods/kitchen/`);
  await expectVisibleText(page.locator('body')).toMatch(/private.*magenta login/s);
  expect(await page.locator('body').innerText()).not.toContain('Kitchen');
});
