// Detects a file's type from its content, and re-encodes it without metadata, which can contain a location.
import { MagentaError } from '../../protocol/errors.ts';
import type { Attachment } from '../../protocol/events.ts';
import { limits } from '../../protocol/limits.ts';

type SanitizedMedia = Pick<Attachment, 'type' | 'width' | 'height'> & { content: Buffer };

/** Loads sharp at the first upload. Only these four decoders are enabled: SVG, for example, can contain script. */
async function loadSharp() {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  sharp.block({ operation: ['VipsForeignLoad'] });
  sharp.unblock({ operation: ['Jpeg', 'Png', 'Webp', 'Nsgif'].map((format) => `VipsForeignLoad${format}Buffer`) });
  return sharp;
}

async function sanitizeImage(upload: Buffer): Promise<SanitizedMedia | undefined> {
  const sharp = await loadSharp();
  const metadata = await sharp(upload, { animated: true, limitInputPixels: false })
    .metadata()
    .catch(() => undefined);
  if (!metadata) return undefined;
  const { format, width, height } = metadata;
  if (width * height > limits.imagePixels) {
    throw new MagentaError(
      'too_large',
      `This image has over ${limits.imagePixels / 1e6} megapixels, counting every frame. Scale it down.`,
    );
  }
  const options = format === 'png' || format === 'gif' ? {} : { quality: 90 };
  const { data, info } = await sharp(upload, { animated: true, autoOrient: true, failOn: 'error' })
    .toFormat(format, options)
    .toBuffer({ resolveWithObject: true })
    .catch(() => Promise.reject(new MagentaError('bad_request', 'This image is damaged or truncated. Save it again.')));
  return { content: data, type: `image/${format}`, width: info.width, height: info.pageHeight ?? info.height };
}

/** Remuxes the audio stream into a new container, without re-encoding it. */
async function sanitizeAudio(upload: Buffer): Promise<SanitizedMedia | undefined> {
  const mediabunny = await import('mediabunny');
  const containers = [
    { input: mediabunny.MP3, output: new mediabunny.Mp3OutputFormat(), type: 'audio/mpeg' },
    { input: mediabunny.WAVE, output: new mediabunny.WavOutputFormat(), type: 'audio/wav' },
    { input: mediabunny.OGG, output: new mediabunny.OggOutputFormat(), type: 'audio/ogg' },
    { input: mediabunny.FLAC, output: new mediabunny.FlacOutputFormat(), type: 'audio/flac' },
    { input: mediabunny.MP4, output: new mediabunny.Mp4OutputFormat(), type: 'audio/mp4' },
    { input: mediabunny.WEBM, output: new mediabunny.WebMOutputFormat(), type: 'audio/webm' },
  ];
  const input = new mediabunny.Input({
    source: new mediabunny.BufferSource(upload),
    formats: containers.map((candidate) => candidate.input),
  });
  const format = await input.getFormat();
  const container = containers.find((candidate) => candidate.input === format);
  if (!container || (await input.getPrimaryVideoTrack())) return undefined;
  const target = new mediabunny.BufferTarget();
  const output = new mediabunny.Output({ format: container.output, target });
  await (await mediabunny.Conversion.init({ input, output, tags: {}, showWarnings: false })).execute();
  return target.buffer ? { content: Buffer.from(target.buffer), type: container.type } : undefined;
}

export async function sanitizeMedia(upload: Buffer): Promise<SanitizedMedia> {
  const sanitized =
    upload.length > 0 && ((await sanitizeImage(upload)) ?? (await sanitizeAudio(upload).catch(() => undefined)));
  if (sanitized) return sanitized;
  throw new MagentaError(
    'bad_request',
    'This is not a PNG, JPEG, GIF or WebP image, nor MP3, M4A, Ogg, FLAC, WAV or WebM audio.',
  );
}

/** Scales `image` down to the largest size that a model can use. */
export const resizeForModel = async (image: Buffer): Promise<Buffer> =>
  (await loadSharp())(image)
    .resize(1568, 1568, { fit: 'inside', withoutEnlargement: true })
    .webp({ quality: 90 })
    .toBuffer();
