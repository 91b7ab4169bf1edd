import { expect, test } from 'vitest';
import { maxLoadedMessages } from '../../../web/chat/conversation.ts';
import { expectVisibleText, getTimeline, postMessage } from '../../support/browser.ts';
import { insertPosts, startPageFixture } from '../page-fixture.ts';

const getPost = (index, page) => getTimeline(page).getByText(`post ${index}`, { exact: true });
const readPostTop = async (index, page) => Math.round((await getPost(index, page).boundingBox()).y);
const expectPostInView = (index, page) =>
  expect.poll(async () => Math.abs((await readPostTop(index, page)) - 380)).toBeLessThan(330);

test('older and new posts load without changing the scroll position', async () => {
  const { page, bare, mood, slug, moodUrl } = await startPageFixture();
  await page.goto('about:blank');
  await insertPosts(bare, mood, 600);
  await page.goto(moodUrl);
  await expectPostInView(599, page);
  const request = Promise.withResolvers();
  await page.route('**/events?*', request.resolve, { times: 1 });
  await getTimeline(page).evaluate((region) => region.scrollTo(0, 0));
  const pendingRoute = await request.promise;
  const initialTop = await readPostTop(400, page);
  await pendingRoute.continue();
  await getPost(200, page).waitFor();
  expect(Math.abs((await readPostTop(400, page)) - initialTop)).toBeLessThanOrEqual(1);
  await bare.owner.say(slug, 'post 600');
  await getPost(600, page).waitFor();
  expect(Math.abs((await readPostTop(400, page)) - initialTop)).toBeLessThanOrEqual(1);
});

test('a permalink to an old post opens at that post, and scrolls forward to the latest', async () => {
  const { page, browser, bare, mood, slug, moodUrl } = await startPageFixture();
  await page.goto('about:blank');
  const posts = await insertPosts(bare, mood, 601);
  const visitorPage = await browser.visit(`${moodUrl}#m-${posts[50].id}`);
  await expectPostInView(50, visitorPage);
  await expectVisibleText(visitorPage.locator('article[aria-current=true]')).toContain('post 50');
  expect(await getPost(600, visitorPage).count()).toBe(0);
  await getTimeline(visitorPage).evaluate((region) => region.scrollTo(0, region.scrollHeight));
  await expectPostInView(250, visitorPage);
  await getPost(450, visitorPage).waitFor();
  await visitorPage.getByRole('button', { name: 'Latest' }).click();
  await expectPostInView(600, visitorPage);
  await bare.owner.say(slug, 'post 601');
  await expectPostInView(601, visitorPage);
});

test('the number of rendered messages stays bounded when scrolling to the start', async () => {
  const { page, bare, mood } = await startPageFixture();
  await insertPosts(bare, mood, 1200);
  await getTimeline(page).getByText('post 1199').waitFor();
  await expect
    .poll(() => getTimeline(page).evaluate((region) => Object.assign(region, { scrollTop: 0 }).textContent))
    .toContain('This is the start');
  expect(await page.locator('article').count()).toBe(maxLoadedMessages);
  await postMessage(page, 'back to now');
  await expectVisibleText(page.locator('article:has(time)').last()).toContain('back to now');
});
