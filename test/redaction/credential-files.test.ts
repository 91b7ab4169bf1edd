import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractSecrets, isCredentialFile } from '../../redaction/credential-files.ts';
import { scanLimits } from '../../redaction/credential-scanner.ts';

const extract = (fileName, text) => extractSecrets(fileName, Buffer.from(text));
const token = 'Qz7Kw3Xv9'.repeat(3);

test.each([
  ['.env', 'DB_PASSWORD=swordfish', 'swordfish'],
  ['.env', 'DB_PASSWORD=hunter2', 'hunter2'],
  ['.env', 'export UPSTREAM = plum-tree-harbour # staging', 'plum-tree-harbour'],
  ['.env', 'WALLET=legal winner thank year', 'legal winner thank year'],
  ['.env', 'A=Qz7#Kw3"Xv', 'Qz7#Kw3"Xv'],
  ['.env', 'A="Qz7 # \\"Kw3" # "note"', 'Qz7 # "Kw3'],
  ['.env', "A='Qz7'\\''Kw3Xv'", "Qz7'Kw3Xv"],
  ['.env', 'A_SECRET="first line\nsecond line"', 'second line'],
  ['.env', '# OLD_TOKEN=swordfish', 'swordfish'],
  ['.env', 'DATABASE_URL=postgres://app:Qz7%40Kw3@db/app', 'Qz7@Kw3'],
  ['.env', `RPC_URL=https://rpc.example.org/${token}`, token],
  ['.env', 'DB=Server=db;Pwd=swordfish;', 'swordfish'],
  ['.env', `ACCOUNT={"id":1,"k":"${token}"}`, token],
  ['.env.example', `API_KEY=${token}`, token],
  ['.pgpass', 'db:5432:app:ada:Qz7\\:Kw3', 'Qz7:Kw3'],
  ['.netrc', 'machine db login ada password swordfish', 'swordfish'],
  ['.my.cnf', '[client]\nuser=ada\npassword="sword fish"', 'sword fish'],
  ['.npmrc', '//registry.example.org/:_authToken=swordfish', 'swordfish'],
  ['.git-credentials', 'https://ada:swordfish@example.org', 'swordfish'],
  ['master.key', `${token}==\n`, `${token}==`],
  ['credentials.json', '{"app":{"client_secret":"swordfish"}}', 'swordfish'],
  ['secrets.yml', 'db:\n  password: |\n    swordfish\n  user: ada', 'swordfish'],
])('%s with %j has the secret %j', (fileName, text, expected) => {
  expect(isCredentialFile(`app/${fileName}`)).toBe(true);
  expect(extract(fileName, text)).toContain(expected);
});

test('settings, defaults and placeholders are not secrets', () => {
  const settings = [
    ...['PORT=3000', 'NODE_ENV=development', 'STAGE=development', 'DEBUG=true', 'TIMEOUT_MS=86400000', 'LOG=verbose'],
    ...['AWS_REGION=eu-central-1', 'MODEL=claude-sonnet-4-5', 'TZ=America/New_York', 'APP_NAME="The Pickers Guild"'],
    ...[
      'API=https://api.example.org/v1',
      'BIND=127.0.0.1:8080',
      'ADMIN=ada@example.org',
      'UPLOADS=/var/lib/app/uploads',
    ],
    ...[
      'POSTGRES_PASSWORD=postgres',
      'DATABASE_URL=postgres://magenta:magenta@db/app',
      'API_KEY=',
      'TOKEN=<your token>',
    ],
    ...['SECRET=$OTHER_SECRET', 'TLS_KEY=./certs/site.key', `CONTRACT=0x${'4c1d9b7e'.repeat(5)}`],
    '# Note: ask Ada for the rest of these',
  ];
  expect(extract('.env', settings.join('\n'))).toEqual([]);
  for (const setting of settings) expect(extract('.env', setting)).toEqual([]);
  expect(extract('.env.example', 'DB_PASSWORD=pick-a-good-one')).toEqual([]);
  expect(extract('.envrc', 'use flake')).toEqual([]);
  expect(['.env/lib.py', 'config.env.ts', '.ssh/id_rsa.pub', 'secrets.md'].filter(isCredentialFile)).toEqual([]);
});

test("each line of a private key is a secret, and no line of a certificate's is", () => {
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  expect(extract('site.pem', pem)).toEqual([pem.split('\n')[1]]);
  expect(extract('site.pem', `-----BEGIN CERTIFICATE-----\n${token.repeat(2)}\n-----END CERTIFICATE-----`)).toEqual([]);
});

test('a password is found with any quoting, line end and encoding', () => {
  fc.assert(
    fc.property(
      fc.stringMatching(/^Qz7[\w#$%&*@!=:;,.é/+-]{5,20}$/),
      fc.constantFrom('', '"', "'"),
      fc.constantFrom('\n', '\r\n', '\r', ' # note\n'),
      fc.constantFrom(['', 'utf8'], ['\uFEFF', 'utf8'], ['\uFEFF', 'utf16le']),
      (password, quote, lineEnd, [byteOrderMark, encoding]) => {
        const text = `${byteOrderMark}DB_PASSWORD=${quote}${password}${quote}${lineEnd}PORT=3000${lineEnd}`;
        expect(extractSecrets('.env', Buffer.from(text, encoding))).toContain(password);
      },
    ),
  );
});

// Exponential or quadratic backtracking would exceed the test's timeout.
test.each(['a', ' ', '"', "'\\''", 'a:', '\\', 'a=', '/a', 'a: |\n', '"a":', 'a.'])(
  'a full file of %j is parsed',
  (unit) => {
    const filler = unit.repeat(scanLimits.fileBytes / unit.length);
    for (const start of ['', 'B=', "B='"]) {
      expect(extract('.env', `A_TOKEN=swordfish\n${start}${filler}`)).toContain('swordfish');
    }
    expect(extract('.pgpass', `*:*:*:ada:swordfish\n${filler}`)).toContain('swordfish');
  },
);
