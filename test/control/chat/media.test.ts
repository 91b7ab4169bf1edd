import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { sendRequest } from '../../support/http.ts';

const createImage = (width = 40, height = 20) =>
  sharp({ create: { width, height, channels: 3, background: 'magenta' } });
const locationExif = {
  IFD0: { ImageDescription: 'Nashville' },
  IFD3: { GPSLatitudeRef: 'N', GPSLatitude: '36/1 9/1 0/1' },
};

function buildRiffChunk(name, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from(name), Buffer.from(Uint32Array.of(content.length).buffer), content]);
}
const samples = Buffer.alloc(1600, 'sound');
const format = Buffer.from(Uint16Array.of(1, 1, 8000, 0, 16_000, 0, 2, 16).buffer);
const wav = buildRiffChunk(
  'RIFF',
  'WAVE',
  buildRiffChunk('fmt ', format),
  buildRiffChunk('LIST', 'INFO', buildRiffChunk('ICMT', 'Nashville\0')),
  buildRiffChunk('data', samples),
);

async function uploadAndFetch(bare, content) {
  const attachment = await bare.owner.upload(new Blob([content], { type: 'text/html' }));
  const response = await fetch(`${bare.url}/media/${attachment.hash}`);
  return { attachment, headers: response.headers, served: Buffer.from(await response.arrayBuffer()) };
}

test.each(['jpeg', 'png', 'webp'])(
  'a %s is detected by content, auto-oriented, stripped of metadata, and stored by hash',
  async (type) => {
    const bare = await startBareControl();
    const original = await createImage()
      .withExif(locationExif)
      .withMetadata({ orientation: 6 })
      .toFormat(type)
      .toBuffer();
    expect(original.includes('Nashville')).toBe(true);

    const { attachment, headers, served } = await uploadAndFetch(bare, original);

    expect(attachment).toEqual({
      hash: hash('sha256', served),
      type: `image/${type}`,
      bytes: served.length,
      width: 20,
      height: 40,
    });
    expect([(await sharp(served).metadata()).exif, served.includes('Nashville')]).toEqual([undefined, false]);
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-type': `image/${type}`,
      'x-content-type-options': 'nosniff',
      'content-security-policy': expect.stringContaining('sandbox'),
    });
  },
);

test('audio keeps its samples and loses its tags', async () => {
  const { attachment, served } = await uploadAndFetch(await startBareControl(), wav);
  expect([attachment.type, served.includes(samples), served.includes('Nashville')]).toEqual(['audio/wav', true, false]);
});

test('an unsupported, damaged or oversized file is rejected with the cause', async () => {
  const { owner } = await startBareControl();
  const expectRejected = (content, message) => expect(owner.upload(new Blob([content]))).rejects.toThrow(message);
  await expectRejected(
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>1</script></svg>',
    'not a PNG',
  );
  await expectRejected('<!doctype html>', 'not a PNG');
  await expectRejected('', /not a PNG|Send the file/);
  await expectRejected(
    (await createImage(900, 900).png({ compressionLevel: 0 }).toBuffer()).subarray(0, 9000),
    'damaged',
  );
  await expectRejected(await createImage(11_000, 10_000).png({ compressionLevel: 1 }).toBuffer(), '100 megapixels');
});

test('a file is deleted with the last post that references it, and an unreferenced one after a day', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const listStoredFiles = () => readdirSync(join(bare.root, 'media'));
  const [image, audio] = [
    (await uploadAndFetch(bare, await createImage().png().toBuffer())).attachment,
    (await uploadAndFetch(bare, wav)).attachment,
  ];
  const postImage = () => bare.owner.say(mood.slug, '', undefined, { attachments: [image.hash] });
  const [first, second] = [await postImage(), await postImage()];
  expect(first.attachments).toEqual([image]);

  await bare.owner.erase(first.id);
  expect(listStoredFiles().sort()).toEqual([image.hash, audio.hash].sort());
  bare.clock.advance(25 * 3_600_000);
  await expect.poll(listStoredFiles).toEqual([image.hash]);
  await bare.owner.erase(second.id);
  expect([listStoredFiles(), (await fetch(`${bare.url}/media/${image.hash}`)).status]).toEqual([[], 404]);
});

test.runIf(existsSync('/dev/full'))('an upload to a full disk fails with status 507', async () => {
  const bare = await startBareControl();
  const { directory } = bare.control.services.media;
  mkdirSync(directory, { recursive: true });
  symlinkSync('/dev/full', join(directory, 'incoming'));
  const response = await sendRequest(bare.url, 'POST', '/api/media', {
    token: bare.owner.token,
    headers: { 'content-type': 'image/png' },
    body: readFileSync('web/public/icon-192.png'),
  });
  expect(response).toMatchObject({ status: 507, content: expect.stringContaining('disk is full') });
});
