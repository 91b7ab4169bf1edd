// A real MediaWiki with the extension loaded, and a control that has the same `extensionKey`.
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { systemClock } from '../../../control/clock.ts';
import { sendOutboundRequest } from '../../../control/outbound-http.ts';
import { startBareControl } from '../control.ts';
import { createSharedWiki } from './mediawiki.ts';

export const extensionKey = 'a-key-that-the-wiki-and-control-share';

// The cache lifetime and the timeout exceed a test's duration, so only a purge changes a page, and high load causes no
// timeout.
const settings = `
wfLoadExtension('Magenta', '${fileURLToPath(new URL('../../../wiki/extension.json', import.meta.url))}');
wfLoadExtension('ParserFunctions', "$IP/extensions-core/ParserFunctions/extension.json");
$wgRateLimits = [];
$wgMagentaKey = '${extensionKey}';
$wgMagentaTimeout = 60;
`;

/** Call it at the top level of a test file. Returns a function that starts control. A PHP warning fails the test. */
export function createSharedExtension() {
  const getWiki = createSharedWiki(settings);
  return async (configOverrides = {}) => {
    const wiki = await getWiki();
    const errorLogOffset = wiki.readErrorLog().length;
    onTestFinished(() => expect(wiki.readErrorLog().slice(errorLogOffset)).toBe(''));
    const bot = { username: wiki.bot.user, password: wiki.bot.password };
    const wikiConfig = { url: wiki.articleUrl, api: wiki.api, bot, extension: { key: extensionKey } };
    /** `completedRequests` holds the form body of each completed request. While `isDown` is set, requests fail. */
    const line = { completedRequests: [], refusedCount: 0, isDown: false };
    async function httpClient(url, options) {
      if (line.isDown && ++line.refusedCount)
        throw Object.assign(new Error('The wiki is down.'), { code: 'ECONNREFUSED' });
      const response = await sendOutboundRequest(url, options);
      line.completedRequests.push(new URLSearchParams(options.body));
      return response;
    }
    const config = { wiki: wikiConfig, limits: { postsPerMinute: 1000 }, ...configOverrides };
    const bare = await startBareControl(config, { clock: systemClock, httpClient });
    const configure = (extraSettings = '') =>
      wiki.configure(`${settings}$wgMagentaUrl = '${bare.url}/';\n${extraSettings}`);
    configure();
    await expect.poll(() => line.completedRequests.length).toBeGreaterThan(0);

    const html = async (title, query = '') => (await fetch(wiki.getPageUrl(title) + query)).text();
    return { wiki, wikiConfig, bare, line, configure, html, mood: await bare.createMood() };
  };
}

/** Reloads `page` until the texts of the elements that match `selector` satisfy the assertion. */
export const expectTextAfterReload = (page, selector = '.magenta-text') =>
  expect.poll(async () => {
    await page.reload();
    return page.locator(selector).allInnerTexts();
  });
