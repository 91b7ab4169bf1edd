import { expect, test } from 'vitest';
import {
  auditPage,
  chooseMenuItem,
  desktopDevice,
  expectVisibleText,
  getComposer,
  getTimeline,
  phoneDevice,
  postMessage,
} from '../../support/browser.ts';
import { appendEvent, auditAllViewports, startPageFixture } from '../page-fixture.ts';

const getActionsButton = (page, author) =>
  page.getByRole('article', { name: author }).last().getByRole('button', { name: 'Actions' });

/** Starts the page fixture with a post by ada, a reply by bob, and bob's page on a phone. */
async function startReplyFixture() {
  const fixture = await startPageFixture();
  const { bare, mood, slug, openMoodAs } = fixture;
  const { id: postId } = await mood.say('Lunch at noon?');
  await (await bare.signInAs('bob')).say(slug, 'When?', undefined, { replyTo: postId });
  return { ...fixture, postId, bob: await openMoodAs('bob', phoneDevice) };
}

test('the typing indicator shows until the post is sent', async () => {
  const { page, openMoodAs } = await startPageFixture();
  const bob = await openMoodAs('bob', phoneDevice);
  await getComposer(page).fill('Lunch at none?');
  await expectVisibleText(bob.getByRole('list', { name: 'Activity' })).toBe('ada is typing…');
  await page.keyboard.press('Enter');
  await expectVisibleText(bob.getByRole('list', { name: 'Activity' })).toBe('');
});

test('editing a post updates it and the quote in its reply for other users', async () => {
  const { page, openMoodAs, mood } = await startPageFixture();
  const bob = await openMoodAs('bob', phoneDevice);
  await mood.say('Lunch at none?');
  await getActionsButton(bob, 'ada').tap();
  expect(await bob.getByRole('menuitem', { name: /Edit|Delete/ }).count()).toBe(0);
  await bob.getByRole('menuitem', { name: 'Reply' }).tap();
  await expectVisibleText(bob.locator('.replying')).toContain('Lunch at none?');
  await auditPage(bob, 'replying');
  await postMessage(bob, 'When?');
  await expectVisibleText(page.getByRole('article', { name: 'bob' })).toMatch(/Lunch at none\?.*When\?/s);

  await getComposer(page).press('ArrowUp');
  await page.getByRole('textbox', { name: 'Edit your post' }).fill('Lunch at noon?');
  await auditPage(page, 'editing');
  await page.keyboard.press('Enter');
  await expectVisibleText(getTimeline(bob)).toMatch(/Lunch at noon\?\s+edited.*Lunch at noon\?.*When/s);
});

test('reactions are added and removed live', async () => {
  const { page, bob } = await startReplyFixture();
  await chooseMenuItem(getActionsButton(bob, 'ada'), 'React');
  await auditPage(bob, 'react');
  await bob.getByLabel('Find an emoji').fill('pizza');
  await bob.getByRole('button', { name: '🍕' }).tap();
  await page.getByRole('button', { name: '🍕 1: bob' }).click();
  await bob.getByRole('button', { name: '🍕 2: bob, ada', pressed: true }).tap();
  await expectVisibleText(page.locator('.reactions')).toBe('🍕 1');
  await page.getByRole('article', { name: 'bob' }).hover();
  for (const device of [page, bob]) await auditPage(device, 'chat');
});

test('deleting a post removes its text, its quote and its reactions for other users', async () => {
  const { page, bare, bob, postId, listPostTexts } = await startReplyFixture();
  await bare.owner.react(postId, '🍕', true);
  await expectVisibleText(bob.locator('.reactions')).toBe('🍕 1');
  await expectVisibleText(getTimeline(page)).toContain('When?');
  await getActionsButton(page, 'ada').press('Enter');
  await auditPage(page, 'actions');
  for (const key of ['ArrowUp', 'Enter']) await page.keyboard.press(key);
  await auditPage(page, 'delete');
  await page.getByRole('button', { name: 'Delete' }).click();
  await expectVisibleText(getTimeline(bob)).toMatch(/Deleted.*Deleted.*When/s);
  expect(await bob.locator('body').textContent()).not.toMatch(/Lunch|🍕/);
  await chooseMenuItem(getActionsButton(page, 'bob'), 'Delete');
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect.poll(listPostTexts).toEqual(['', '']);
});

test('an unsaved edit persists across navigation until it is cancelled', async () => {
  const { page, mood } = await startPageFixture();
  const editor = page.getByRole('textbox', { name: 'Edit your post' });
  await mood.say('Lunch?');
  await chooseMenuItem(getActionsButton(page, 'ada'), 'Edit');
  await editor.fill('Lunch, or');
  for (const name of ['Inbox', 'Kitchen']) await page.getByRole('link', { name }).click();
  await chooseMenuItem(getActionsButton(page, 'ada'), 'Edit');
  expect(await editor.inputValue()).toBe('Lunch, or');
  await editor.press('Escape');
  await chooseMenuItem(getActionsButton(page, 'ada'), 'Edit');
  expect(await editor.inputValue()).toBe('Lunch?');
});

test("a post's menu omits the actions that an append-only token cannot perform", async () => {
  const { bare, browser, mood, moodUrl } = await startPageFixture();
  await mood.say('Lunch?');
  const { token } = await bare.owner.appendOnlyToken();
  const appendOnlyPage = await browser.visit(moodUrl, {
    ...desktopDevice,
    extraHTTPHeaders: { authorization: `Bearer ${token}` },
  });
  await getActionsButton(appendOnlyPage, 'ada').press('Enter');
  await expectVisibleText(appendOnlyPage.getByRole('menuitem')).toBe(
    'Reply\nOpen a thread from here\nCopy link\nCopy text',
  );
});

test("a post's menu omits Reply and Edit during AZ5", async () => {
  const { page, bare, mood } = await startPageFixture();
  await mood.say('Lunch?');
  await bare.owner.az5(true);
  await getActionsButton(page, 'ada').press('Enter');
  await expectVisibleText(page.getByRole('menuitem')).toBe(
    'React\nOpen a thread from here\nCopy link\nCopy text\nDelete',
  );
});

test('imported and terminal messages are tagged with their origin', async () => {
  const { bare, page, mood } = await startPageFixture();
  const importedMessage = { kind: 'message', author: 'ada', by: 'person', trusted: false, imported: true };
  await mood.say('said here');
  await appendEvent(bare, mood, { ...importedMessage, text: 'from an old chat' });
  await appendEvent(bare, mood, { ...importedMessage, text: 'from a shell', terminal: 'session' });
  await appendEvent(bare, mood, { kind: 'chain_stopped', author: 'magent', text: 'The chain stops here.', posts: [] });
  await expectVisibleText(getTimeline(page)).toMatch(
    /said here.*imported.*from an old chat.*terminal.*from a shell.*chain stops here/s,
  );
  await auditAllViewports(page, 'origins');
});
