import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor } from '../../redaction/redactor.ts';
import { isSecretName } from '../../redaction/secret-names.ts';

const configuredSecret = 'a phrase/with "no" shape';
const redactor = createRedactor([configuredSecret, 'short']);
// Fake values, assembled at run time so that secret scanners do not report them.
const mnemonic = 'legal winner thank year wave sausage worth useful legal winner thank yellow';
const body = 'Qz7Kw3Xv9'.repeat(4);
const hex = '4c1d9b7e'.repeat(4);
const buildPem = (label) => `-----BEGIN ${label}-----\n${body}${body}\n${body}\nQz7=\n-----END ${label}-----`;

/** Each is text before the secret, the secret, and text after it. */
const secretCases = [
  ...[
    'sk-ant-api03-',
    'sk-proj-',
    'ghp_',
    'github_pat_11',
    'glpat-',
    'xoxb-1-',
    'sk_live_',
    'npm_',
    'hf_',
    'AIza',
    'mgt_',
  ].map((prefix) => ['key ', prefix + body, '.']),
  ['"line\\n', `ghp_${body}`, '"'],
  ['id ', `AKIA${'QZ7K'.repeat(4)}`, ' '],
  ['jwt ', `eyJ${body}.eyJ${body}.${body}`, ' ok'],
  ['Authorization: Bearer ', body, '\n'],
  ['-H "authorization: Basic ', 'Qz7Kw3Xv==', '"'],
  ['X-Api-Key: ', body, '\r\n'],
  ['Cookie: ', `a=1; session=${body}`, '\n'],
  ['postgres://app:', 'Qz7@p%40ss', '@db.example.org/app'],
  ['curl -s -u ada:', 'Qz7Kw3', ' example.org'],
  ['DB_PASSWORD=', 'Qz7(x.y', '\n'],
  ['export STRIPE_KEY=', 'Qzkw', '\n'],
  ['password: ', 'swordfish', '\n'],
  ['**Password:** ', 'Qz7Kw3', ' '],
  ['mysql --password=', 'Qz7Kw3', ' db'],
  ['{"client_secret": "', 'Qz7 with \\"spaces\\" in', '", "a": 1}'],
  ['{\\"apiKey\\":\\"', 'Qz7Kw3', '\\"}'],
  ["const token = '", 'Qz7Kw3', "';"],
  ['aws_secret_access_key = ', `${body}/+`, '\n'],
  ['https://hooks.slack.com/services/', `T0/B0/${body}`, ' '],
  ['', buildPem('OPENSSH PRIVATE KEY'), '\nafter'],
  ['', buildPem('RSA PRIVATE KEY').replaceAll('\n', '\\n'), '"'],
  ['', buildPem('PRIVATE KEY').replaceAll('\n', '\r\n   12\t'), ''],
  ['', `-----BEGIN EC PRIVATE KEY-----\n${body}\n${body}`, ''],
  ['POSTMARK_KEY="', hex, '"'],
  ["export MAPS_KEY='", body, "'"],
  ['POSTMARK_KEY: ', hex, '\n'],
  ['SMTP_PASSWORD_PROD=', 'swordfish', '\n'],
  ['COOKIE_SECRET_V2=', 'swordfish', '\n'],
  ['GITHUB_TOKEN_ACME=', hex, '\n'],
  ['DB_PASSWORD=', '$wordF1sh7', '\n'],
  ['DB_PASSWORD=', '*Qz7Kw3', '\n'],
  ['DB_PASSWORD=', '[Qz7Kw3', '\n'],
  ['password: ', '(Qz7Kw3', '\n'],
  ['password: "', ')Qz7Kw3Xv9', '"'],
  ['password: ', 'Qz7Kw(3x', '\n'],
  ['password: ', 'swordfish', ''],
  ['password: ', 'swordfish', ' # staging'],
  ['log in with password=', 'swordfish', ' and look'],
  ['\x1b[31m\x1b[KAPI_KEY\x1b[m\x1b[K=', 'Qz7Kw3', '\n'],
  ['API_KEY: Final[str] = "', 'Qz7Kw3', '"'],
  ['const apiKey: string = "', 'Qz7Kw3', '";'],
  ['os.environ["API_KEY"] = "', 'Qz7Kw3', '"'],
  ["define('DB_PASSWORD', '", 'Qz7Kw3', "');"],
  ["ALTER ROLE app PASSWORD '", 'Qz7Kw3', "';"],
  ['<password>', 'Qz7 Kw3', '</password>'],
  ['- name: DB_PASSWORD\r\n  value: ', 'swordfish', '\r\n'],
  ['{"Name":"API_TOKEN","Value":"', 'Qz7Kw3', '"}'],
  ['{"auths":{"example.org":{"auth":"', `${body}==`, '"}}}'],
  ['machine example.org login ada password ', 'swordfish', '\n'],
  ['machine build\n  login ada\n  password ', 'swordfish', '\n'],
  ['client-key-data: ', body, '\n'],
  ['data: ', btoa(buildPem('EC PRIVATE KEY')).replace(/.{64}/g, '$&\n'), '\nafter'],
  ['mysql -u root -p', 'Qz7Kw3', ' app'],
  ['https://', hex, '@example.org/team/repo'],
  ['postgres://app:', 'qz/7k+W3', '@db/app'],
  ['MNEMONIC=', mnemonic, '\nPORT=3000'],
  ['MNEMONIC=', 'legal winner thank', '\n'],
  ['mnemonic: ', mnemonic, '\n'],
  ['Seed phrase: ', mnemonic, '.'],
  ['WALLET_SEED="', mnemonic, '"'],
  ['anvil --mnemonic "', mnemonic, '"'],
  ['GPG_PASSPHRASE=', 'correct horse battery staple', '\r\n'],
  ['SMTP_PASS=', 'qzkw xvqz kwxv qzkw', '\n'],
  ['SMTP_PW=', 'swordfish', '\n'],
  ['smtp_pw: ', 'swordfish', '\n'],
  ['DEPLOYER_PK=', `0x${hex}`, '\n'],
  ['DEPLOYER_PK = "', `0x${hex}`, '"'],
  ['GITHUB_PAT=', 'swordfish', '\n'],
  ['github_pat: ', hex, '\n'],
  ['forge script --private-key ', `0x${hex}`, ' --broadcast'],
  ...['Qz#7Kw3', '#Qz7Kw3', "Qz'7Kw3", 'Qz7K"w3', 'Q`z7"K\'w3'].map((value) => ['DB_PASSWORD=', value, '\n']),
  ['password: ', "Qz7'Kw3", '\n'],
  ['docker run -e "DB_PASSWORD=', "Qz7'Kw3", '" app'],
  ...["Qz'\\''7Kw3", "Qz''7Kw3", "Qz'7Kw3", 'Qz"7 #Kw3'].map((value) => ["DB_PASSWORD='", value, "'\n"]),
  ['postgres://app:', "Qz'7#Kw3", '@db/app'],
  ['db.example.org:5432:app:ada:', 'swordfish', '\n'],
  ['     1\t*:*:*:postgres:', 'Qz7\\:Kw3', '\n'],
  ['notes.txt:3:localhost:7001:app:ada:', 'x', ''],
  ['echo "db:6432:*:ada:', 'Qz7Kw3', '" > ~/.pgpass'],
  ["$wgMagentaKey = '", 'swordfish', "';"],
  ['$wgUpgradeKey = "', 'Qz7Kw3', '";'],
  ['mailgunKey: "', hex, '",'],
  ['redis-server --requirepass ', 'x', ' --port 6379'],
  ['redis-server --requirepass "', 'Qz7 Kw3', '"'],
  ['["redis-server", "--requirepass", "', 'Qz7Kw3', '"]'],
  ['port 6379\nrequirepass ', 'swordfish', '\n'],
  ['masterauth ', 'swordfish', '\n'],
  ['redis-cli -h db -a ', 'Qz7Kw3', ' ping'],
  ['app --db-password ', 'swordfish', ' --verbose'],
  ['password: |\n  ', 'swordfish', '\nuser: ada'],
  ['db:\r\n  api_key: >-\r\n    ', 'Qz7Kw3\r\n\r\n      Xv9 Qz7', '\r\n  user: ada'],
  ['     8\t  password: |\n     9\t    ', 'Qz7Kw3\n    10\t    Xv9', '\n    11\t  user: ada'],
  ['+  password: |\n+    ', 'Qz7Kw3\n     Xv9', '\n+  user: ada'],
  ['user:', 'x', '@tcp(db:3306)/app'],
  ['sql.Open("mysql", "root:', 'Qz7:K@w3', '@unix(/run/db.sock)/app")'],
  ['Server=db;Uid=ada;Pwd=', 'x', ';Database=app'],
  ['Pwd=', 'x', ';'],
  ['DSN=app; PWD=', 'Qz7 Kw3', ';'],
  ['UID=ada;PWD=', '{Qz7;Kw3}', ';'],
  ["IDENTIFIED BY '", 'x', "';"],
  ["ALTER USER ada IDENTIFIED WITH caching_sha2_password BY '", 'Qz7Kw3', "';"],
  ["create user 'ada'@'%' identified by '", 'Qz7Kw3', "';"],
  ["create role ada with login password '", 'Qz7Kw3', "';"],
  ['CREATE USER ada IDENTIFIED BY ', 'Qz7Kw3', ';'],
  ['auth: { user: "ada", pass: "', 'x', '" }'],
  ['{"pwd":"', 'swordfish', '"}'],
  ['pass: ', 'Qz7Kw3', '\n'],
  ['api.telegram.org/bot', '123:x', '/getMe'],
  ['https://api.telegram.org/file/bot', `123456789:${body}`, '/photos/1.jpg'],
  ['bot 123456789:', `AA${body}`, ' '],
  ['https://eth-mainnet.g.alchemy.com/v2/', body, '\n'],
  ['wss://mainnet.infura.io/ws/v3/', hex, '"'],
  ['https://maker.example.org/trigger/door/with/key/', body, '?a=1'],
  ['mid', configuredSecret, 'word'],
  ['?q=', encodeURIComponent(configuredSecret), '&x'],
  ['', JSON.stringify(configuredSecret).slice(1, -1), ''],
];

