import { expect, test } from 'vitest';
import { isPrivatePath } from '../../redaction/private-files.ts';

const privateNames = ['.env', 'prod.env', 'env.production', '.secrets', '.my.cnf', '.pgpass', '_netrc', 'server.key'];
const copyFormats = [
  '#%#',
  '.#%',
  '%~',
  '%.~1~',
  '%-old',
  '%.bak',
  '%_backup2',
  '%.2026-01-05.orig',
  '% copy 2',
  '.%.swp',
];

test.each(privateNames)('%s is private, and so is each copy of it', (name) => {
  const paths = ['%', 'app/%', '%/nested', ...copyFormats].map((format) => format.replace('%', name));
  expect(paths.filter((path) => !isPrivatePath(path))).toEqual([]);
  expect(isPrivatePath(name.toUpperCase())).toBe(true);
});

test('source code and documents about secrets are not private', () => {
  const paths = [
    ...['env.ts', 'env.test.ts', 'env.d.ts', 'env/config.go', 'environment.yml', 'send.envelope', 'my.cnf'],
    ...['secrets.ts', 'docs/secrets.md', 'api.key.ts', 'id_rsa.pub', '.gitignore', '.github/ci.yml', 'notes.md~'],
  ];
  expect(paths.filter(isPrivatePath)).toEqual([]);
});
