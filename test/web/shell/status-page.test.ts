import { test } from 'vitest';
import { auditPage, expectVisibleText, phoneDevice } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('the status page updates live', async () => {
  const { page, bare, browser } = await startPageFixture();
  await page.getByRole('link', { name: 'Status' }).click();
  await expectVisibleText(page.getByRole('main')).toContain('magent is offline');
  await auditPage(page, 'status');
  const phonePage = await browser.visit(page.url(), phoneDevice);
  await bare.connectRunner();
  for (const device of [page, phonePage])
    await expectVisibleText(device.getByRole('region', { name: 'Workers' })).toMatch(/magent\s+online/);
  await auditPage(phonePage, 'status');
});
