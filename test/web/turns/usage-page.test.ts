import { expect, test } from 'vitest';
import { expectVisibleText } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { auditAllViewports, createTurnRunner, startPageFixture } from '../page-fixture.ts';

const hourMs = 3_600_000;

test('the usage page reports an unknown cost separately, never as zero', async () => {
  const { bare, page, mood } = await startPageFixture();
  const runTurn = createTurnRunner(await bare.connectRunner());
  const garden = await bare.createMood('Garden');
  await runTurn(mood, 1.25);
  bare.clock.advance(48 * hourMs);
  await runTurn(mood, 3);
  await runTurn(garden, null);
  await page.getByRole('link', { name: 'Usage' }).click();
  const totals = page.getByRole('table', { name: 'Totals' });
  await expectVisibleText(totals).toMatch(/magent\s+3\s.*\$4\.25 \+ 1 turn of unknown cost/);
  await expectVisibleText(page.getByRole('region', { name: 'Budgets' })).toMatch(/mentions\s+\$3\.50 of \$50\.00/);
  await getButton(page, 'Cause').click();
  await expectVisibleText(totals).toContain('Mentions');
  await getButton(page, 'Mood').click();
  await expectVisibleText(totals).toMatch(/Kitchen\s+2\s.*\$4\.25\s+Garden\s+1\s.*\sunknown/);
  expect(await page.getByRole('table', { name: 'Spend by day' }).getByRole('cell').allTextContents()).toEqual([
    '$1.25',
    'no turns',
    '$3.00',
    'unknown',
  ]);
  expect([await page.locator('.chart rect').count(), await page.locator('.chart .unknown').count()]).toEqual([2, 1]);
  await auditAllViewports(page, 'usage');
  await runTurn(mood, 1);
  await expectVisibleText(totals).toMatch(/Kitchen\s+3\s.*\$5\.25/);
});
