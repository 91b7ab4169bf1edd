import { expect, test } from 'vitest';
import { expectVisibleText, getComposer, getTimeline, phoneDevice, postMessage } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('Enter sends, except with Shift or Ctrl, during IME composition, or above the length limit', async () => {
  const { page, listPostTexts } = await startPageFixture();
  const composer = getComposer(page);
  for (const key of ['Enter', 'a', 'Shift+Enter', 'b', 'Control+Enter', 'c', 'Enter']) await composer.press(key);
  await expect.poll(listPostTexts).toEqual(['a\nb\nc']);

  const ime = await page.context().newCDPSession(page);
  await ime.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
  await ime.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await ime.send('Input.insertText', { text: '日本' });
  await composer.press('Enter');
  await expect.poll(listPostTexts).toEqual(['a\nb\nc', '日本']);

  await composer.fill('x'.repeat(20_001));
  await composer.press('Enter');
  await expectVisibleText(page.getByRole('alert')).toContain('1 character too long');
  expect(await composer.inputValue()).toHaveLength(20_001);
});

test('on a phone, a multi-line draft persists across navigation until the Send button posts it', async () => {
  const { page, listPostTexts } = await startPageFixture({ device: phoneDevice });
  for (const key of ['a', 'Enter', 'b']) await getComposer(page).press(key);
  await page.getByRole('link', { name: 'All Moods' }).tap();
  await page.getByRole('link', { name: 'Kitchen' }).tap();
  await page.getByRole('button', { name: 'Send' }).tap();
  await expect.poll(listPostTexts).toEqual(['a\nb']);
});

test('long words and code lines do not widen the page on a phone', async () => {
  const { page } = await startPageFixture({ device: phoneDevice });
  await postMessage(page, `${'wide'.repeat(100)}\n\n\`\`\`\n${'code '.repeat(100)}\n\`\`\``);
  await expectVisibleText(getTimeline(page)).toContain('code code');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(await getTimeline(page).evaluate((region) => region.scrollWidth)).toBe(390);
});