const harmlessTexts = [
  'commit 3f786850e387550fdab836ed7e6dc881de23001b',
  'id 123e4567-e89b-42d3-a456-426614174000',
  'output_tokens: 50, max_tokens=4096000000',
  'const token = await getToken();',
  'password: string;',
  'password: z.string().min(8),',
  'apiKey: process.env.API_KEY,',
  'if (password === other) token = tokens[12345678];',
  'API_KEY=$'.concat('{API_KEY} TOKEN=$TOKEN SECRET=<yours>'),
  'The token: expired, as the task-runner-configuration-file says. A short one.',
  'https://example.org:8080/a@b and git@example.org:team/repo.git',
  '@magent forgot password: clicking the link gives a 404',
  '**Password:** must be longer',
  'cat: /etc/passwd: Permission denied',
  '"jsonwebtoken": "^9.0.2",',
  "fetch(url, { credentials: 'include' })",
  'password: hashedPassword',
  'def login(user, password: SecretStr):',
  'password: SecretStr = Field()',
  'password = sha256(salt + given)',
  "password: 'Password is required',",
  "type = hidden ? 'password' : 'search'",
  "fields = ['password', 'email']",
  'pad_token="<pad>" PASSWORD=******** PASSWORD=$db_password',
  `PASSWORD_FILE=/run/secrets/db STORAGE_KEY=theme cache_key: ${hex}`,
  'private_key: /etc/ssl/private/site.key',
  'threads/sk-telecom-integration and sk-ssh-ed25519-cert-v01@openssh.com',
  'login with password reset, on a machine without password support',
  '- name: DB_PASSWORD\n  valueFrom:',
  'mysql -p app; docker run --name mysql -p3306:3306; find /var/lib/mysql -print',
  'http://localhost:5173/@vite/client and file://C:/app/@types',
  'Pass the --password flag, or use --requirepass to set one. Then requirepass is on.',
  'psql --no-password app; docker login --password-stdin; app --password --verbose',
  'redis-server --requirepass $REDIS_PASSWORD or --requirepass <password>',
  'The mnemonic: twelve words that you write down and keep with the rest of your papers',
  'const mnemonic = generateMnemonic(); seed = 42',
  "Each row is identified by 'id', and a user is identified by name.",
  "CREATE USER ada IDENTIFIED BY '%s'; CREATE USER bob IDENTIFIED BY 'password';",
  'pass: true, bypass: "cache", pass: "yes", pass: 12/14, renderPass: "shadow"',
  'auth: { pass: process.env.SMTP_PASS }',
  'PWD=/home/ada OLDPWD=/tmp; pwd=$(pwd); pwd = os.getcwd()',
  'Server=db;Pwd={password};',
  'user_pk=12345678 USER_PK=42 DATE_PAT = "yyyy-mm-dd" GOPATH=/go',
  `publicKey: "${hex}", sortKey: "createdAt"`,
  'fmt.Sprintf("%s:%s@tcp(%s)/app", user, password, host) or user:password@tcp(host)',
  'hostname:port:database:username:password and localhost:5432:app:ada:password',
  'src/app.ts:1234:case:default:break at 2001:4860:4860:0:8888 for user:1234:profile:settings:theme',
  'description: |\n  Reset your password here.\npassword: |\nuser: ada',
  "password: it's in the vault",
  "['http://localhost:3000','ada@example.org']",
  `https://github.com/team/repo/commit/${hex} https://example.org/bot/settings api.telegram.org/bot<token>/getMe`,
  'magenta agent add teal --secret TEAL_ANTHROPIC_API_KEY',
  'npm_config_registry and ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGx',
  `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----`,
];

