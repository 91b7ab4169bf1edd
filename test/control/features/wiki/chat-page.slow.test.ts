import { expect, test } from 'vitest';
import { minute } from '../../../../control/clock.ts';
import {
  auditPage,
  chooseMenuItem,
  expectVisibleText,
  getComposer,
  getTimeline,
  phoneDevice,
  postMessage,
  startBrowser,
} from '../../../support/browser.ts';
import { startBareControl } from '../../../support/control.ts';
import { createSharedWiki } from '../../../support/wiki/mediawiki.ts';
import { auditAllViewports } from '../../../web/page-fixture.ts';
import { startOAuthServer } from './oauth-server.ts';

const getWiki = createSharedWiki();

test('a visitor signs in with the wiki, links its pages, and keeps the text of a rejected mention', async () => {
  const wiki = await getWiki();
  await wiki.edit('Bill Monroe', 'A mandolin player.');
  const oauth = await startOAuthServer(wiki);
  const [bare, browser] = await Promise.all([startBareControl({ wiki: oauth.config }), startBrowser()]);
  const mood = await bare.createMood();
  await mood.say('Welcome.');
  const moodUrl = `${bare.url}/moods/${mood.slug}/`;
  const page = await browser.visit(moodUrl);
  const signIn = page.getByRole('link', { name: 'Sign in with PickiPedia' });
  await signIn.waitFor();
  await auditAllViewports(page, 'wiki-signed-out');

  oauth.logIn(1, 'Admin', { blocked: true });
  await signIn.click();
  await expectVisibleText(page.getByRole('alert')).toContain('blocked on the wiki');
  await auditAllViewports(page, 'wiki-refused');
  oauth.logIn(1, 'Admin');
  await page.goto(moodUrl);
  await signIn.click();
  await getComposer(page).waitFor();
  expect(page.url()).toBe(moodUrl);

  // On a busy machine a wiki request may time out. Advancing the clock ends the cooldown, so that it is retried.
  const pollTexts = (retry, locator) =>
    expect.poll(
      async () => {
        const texts = await locator.allInnerTexts();
        bare.clock.advance(minute);
        await retry();
        return texts;
      },
      { interval: 500 },
    );
  const retype = () =>
    getComposer(page)
      .fill('')
      .then(() => getComposer(page).fill('See [[bill mon'));
  await pollTexts(retype, page.getByRole('option')).toEqual(['Bill Monroe']);
  await page.getByRole('option').click();
  await expect.poll(() => getComposer(page).inputValue()).toBe('See [[Bill Monroe]] ');

  const articleUrl = oauth.config.url;
  await postMessage(
    page,
    `[[Bill Monroe#Early life|Bill]] played no [[Kazoo]], nor [this](${articleUrl.replace('$1', 'Spoons')}).`,
  );
  const dispatchFocus = () => page.evaluate("dispatchEvent(new Event('focus'))");
  const redLinks = page.locator('.wikilink.missing');
  await pollTexts(dispatchFocus, redLinks).toEqual(['Kazoo', 'this']);
  const bill = getTimeline(page).getByRole('link', { name: 'Bill', exact: true });
  expect(await bill.getAttribute('href')).toBe(articleUrl.replace('$1', 'Bill_Monroe#Early_life'));
  await wiki.edit('Spoons', 'Two of them.');
  await pollTexts(dispatchFocus, redLinks).toEqual(['Kazoo']);

  const ownPost = page.getByRole('article', { name: 'admin.wiki' });
  await expectVisibleText(ownPost).toContain('via wiki');
  await postMessage(page, '@magent who was he?');
  await expectVisibleText(page.getByRole('list', { name: 'Unsent posts' })).toMatch(
    /@magent who was he\?.*cannot mention an agent/s,
  );
  await auditAllViewports(page, 'wiki-device');
  await page.reload();
  await page.getByRole('button', { name: 'Edit' }).click();
  await expect.poll(() => getComposer(page).inputValue()).toBe('@magent who was he?');

  await ownPost.hover();
  await chooseMenuItem(ownPost.getByRole('button', { name: 'Actions' }), 'Edit');
  const editor = page.getByRole('textbox', { name: 'Edit your post' });
  await editor.fill('@magent then this way');
  await page.getByRole('button', { name: 'Save' }).click();
  await expectVisibleText(ownPost.getByRole('alert')).toContain('cannot mention an agent');
  expect(await editor.inputValue()).toBe('@magent then this way');
  expect(await page.getByRole('button', { name: /^(New Mood|Work)$/ }).count()).toBe(0);

  bare.reconfigure({ public: false });
  const anonymousPage = await browser.visit(moodUrl, phoneDevice);
  await anonymousPage.getByRole('link', { name: 'Sign in with PickiPedia' }).click();
  await expectVisibleText(anonymousPage.getByRole('alert')).toContain('only some wiki accounts');
  await auditPage(anonymousPage, 'wiki-private');
});
