import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, getComposer, getTimeline, postMessage } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

const getUnsentList = (page) => page.getByRole('list', { name: 'Unsent posts' });

test('unsent posts and the draft persist across a reload, with no duplicate after a lost response', async () => {
  const { page, listPostTexts } = await startPageFixture();
  const request = Promise.withResolvers();
  await page.route('**/messages', request.resolve, { times: 1 });
  await postMessage(page, 'only once');
  const pendingRoute = await request.promise;
  await expectVisibleText(getTimeline(page)).toContain('only once');
  expect(await listPostTexts()).toEqual([]);

  await page.route('**/messages', (route) => route.abort());
  await pendingRoute.fetch();
  await pendingRoute.abort();
  await postMessage(page, 'and then this');
  await expectVisibleText(getUnsentList(page)).toMatch(/only once\s+Not sent.*and then this/s);
  await getComposer(page).fill('half a thought');
  await page.reload();
  await expectVisibleText(getUnsentList(page)).toMatch(/only once\s+Not sent.*and then this/s);
  expect(await getComposer(page).inputValue()).toBe('half a thought');
  await auditPage(page, 'unsent');

  await page.unroute('**/messages');
  await page.reload();
  await expect.poll(listPostTexts).toEqual(['only once', 'and then this']);
  await expectVisibleText(getUnsentList(page)).toBe('');
});

test('a rejected post can be moved back to the composer', async () => {
  const { page } = await startPageFixture();
  const rejection = { status: 400, json: { error: { code: 'bad_request', message: 'Not like that.' } } };
  await page.route('**/messages', (route) => route.fulfill(rejection));
  await postMessage(page, 'refused');
  await getUnsentList(page).getByRole('button', { name: 'Edit' }).click();
  await expect.poll(() => getComposer(page).inputValue()).toBe('refused');
});

test('a post written while the server is down is sent after the reconnection', async () => {
  const { page, bare, listPostTexts } = await startPageFixture();
  await getComposer(page).waitFor();
  await bare.restart(async () => {
    await expectVisibleText(page.getByRole('status')).toContain('Offline');
    await postMessage(page, 'anyone there?');
    await expectVisibleText(page.getByRole('alert')).toContain('Not sent');
  });
  await expect.poll(listPostTexts).toEqual(['anyone there?']);
  await expectVisibleText(getTimeline(page)).toContain('anyone there?');
  await expectVisibleText(page.getByRole('status')).toBe('');
});

test('a post that one tab discards is not sent by another tab, which shares its draft', async () => {
  const { page, browser, listPostTexts } = await startPageFixture();
  await page.context().route('**/messages', (route) => route.abort());
  await postMessage(page, 'on second thoughts');
  await getComposer(page).fill('half');
  const secondTab = await browser.openSecondTab(page);
  await expectVisibleText(getUnsentList(secondTab)).toContain('on second thoughts');
  await getUnsentList(page).getByRole('button', { name: 'Discard' }).click();
  await expectVisibleText(getUnsentList(secondTab)).toBe('');

  await page.context().unroute('**/messages');
  await getComposer(secondTab).fill('half and half');
  await expect.poll(() => getComposer(page).inputValue()).toBe('half and half');
  await getComposer(page).press('Enter');
  await expect.poll(() => getComposer(secondTab).inputValue()).toBe('');
  await expect.poll(listPostTexts).toEqual(['half and half']);
});

test('a request that times out blocks neither its post nor the next one', async () => {
  const { page, listPostTexts } = await startPageFixture();
  await page.clock.install();
  const request = Promise.withResolvers();
  await page.route('**/messages', request.resolve, { times: 1 });
  await postMessage(page, 'first');
  await request.promise;
  await postMessage(page, 'second');
  await expect.poll(() => page.clock.fastForward(20_000).then(listPostTexts)).toEqual(['first', 'second']);
});
