import { expect, test } from 'vitest';
import { expectVisibleText, getTimeline } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { auditAllViewports, createTurnRunner, startPageFixture } from '../page-fixture.ts';

const hourMs = 3_600_000;

test("an agent's chip hushes it for the selected duration", async () => {
  const { bare, page, mood } = await startPageFixture();
  const runner = await bare.connectRunner();
  await createTurnRunner(runner)(mood, 1.25);
  await page.clock.install({ time: bare.clock.now() });
  await page.reload();
  await getButton(page, 'magent: 42% of context used, mentions only').click();
  await getButton(page, '2 hours').click();
  await auditAllViewports(page, 'hush');
  await page.getByRole('button', { name: /^hushed/i }).click();
  await page.getByRole('button', { name: /^magent: .*hushed, until/ }).waitFor();
  await expectVisibleText(getTimeline(page)).toContain('ada set “Listening” to hushed for magent in this Mood, until');
  expect((await bare.owner.mood(mood.slug)).agents[0].until).toBe(
    new Date(bare.clock.now() + 2 * hourMs).toISOString(),
  );
  bare.clock.advance(2 * hourMs);
  await page.clock.fastForward(2 * hourMs + 60_000);
  await page.getByRole('button', { name: /^magent: .*mentions only$/ }).waitFor();
});
