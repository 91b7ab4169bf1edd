import { expect, test } from 'vitest';
import { findTrigger, listCommands, parseCommand } from '../../../web/chat/completion.ts';
import { auditPage, expectVisibleText, getComposer, phoneDevice, postMessage } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

/** Types `input` in the composer, expects `expectedSuggestion` to be active, and presses `key`. */
async function completeInput(page, input, expectedSuggestion, key = 'Enter') {
  await getComposer(page).pressSequentially(input);
  await expectVisibleText(page.getByRole('option', { selected: true })).toContain(expectedSuggestion);
  await page.keyboard.press(key);
  if (key !== 'ArrowDown') await page.getByRole('listbox').waitFor({ state: 'detached' });
}

test('names, emoji, wiki titles and Moods are completed by keyboard', async () => {
  const { page, bare, mood, listPostTexts } = await startPageFixture({
    config: { wiki: { url: 'https://wiki.example/w/$1' } },
  });
  await bare.createMood('Garden');
  await mood.say('See [[Sourdough & rye]]');
  await completeInput(page, '@gr', '@grace', 'Tab');
  await completeInput(page, ':tada', ':tada:');
  // Press Enter while the listbox still shows the suggestions for a shorter query.
  const responseGate = Promise.withResolvers();
  await page.route('**/titles?q=sour', (route) => responseGate.promise.then(() => route.continue()));
  await completeInput(page, '[[so', 'Sourdough', 'ArrowDown');
  await page.keyboard.type('ur\n');
  responseGate.resolve();
  await page.getByRole('listbox').waitFor({ state: 'detached' });
  await completeInput(page, '#gard', 'Garden');
  await page.keyboard.press('Enter');
  await expect.poll(listPostTexts).toContain('@grace 🎉 [[Sourdough & rye]] [#garden](/moods/garden/)');
  expect(await page.locator('.wikilink').first().getAttribute('href')).toBe('https://wiki.example/w/Sourdough_%26_rye');
});

test('slash commands are completed and executed, and other text with a leading slash is posted', async () => {
  const { page, listPostTexts } = await startPageFixture();
  await completeInput(page, '/', '/thread', 'ArrowDown');
  await expectVisibleText(page.getByRole('option', { selected: true })).toContain('/search');
  await auditPage(page, 'commands');
  await page.keyboard.press('Escape');
  await page.keyboard.type('etc/hosts is fine');
  await page.keyboard.press('Enter');
  await expect.poll(listPostTexts).toContain('/etc/hosts is fine');
  await completeInput(page, '/comp', '/compact');
  expect(await getComposer(page).inputValue()).toBe('@magent /compact ');
  await postMessage(page, '/rename Galley');
  await page.getByRole('button', { name: 'Rename' }).click();
  await page.waitForURL('**/moods/galley/');
});

test('a suggestion is selected by touch', async () => {
  const { openMoodAs } = await startPageFixture();
  const grace = await openMoodAs('grace', phoneDevice);
  await getComposer(grace).pressSequentially('@');
  await grace.getByRole('option', { name: '@ada' }).waitFor();
  await auditPage(grace, 'names');
  await grace.getByRole('option', { name: '@ada' }).tap();
  expect(await getComposer(grace).inputValue()).toBe('@ada ');
});

test('ordinary text has no completion trigger', () => {
  for (const text of ['ada@exam', 'at 12:30', 'http://x', 'a :)', 'C#', 'and/or', '`@ada', '```\n:tada', '# Title']) {
    expect(findTrigger(text), text).toBeUndefined();
  }
  expect(findTrigger('@magent /co')).toEqual({ kind: 'compact', query: 'co', start: 8 });
});

test('only an available command with valid arguments is parsed as a command', () => {
  const availableCommands = listCommands({ canPost: true, canCreateMoods: true, canManageMoods: true }, true);
  for (const text of ['/etc/hosts', '/close the door', '/clone x', '/thread a\nb'])
    expect(parseCommand(text, availableCommands)).toBeUndefined();
  expect(parseCommand('/thread Fix it', availableCommands)).toEqual({ name: 'thread', argument: 'Fix it' });
});
