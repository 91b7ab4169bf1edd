import { expect, test } from 'vitest';
import { chooseMenuItem, expectVisibleText, getTimeline } from '../../support/browser.ts';
import { getButton, getMoreButton } from '../locators.ts';
import { auditAllViewports, runTurnWithTwoHeaps, startPageFixture } from '../page-fixture.ts';

test('"Catch me up" requests a summary and links to the messages that it cites', async () => {
  const { bare, page, mood } = await startPageFixture({ config: { settings: { listening: 'mentions' } } });
  const runner = await bare.connectRunner();
  const first = await mood.say('a winter tune');
  await chooseMenuItem(getMoreButton(page), 'Catch me up');
  const dialog = page.getByRole('dialog');
  await expectVisibleText(dialog).toContain('There is no summary yet. 1 message to sum up.');
  await getButton(page, 'Write one').click();
  await expectVisibleText(dialog).toContain('A new one has been asked for');
  await runner.end(await runner.waitForJob(0), {
    text: `**Aim.** Ada wants a tune [#${first.seq}], not \`list[#1]\`.`,
  });
  await expectVisibleText(dialog).toMatch(/Ada wants a tune.*list\[#1\].*It is up to date/s);
  expect(await getTimeline(page).locator('article, .dot').count()).toBe(1);

  bare.clock.advance(90 * 86_400_000);
  await mood.say('@magent a spring tune');
  await runTurnWithTwoHeaps(runner, await runner.waitForJob(1));
  await expectVisibleText(dialog).toMatch(/2 messages since\.\s+Bring it up to date/);
  await auditAllViewports(page, 'catch-up');
  await dialog.getByRole('link').click();
  await expectVisibleText(page.locator('article[aria-current=true]')).toContain('a winter tune');
  expect([await dialog.count(), new URL(page.url()).hash]).toEqual([0, `#m-${first.id}`]);
});
