import sharp from 'sharp';
import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, getComposer, getTimeline, phoneDevice } from '../../support/browser.ts';
import { startPageFixture } from '../page-fixture.ts';

test('images from the file picker, the clipboard and a drop are sent only after all uploads finish', async () => {
  const { page, mood, openMoodAs } = await startPageFixture();
  const grace = await openMoodAs('grace', phoneDevice);
  const createPng = (background) =>
    sharp({ create: { width: 900, height: 300, channels: 3, background } })
      .png()
      .toBuffer();
  const attachmentList = page.getByRole('list', { name: 'Attachments' });
  const dispatchFileEvent = async (eventType, background) =>
    getComposer(page).evaluate(
      (composer, [eventType, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], 'picture.png'));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        composer.dispatchEvent(
          eventType === 'paste' ? new ClipboardEvent(eventType, init) : new DragEvent(eventType, init),
        );
      },
      [eventType, [...(await createPng(background))]],
    );

  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('<script>') });
  await expectVisibleText(page.getByRole('alert')).toContain('notes.png was not attached');
  await dispatchFileEvent('paste', 'teal');
  await dispatchFileEvent('drop', 'orange');
  await expect.poll(() => attachmentList.getByRole('img').count()).toBe(2);
  await page.getByRole('button', { name: 'Remove this attachment' }).first().click();

  const request = Promise.withResolvers();
  await page.route('**/api/media', request.resolve, { times: 1 });
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'plan.png', mimeType: 'image/png', buffer: await createPng('plum') });
  const pendingRoute = await request.promise;
  await getComposer(page).fill('The plan');
  await getComposer(page).press('Enter');
  expect(await getComposer(page).inputValue()).toBe('The plan');
  await auditPage(page, 'uploading');
  await pendingRoute.continue();
  await page.getByRole('button', { name: 'Send' }).click();

  expect(await mood.waitForEvents('message')).toMatchObject([{ text: 'The plan', attachments: [{}, {}] }]);
  const readImageWidths = () =>
    getTimeline(grace)
      .getByRole('img')
      .evaluateAll((elements) => elements.map((image) => image.naturalWidth));
  await expect.poll(readImageWidths).toEqual([900, 900]);
  await auditPage(grace, 'images');
});

test('an audio attachment loads in a player', async () => {
  const { page } = await startPageFixture();
  // A WAV file with one second of silence: 8,000 mono 16-bit samples.
  const format = '10000000 0100 0100 401f0000 803e0000 0200 1000';
  const header = `52494646 a43e0000 57415645 666d7420 ${format} 64617461 803e0000`;
  const buffer = Buffer.concat([Buffer.from(header.replaceAll(' ', ''), 'hex'), Buffer.alloc(16_000)]);
  await page.locator('input[type=file]').setInputFiles({ name: 'hum.wav', mimeType: 'audio/wav', buffer });
  await page.getByLabel('Audio from you').waitFor();
  await page.getByRole('button', { name: 'Send' }).click();
  const audio = getTimeline(page).getByLabel('Audio from ada');
  await expect.poll(() => audio.evaluateAll((elements) => elements.map(({ duration }) => duration))).toEqual([1]);
});
