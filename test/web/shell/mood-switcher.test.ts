import { test } from 'vitest';
import { auditPage, expectVisibleText } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('Ctrl+K switches to a Mood by name', async () => {
  const { page, bare } = await startPageFixture();
  await bare.createMood('Garden');
  await page.getByRole('link', { name: 'Garden' }).waitFor();
  await page.keyboard.press('Control+k');
  await page.keyboard.type('gar');
  await auditPage(page, 'switcher');
  await page.keyboard.press('Enter');
  await expectVisibleText(page.getByRole('heading', { level: 1 })).toBe('Garden');
});