function redactChunks(chunks) {
  const stream = redactor.createStream();
  return chunks.map((chunk) => stream.push(chunk)).join('') + stream.end();
}

test.each(secretCases)('redacts the secret in %j %j', (before, secret, after) => {
  const expected = `${before}[REDACTED]${after}`;
  expect(redactor.redactText(before + secret + after)).toBe(expected);
  expect(redactChunks([...(before + secret + after)])).toBe(expected);
  const text = before + secret + after;
  for (let index = 1; index < text.length; index++)
    expect(redactChunks([text.slice(0, index), text.slice(index)])).toBe(expected);
  expect(redactor.redactText(expected)).toBe(expected);
});

test.each(harmlessTexts)('leaves %j unchanged', (text) => {
  expect(redactor.redactText(text)).toBe(text);
  expect(redactChunks([...text])).toBe(text);
});

test('a stream equals redactText for any split into chunks', async () => {
  const piece = fc.oneof(
    fc.constantFrom(...secretCases.map((parts) => parts.join('')), ...harmlessTexts),
    fc.constantFrom(...secretCases.flat(), ' ', '\n', '"', '\\', '=', 'x'.repeat(600)),
    fc.constantFrom(
      ...secretCases.flatMap(([before]) => before.split(/\b/)),
      ...harmlessTexts.flatMap((text) => text.split(' ')),
    ),
    fc.string({ maxLength: 8 }),
  );
  await fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 8 }),
      fc.array(fc.integer({ min: 1, max: 24 }), { minLength: 1 }),
      (pieces, sizes) => {
        const text = pieces.join('');
        const chunks = [];
        for (let index = 0; index < text.length; index += chunks.at(-1).length)
          chunks.push(text.slice(index, index + sizes[chunks.length % sizes.length]));
        expect(redactChunks(chunks)).toBe(redactor.redactText(text));
      },
    ),
    { numRuns: 1500 },
  );
});

