// Launches Chromium from PATH for one test. A script error or a content security policy violation fails the test.
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { findProgram, requirePrograms } from './programs.ts';

export const desktopDevice = { viewport: { width: 1280, height: 800 } };
export const phoneDevice = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** `visit` opens a URL in a new context with no cookies. `signIn` does so with a one-time link, and confirms it. */
export async function startBrowser() {
  requirePrograms('chromium');
  const browser = await chromium.launch({
    executablePath: findProgram('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  const pageErrors = [];
  onTestFinished(async () => {
    await browser.close();
    expect(pageErrors).toEqual([]);
  });

  async function visit(url, device = desktopDevice) {
    return openPage(await browser.newContext({ locale: 'en-GB', ...device }), url);
  }

  async function openPage(context, url) {
    const page = await context.newPage();
    page.on('pageerror', (error) => pageErrors.push(error.stack));
    page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && pageErrors.push(message.text()));
    await page.goto(url);
    return page;
  }

  async function signIn(link, device) {
    const page = await visit(link, device);
    await page.getByRole('button', { name: 'Sign in on this device' }).click();
    await page.waitForURL('**/moods/');
    return page;
  }

  return { visit, signIn, openSecondTab: (page) => openPage(page.context(), page.url()) };
}

/** Polls the visible text of `locator`, as in `await expectVisibleText(page.getByRole('alert')).toContain('no')`. */
export const expectVisibleText = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n'));

export const getComposer = (page) => page.getByRole('textbox', { name: 'Message' });
export const getTimeline = (page) => page.getByRole('region', { name: 'Conversation' });
export const getActivityLine = (page) => page.getByRole('list', { name: 'Activity' });

export async function postMessage(page, text) {
  await getComposer(page).fill(text);
  await page.getByRole('button', { name: 'Send' }).click();
}

/** Clicks `button`, then `item` in the menu that it opens. */
export async function chooseMenuItem(button, item) {
  await button.click();
  await button.page().getByRole('menuitem', { name: item, exact: true }).click();
}

/**
 * Fails on a serious or critical axe-core violation, or if `page` is wider than its viewport. Uses the dark theme below
 * a width of 720 px, and otherwise the light theme. With SCREENSHOTS=<directory>, also writes a screenshot.
 */
export async function auditPage(page, name) {
  const { width } = page.viewportSize();
  await page.emulateMedia({ colorScheme: width < 720 ? 'dark' : 'light' });
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, animations: 'disabled' });
  }
  if (!(await page.evaluate('!!window.axe'))) await page.evaluate(axe.source);
  const violations = await page.evaluate(async () =>
    (await window.axe.run({ resultTypes: ['violations'], preload: false })).violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
  );
  expect(violations, name).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
}
