import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRedactor } from '../../../redaction/redactor.ts';
import { LookScope } from '../../../runner/look/scope.ts';
import { createLookTools } from '../../../runner/look/tools.ts';
import { createTempDirectory, writeFiles } from '../../support/temp-files.ts';

/** Returns a function that calls a tool in a Mood with `files`. Paths in its result are relative to the Mood. */
function createToolCaller(files, secrets = []) {
  const root = realpathSync(createTempDirectory());
  const directory = join(root, 'moods', 'kitchen');
  mkdirSync(directory, { recursive: true });
  writeFiles(directory, files);
  const tools = createLookTools(
    new LookScope(join(root, 'moods'), directory, join(root, 'empty.git')),
    createRedactor(secrets),
    async () => {},
  );
  return async (name, input) => {
    const { content } = await tools.find((tool) => tool.name === name).run(input);
    return content[0].text.replaceAll(`${directory}/`, '');
  };
}

const generatePem = (type, options, encoding = {}) =>
  generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem', ...encoding });
const pem = generatePem('ec', { namedCurve: 'P-256' });
const lines = pem.trim().split('\n');

test('a private key is not read, listed or searched, in any encoding', async () => {
  const keys = {
    'Keys.java': `String key = ${lines.map((line) => `"${line}\\n"`).join('\n  + ')};`,
    'keys.py': `KEY = [${lines.map((line) => `'${line}'`).join(', ')}]`,
    kubeconfig: `client-key-data: ${btoa(pem)}`,
    encrypted: generatePem(
      'ec',
      { namedCurve: 'P-256' },
      { type: 'sec1', cipher: 'aes-128-cbc', passphrase: 'made up' },
    ),
    body: lines.slice(1, -1).join(''),
    'body-ed25519': generatePem('ed25519').split('\n')[1],
  };
  for (const indent of ['', ' ', '  '])
    keys[`account-${indent.length}`] = btoa(indent + JSON.stringify({ pem })).replace(/.{20}/g, '$&\r\n');
  const callTool = createToolCaller({ ...keys, 'parse.js': `if (text.startsWith('${lines[0]}')) parse(text);` });

  for (const file_path of Object.keys(keys)) expect(await callTool('Read', { file_path })).toContain('cannot be read');
  expect(await callTool('Glob', { pattern: '*' })).toBe('parse.js');
  expect(await callTool('Grep', { pattern: '.', output_mode: 'count' })).toBe('parse.js:1');
});

test('Grep returns the same result for files that differ only in their secrets', async () => {
  const [one, other] = ['Qz7Kw3Xv', 'Mm4Rr8Tt2'].map((secret) => {
    const multilineSecret = `first line\n${secret} in the middle\nlast line`;
    return createToolCaller(
      { 'app.yml': `user: ada\npassword: ${secret}\n`, 'notes.txt': `before\n${multilineSecret}\nafter\n` },
      [multilineSecret],
    );
  });
  for (const pattern of ['password: (Qz7|\\[)', 'middle'])
    for (const output_mode of ['content', 'files_with_matches', 'count']) {
      const input = { pattern, output_mode, '-C': 1 };
      expect(await one('Grep', input)).toBe(await other('Grep', input));
    }
  expect(await one('Grep', { pattern: 'password' })).toBe('app.yml:2:password: [REDACTED]');
});

test('Grep gives each file its own lines, with context', async () => {
  const callTool = createToolCaller({
    'a.txt': 'fig\nb\nc\nd\ne\nFig',
    'b.bin': 'fig\0',
    'c.txt': '',
    'd.txt': 'x\r\nfig\r\n',
  });
  expect(await callTool('Grep', { pattern: '^fig$', '-i': true, '-C': 1 })).toBe(
    ['a.txt:1:fig', 'a.txt-2-b', '--', 'a.txt-5-e', 'a.txt:6:Fig', 'd.txt-1-x', 'd.txt:2:fig'].join('\n'),
  );
  expect(await callTool('Grep', { pattern: 'fig', glob: 'd.*' })).toBe('d.txt:2:fig');
  expect(await callTool('Grep', { pattern: 'fig(' })).toContain('unclosed group');
});

test('Grep reaches the last of several megabytes of files', async () => {
  const filler = 'nothing here\n'.repeat(200_000);
  const callTool = createToolCaller({ a: filler, b: `${filler}fig\n`, c: filler, d: 'fig' });
  expect(await callTool('Grep', { pattern: 'fig' })).toBe('b:200001:fig\nd:1:fig');
});

test('a hidden file or match does not count towards the limit of 200 files', async () => {
  const full = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, 'fig']));
  const search = { pattern: 'fig', output_mode: 'files_with_matches' };
  expect(await createToolCaller({ ...full, y: `fig\n${pem}`, z: 'PASSWORD=fig7Kw3' })('Grep', search)).not.toContain(
    'Only',
  );
  expect(await createToolCaller({ ...full, z: 'fig' })('Grep', search)).toContain('Only the first 200 files');
});
