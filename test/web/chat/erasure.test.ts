import { expect, test } from 'vitest';
import { chooseMenuItem, expectVisibleText, getComposer, getTimeline } from '../../support/browser.ts';
import { insertPosts, interceptLiveSockets, startPageFixture } from '../page-fixture.ts';

const expectBodyText = (page) => expect.poll(() => page.locator('body').textContent());

test('edited and deleted text is removed from the live region and from an open dialog', async () => {
  const { page, bare, slug } = await startPageFixture();
  const { id } = await bare.owner.say(slug, 'the word is walrus');
  await expectBodyText(page).toContain('ada: the word is walrus');
  await bare.owner.edit(id, 'the word is narwhal');
  await expectBodyText(page).not.toContain('walrus');

  await chooseMenuItem(page.getByRole('button', { name: 'Actions' }), 'Open a thread from here');
  await expectVisibleText(page.getByRole('dialog')).toContain('narwhal');
  await bare.owner.erase(id);
  await expectBodyText(page).not.toContain('narwhal');
});

test('deleted text is removed from open search results', async () => {
  const { page, bare, slug } = await startPageFixture();
  const searchedPost = await bare.owner.say(slug, 'the word is beluga');
  await page.getByRole('link', { name: 'Search' }).click();
  await page.getByLabel('Words to find').fill('word');
  await expectVisibleText(page.getByRole('region', { name: 'Results' })).toContain('beluga');
  await bare.owner.erase(searchedPost.id);
  await expectBodyText(page).not.toContain('beluga');
});

test('a history response that predates a deletion does not restore the text', async () => {
  const { page, bare, mood, slug } = await startPageFixture();
  const oldPost = await bare.owner.say(slug, 'the word is walrus');
  await insertPosts(bare, mood, 200);
  await bare.owner.say(slug, 'Really?', undefined, { replyTo: oldPost.id });
  await page.reload();
  const quote = getTimeline(page).getByRole('link', { name: 'In reply to' });
  await expectVisibleText(quote).toContain('walrus');

  const request = Promise.withResolvers();
  await page.route('**/events?before=*', request.resolve, { times: 1 });
  await quote.click();
  const pendingRoute = await request.promise;
  const response = await pendingRoute.fetch();
  await bare.owner.erase(oldPost.id);
  await expectVisibleText(quote).toContain('Deleted.');
  await pendingRoute.fulfill({ response });
  await expectVisibleText(page.locator(`#m-${oldPost.id}`)).toContain('Deleted.');
});

test('deleted text is removed from an expanded heap', async () => {
  const { page, bare, mood, moodUrl } = await startPageFixture();
  const runner = await bare.connectRunner();
  await mood.say('@magent say a word');
  const job = await runner.waitForJob(0);
  await runner.reportStep(job, { kind: 'heap_started', session: 's', start: 'new' });
  await runner.reportStep(job, { kind: 'message', text: 'walrus' });
  await runner.end(job);
  await page.goto(`${moodUrl}?view=memory`);
  await page.getByText('new session').click();
  await expectVisibleText(page.locator('.search-result')).toContain('walrus');
  const { events } = await bare.owner.search({ q: 'walrus' });
  await bare.owner.erase(events[0].id);
  await expectVisibleText(page.locator('.search-result')).not.toContain('walrus');
});

test('a redaction removes the secret from online and reconnected pages, without clearing the draft', async () => {
  const { page, bare, browser, openMoodAs, slug } = await startPageFixture();
  const secret = 'Heron_Quartz_Lantern';
  await bare.owner.say(slug, `the key is ${secret}`);
  await bare.owner.createMood(`About ${secret}`);
  await bare.owner.changeSetting({ name: 'instructions', value: `Sign with ${secret}.` });
  const [offlinePage, settingsPage] = await Promise.all([
    openMoodAs('bob'),
    browser.visit(`${bare.url}/moods/settings/`),
  ]);
  const sockets = await interceptLiveSockets(offlinePage);
  await expectVisibleText(getTimeline(page)).toContain(secret);
  await expectVisibleText(getTimeline(offlinePage)).toContain(secret);
  await expectVisibleText(settingsPage.getByRole('main')).toContain(`Sign with ${secret}`);
  await getComposer(page).fill('half a thought');

  await sockets.disconnect();
  await bare.owner.send('POST', '/api/redact', { secret });
  sockets.allowReconnect();
  await expectVisibleText(getTimeline(page)).toContain('the key is [REDACTED]');
  await expectVisibleText(getTimeline(offlinePage)).toContain('the key is [REDACTED]');
  await expectVisibleText(settingsPage.getByRole('main')).toContain('Sign with [REDACTED]');
  for (const device of [page, offlinePage, settingsPage])
    await expect.poll(() => device.content()).not.toContain(secret);
  expect(await getComposer(page).inputValue()).toBe('half a thought');
  await bare.owner.say(slug, 'still live');
  await expectVisibleText(getTimeline(page)).toContain('still live');
});
