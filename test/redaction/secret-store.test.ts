import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { maxValuesPerFile } from '../../redaction/credential-files.ts';
import { scanLimits } from '../../redaction/credential-scanner.ts';
import { maxLearnedCount, SecretStore } from '../../redaction/secret-store.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

function createStore(files) {
  const root = createTempDirectory();
  const moodsDirectory = join(root, 'moods');
  writeFiles(moodsDirectory, files);
  const warnings = [];
  const store = new SecretStore({ warn: (message) => warnings.push(message) });
  const scan = (path = 'kitchen') => store.scanDirectory(moodsDirectory, join(moodsDirectory, path));
  return { root, moodsDirectory, warnings, store, scan, redact: store.redactor.redactText };
}

test("a thread's scan learns its own values, its Mood's and other Moods', but not a dependency's", async () => {
  const { scan, redact } = createStore({
    'kitchen/threads/fix/app/.env': 'TOKEN=thread-value',
    'kitchen/app/.secrets/deploy': 'mood-value',
    'garden/.env.local': 'TOKEN=other-value',
    'kitchen/app/node_modules/a/.env': 'TOKEN=fixture-value',
  });
  await scan('kitchen/threads/fix');
  expect(redact('thread-value mood-value other-value fixture-value')).toBe(
    '[REDACTED] [REDACTED] [REDACTED] fixture-value',
  );
});

test('a cached scan finds changed and new files, and old values stay redacted, also in an open stream', async () => {
  const { moodsDirectory, store, scan, redact } = createStore({ 'kitchen/a/.env': 'TOKEN=value-one' });
  // Only paths that are older than the timestamp resolution are cached.
  using _now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  const stream = store.redactor.createStream();
  await scan();
  writeFiles(moodsDirectory, { 'kitchen/a/.env': 'TOKEN=value-three', 'kitchen/a/b/new.env': 'TOKEN=value-two' });
  await scan();
  rmSync(join(moodsDirectory, 'kitchen'), { recursive: true });
  await scan();
  expect(redact('value-one value-two value-three')).toBe('[REDACTED] [REDACTED] [REDACTED]');
  expect(stream.push('value-') + stream.push('two') + stream.end()).toBe('[REDACTED]');
});

test('a scan skips FIFOs and symlink loops, and reads no file outside the Moods', async () => {
  const { root, moodsDirectory, scan, redact } = createStore({ 'kitchen/settings': 'TOKEN=inside-value' });
  const directory = join(moodsDirectory, 'kitchen');
  writeFiles(root, { 'outside/.env': 'TOKEN=outside-value' });
  await execa('mkfifo', [join(directory, 'pipe.env')]);
  symlinkSync('settings', join(directory, '.env'));
  symlinkSync('.', join(directory, 'loop'));
  symlinkSync(join(root, 'outside'), join(directory, 'outside'));
  symlinkSync(join(root, 'outside/.env'), join(directory, 'outside.env'));
  await scan();
  expect(redact('inside-value outside-value')).toBe('[REDACTED] outside-value');
});

// macOS refuses a file name that is not UTF-8.
test.runIf(process.platform === 'linux')('a scan enters a directory whose name is not UTF-8', async () => {
  const { moodsDirectory, scan, redact } = createStore({ 'kitchen/notes': '' });
  mkdirSync(Buffer.from(`${moodsDirectory}/kitchen/café`, 'latin1'));
  writeFileSync(Buffer.from(`${moodsDirectory}/kitchen/café/.env`, 'latin1'), 'TOKEN=latin-value');
  await scan();
  expect(redact('latin-value')).toBe('[REDACTED]');
});

test('at the limits, configured values and the shallowest files are kept, with one warning', async () => {
  const files = { 'kitchen/.env': 'TOKEN=shallow-value' };
  for (let index = 0; index < scanLimits.fileCount; index++) {
    const lineCount = index <= maxLearnedCount / maxValuesPerFile ? maxValuesPerFile : 1;
    const lines = Array.from({ length: lineCount }, (_, line) => `TOKEN=filler-${index}-${line}.`);
    files[`kitchen/deep/${String(index).padStart(3, '0')}.env`] = lines.join('\n');
  }
  const { store, scan, redact, warnings } = createStore(files);
  store.addConfiguredValues(['configured-value']);
  await scan();
  await scan();
  expect(redact('configured-value shallow-value filler-0-0. filler-400-0.')).toBe(
    '[REDACTED] [REDACTED] [REDACTED] filler-400-0.',
  );
  expect(warnings).toEqual([expect.stringContaining('500 credential files')]);
});
