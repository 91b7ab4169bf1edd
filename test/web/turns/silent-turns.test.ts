import { expect, test } from 'vitest';
import { expectVisibleText, getActivityLine, getTimeline } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { auditAllViewports, buildUsage, startPageFixture } from '../page-fixture.ts';

test('unasked turns render as dots on one line, with no activity indicator', async () => {
  const { bare, page, mood } = await startPageFixture({
    config: { settings: { summaries: false }, limits: { turnsAtOnce: 1 } },
  });
  const runner = await bare.connectRunner();
  let jobIndex = 0;
  const awaitNextJob = (milliseconds = 0) => {
    bare.clock.advance(milliseconds);
    return runner.waitForJob(jobIndex++);
  };
  const endTurn = (job, overrides) => runner.end(job, { ...buildUsage(0.01), ...overrides });

  await mood.say('lunch?');
  await endTurn(await awaitNextJob(10_000), { text: 'ASIDE: about lunch' });
  await mood.say('the build is red');
  await endTurn(await awaitNextJob(10_000), { outcome: 'failure', text: 'The screen broke.' });
  const look = await awaitNextJob();
  await runner.reportStep(look, { kind: 'thought', text: 'Is it mine to fix?' });
  await bare.owner.changeSetting({ name: 'effort', value: 'low', mood: mood.slug });
  await bare.createMood('Garden');
  await expectVisibleText(page.getByRole('navigation')).toContain('Garden');
  await expectVisibleText(getTimeline(page)).toContain('“Effort” to low');
  expect(await page.locator('.pulse, .working, article[aria-label=magent]').count()).toBe(0);
  expect(await getActivityLine(page).innerText()).toBe('');
  await runner.reportStep(look, { kind: 'silence', text: 'Ada is on it.' });
  await endTurn(look, { outcome: 'silence' });
  await endTurn(await awaitNextJob(30 * 60_000), { outcome: 'failure', text: 'The model is out.' });

  const preemptedJob = await awaitNextJob(60 * 60_000);
  await mood.say('@magent now');
  const mention = await awaitNextJob();
  await endTurn(preemptedJob, { outcome: 'stop' });
  await bare.owner.changeSetting({ name: 'considerationsPerHour', value: 0, mood: mood.slug });
  await expectVisibleText(getTimeline(page)).toContain('“Considerations an hour” to 0');
  await page.getByRole('img', { name: 'magent at work' }).waitFor();
  await endTurn(mention);
  await mood.say('anyone?');
  bare.clock.advance(10_000);
  await expectVisibleText(getActivityLine(page)).toContain('magent is not looking unasked: ');

  const readDotLabels = () =>
    page
      .locator('.dots')
      .evaluateAll((elements) => elements.map((line) => [...line.children].map((dot) => dot.ariaLabel)));
  expect(await readDotLabels()).toEqual([
    ['Set aside by the screen for magent'],
    ['magent stayed silent', "magent's look failed"],
  ]);
  await expectVisibleText(page.locator('.dot.screen')).toBe('screen');
  expect(await page.locator('main').textContent()).not.toMatch(/screen broke|gave way|Ada is on it|model is out/);
  await getButton(page, 'magent stayed silent').click();
  await expectVisibleText(page.locator('.reason')).toBe('Ada is on it.');
  await getTimeline(page).getByText('1 step').click();
  await expectVisibleText(page.locator('.thought')).toBe('Is it mine to fix?');
  await auditAllViewports(page, 'dots');
});
