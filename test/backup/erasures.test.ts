import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import sharp from 'sharp';
import { expect, vi } from 'vitest';
import { startMagenta } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createTempDirectory } from '../support/temp-files.ts';

vi.setConfig({ testTimeout: 240_000 });

const erasedTexts = ['zebrafish', 'axolotl', 'zq7plainlookingword9'];

async function findFilesWithErasedText(directory) {
  const args = ['-rlE', '--exclude-dir=backups', erasedTexts.join('|'), directory];
  return (await execa('grep', args, { reject: false, lines: true })).stdout;
}

createTestRequiring('git', 'tar')(
  'a restore erases again what was deleted, edited or redacted after the backup',
  async () => {
    const magenta = await startMagenta();
    const mood = await magenta.createMood();
    const image = await sharp({ create: { width: 2, height: 2, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    const { hash } = await magenta.owner.upload(new Blob([image]));
    const deletedPost = await magenta.owner.say(mood.slug, 'zebrafish', undefined, { attachments: [hash] });
    const editedPost = await mood.say('axolotl');
    await mood.ask('@magent use zq7plainlookingword9 here');
    const externalBackups = createTempDirectory();
    for (const args of [['backup'], ['backup', '--to', externalBackups]])
      expect((await magenta.run(args)).exitCode).toBe(0);

    await magenta.owner.erase(deletedPost.id);
    await magenta.owner.edit(editedPost.id, 'nothing');
    expect((await magenta.run(['redact'], { input: 'zq7plainlookingword9' })).exitCode).toBe(0);
    await expect.poll(() => findFilesWithErasedText(magenta.root)).toEqual([]);
    await magenta.stop();

    // The target home has the list.
    for (const name of ['record.db', 'moods']) rmSync(join(magenta.home, name), { recursive: true });
    expect(await magenta.run(['restore', '--from', externalBackups])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('erased again'),
    });
    expect(await findFilesWithErasedText(join(magenta.home, 'record.db'))).toEqual([]);
    expect(existsSync(join(magenta.home, 'media', hash))).toBe(false);
    await magenta.start();
    expect(await mood.listTexts('message')).toEqual(['', '', '@magent use [REDACTED] here', 'Done.']);
    await expect.poll(() => findFilesWithErasedText(magenta.root)).toEqual([]);
    expect((await mood.say('zq7plainlookingword9')).text).toBe('[REDACTED]');
    expect((await magenta.run(['verify'])).exitCode).toBe(0);
    await magenta.stop();

    // The home that holds the backup has the list.
    const otherHome = join(createTempDirectory(), 'home');
    expect(
      (await magenta.run(['restore', '--from', join(magenta.home, 'backups'), '--home', otherHome])).exitCode,
    ).toBe(0);
    expect(existsSync(join(otherHome, 'record.db'))).toBe(true);
    expect(await findFilesWithErasedText(join(otherHome, 'record.db'))).toEqual([]);
  },
);
