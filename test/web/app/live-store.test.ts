import { expect, test } from 'vitest';
import { getComposer, getTimeline } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('an unresponsive socket shows as offline, and missed events load after the reconnection', async () => {
  const { page, mood } = await startPageFixture();
  await page.clock.install();
  let isUnresponsive = true;
  await page.routeWebSocket('**/api/live*', (socket) => (isUnresponsive ? undefined : socket.connectToServer()));
  await page.addInitScript(() => {
    window.banners = [];
    new MutationObserver(() => window.banners.push(document.querySelector('.connection')?.textContent)).observe(
      document,
      { childList: true, subtree: true },
    );
  });
  await page.reload();
  await getComposer(page).waitFor();
  await mood.say('into the void');
  await expect
    .poll(() => page.clock.fastForward(40_000).then(() => page.evaluate('window.banners.join()')))
    .toContain('Offline');
  expect(await getTimeline(page).innerText()).not.toContain('into the void');
  isUnresponsive = false;
  await expect
    .poll(() => page.clock.fastForward(40_000).then(() => getTimeline(page).innerText()))
    .toContain('into the void');
});