test('a stream buffers only a suffix that could be a secret', () => {
  const stream = createRedactor().createStream();
  expect(['Hello there', ', use gh', 'ost mode'].map((chunk) => stream.push(chunk))).toEqual([
    'Hello there',
    ', use ',
    'ghost mode',
  ]);
});

test('fields with secret names are redacted at any depth', () => {
  expect(redactor.redactValue({ a: [{ password: 'x y', note: `ghp_${body}`, max_tokens: 5 }] })).toEqual({
    a: [{ password: '[REDACTED]', note: '[REDACTED]', max_tokens: 5 }],
  });
});

test('a name is secret by its ending, ignoring a stage or a version', () => {
  const names = [
    'apiKey',
    'MAPS_KEY',
    'DB_PASSWORD_PROD',
    'JWT_SECRET_V2',
    'SMTP_PW',
    'DEPLOYER_PK',
    'GITHUB_PAT',
    'pass',
  ];
  expect(
    [...names, 'PASSWORD_FILE', 'max_tokens', 'key', 'PWD', 'OLDPWD', 'user_pk', 'PATH'].filter(isSecretName),
  ).toEqual(names);
});

// Anything quadratic would run into the test's timeout at this size.
test.each([
  'QUJD',
  'token=',
  'password: "',
  '://a:',
  'eyJ-',
  'sk-',
  '-----BEGIN PRIVATE KEY-----\n',
  'curl ',
  'cookie: a',
  'token:[',
  'npm_',
  'mysql ',
  'a:',
  'a:*:',
  'password: |\n  ',
  'MNEMONIC=a b ',
  ';Pwd=',
  "PASSWORD=a'",
  'IDENTIFIED BY ',
  '--pass ',
  ' ',
])('a megabyte of %j is redacted to its end', (unit) => {
  const text = `${unit.repeat(1e6 / unit.length)}\n\n ghp_${body}`;
  expect(redactor.redactText(text)).not.toContain(body);
  expect(redactChunks(text.match(/.{1,400}/gs))).not.toContain(body);
  expect(redactChunks([text])).not.toContain(body);
});

test('each of many values is redacted, also where they overlap or share a prefix', () => {
  const value = fc.stringMatching(/^[xy]{8,12}$/);
  fc.assert(
    fc.property(
      fc.array(value, { maxLength: 40 }),
      fc.stringMatching(/^[xy]{0,60}$/, { size: 'max' }),
      (values, text) => {
        const valueRedactor = createRedactor(values);
        const isCovered = (index) =>
          values.some((value) =>
            [...value].some((_, offset) => offset <= index && text.startsWith(value, index - offset)),
          );
        const output = valueRedactor.redactText(text);
        expect(output.replaceAll('[REDACTED]', '')).toBe([...text].filter((_, index) => !isCovered(index)).join(''));
        const stream = valueRedactor.createStream();
        expect([...text].map((character) => stream.push(character)).join('') + stream.end()).toBe(output);
      },
    ),
  );
});
