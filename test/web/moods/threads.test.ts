import { expect, test } from 'vitest';
import {
  auditPage,
  chooseMenuItem,
  expectVisibleText,
  getComposer,
  getTimeline,
  phoneDevice,
  postMessage,
} from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { startPageFixture } from '../page-fixture.ts';

test("a second device follows a thread's lifecycle: open, rename, move, close and reopen", async () => {
  const { page, bare, mood, openMoodAs } = await startPageFixture();
  const runner = await bare.connectRunner();
  const garden = await bare.createMood('Garden');
  const sourceMessage = await mood.say('The tap drips');
  await chooseMenuItem(getButton(page.getByRole('article'), 'Actions'), 'Open a thread from here');
  expect(await page.getByLabel('Title').inputValue()).toBe('The tap drips');
  await page.getByLabel('Title').fill('Tap');
  await page.getByLabel('Start fresh').check();
  await auditPage(page, 'new-thread');
  await getButton(page, 'Open').click();
  await page.waitForURL('**/moods/kitchen.tap/');
  expect(await mood.events('thread_opened')).toMatchObject([{ from: sourceMessage.id }]);
  const [created] = (await bare.owner.events('kitchen.tap', { kinds: 'mood_created' })).events;
  expect(created.thread.forkAt).toBeUndefined();

  const grace = await openMoodAs('grace', phoneDevice, 'kitchen.tap');
  await getComposer(grace).fill('still typing');
  await chooseMenuItem(getButton(page, 'More'), 'Rename');
  await page.getByLabel('Title').fill('Leak');
  await page.keyboard.press('Enter');
  await grace.waitForURL('**/moods/kitchen.leak/');

  await postMessage(page, '@magent fix it');
  const runningJob = await runner.waitForJob(0);
  await chooseMenuItem(getButton(page, 'More'), 'Move');
  await page.getByLabel('Move to').selectOption('Garden');
  await page.getByLabel('in the Mood it joins').check();
  await getButton(page, 'Move').click();
  await expectVisibleText(page.getByRole('dialog')).toContain("Waiting for magent's turn");
  await auditPage(page, 'move');
  await expectVisibleText(getTimeline(grace)).toContain('That waits for the running turn');
  await runner.end(runningJob);
  for (const device of [page, grace]) await device.waitForURL('**/moods/garden.leak/');
  expect(await getComposer(grace).inputValue()).toBe('still typing');
  await expectVisibleText(page.locator('nav li', { hasText: 'Garden' })).toContain('Leak');
  const summaryJob = await runner.waitForJob(1);
  await runner.reportStep(summaryJob, { kind: 'message', text: 'The washer was worn.' });
  await runner.end(summaryJob);
  await garden.waitForEvents('message');

  await getButton(grace, 'More').tap();
  await auditPage(grace, 'menu');
  await grace.getByRole('menuitem', { name: 'Close thread' }).tap();
  await auditPage(grace, 'close');
  await getButton(grace, 'Close thread').tap();
  await expectVisibleText(page.getByRole('main')).toContain('This thread is closed');
  await auditPage(page, 'closed');
  await page.locator('.parent').click();
  await expectVisibleText(getTimeline(page)).toMatch(/Summary of the thread\s+Leak.*The washer was worn/s);
  await expectVisibleText(page.getByRole('navigation')).toContain('Closed (1)');
  expect(await page.getByRole('navigation').innerText()).not.toContain('Leak');
  await auditPage(page, 'summary');
  await getButton(grace, 'Reopen').tap();
  await expectVisibleText(page.getByRole('navigation')).toContain('Leak');
  await page.goto(`${bare.url}/moods/kitchen.tap/`);
  await expectVisibleText(page.getByRole('heading', { level: 1 })).toBe('Leak');
});
