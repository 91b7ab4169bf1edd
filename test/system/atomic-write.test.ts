import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFileAtomically, writeFileAtomicallySync } from '../../system/atomic-write.ts';
import { createTempDirectory } from '../support/temp-files.ts';

test.each([writeFileAtomically, writeFileAtomicallySync])(
  '$name replaces symlinks, and follows none',
  async (write) => {
    const directory = createTempDirectory();
    const [target, file] = [join(directory, 'target'), join(directory, 'file')];
    writeFileSync(target, 'unchanged');
    symlinkSync(target, file);
    symlinkSync(target, `${file}.part`);

    await write(file, 'new', { mode: 0o400, temporarySuffix: '.part' });

    expect([readFileSync(target, 'utf8'), readFileSync(file, 'utf8')]).toEqual(['unchanged', 'new']);
    expect(statSync(file).mode & 0o777).toBe(0o400);
    expect(readdirSync(directory)).toEqual(['file', 'target']);
  },
);

test('a write that fails halfway keeps the old content, and leaves no temporary file', async () => {
  const directory = createTempDirectory();
  const file = join(directory, 'file');
  writeFileSync(file, 'old');
  async function* generateChunks() {
    yield 'partial';
    throw new Error('The source failed.');
  }

  await expect(writeFileAtomically(file, generateChunks())).rejects.toThrow('The source failed.');

  expect(readFileSync(file, 'utf8')).toBe('old');
  expect(readdirSync(directory)).toEqual(['file']);
});
