// Tests the line endings and encodings with which editors save files.
import { expect, test } from 'vitest';
import { readSecrets } from '../../host/secrets.ts';
import { parseConfig } from '../../protocol/config/config.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

test.for(['\r\n', '\r', ' \n'])(
  'a key in a secret file with a BOM and the line ending %j is normalized',
  (lineEnding) => {
    const secrets = createTempDirectory();
    const key = ['-----BEGIN OPENSSH PRIVATE KEY-----', 'abcd', '-----END OPENSSH PRIVATE KEY-----'];
    writeFiles(secrets, { KEY: `\uFEFF${key.join(lineEnding)}${lineEnding}` });
    expect(readSecrets({ secrets })).toEqual({ KEY: key.join('\n') });
  },
);

test.for([
  ['latin1', 3],
  ['utf16le', 1],
])('a config in %s is refused, and not decoded to wrong characters', ([encoding, line]) => {
  const bytes = Buffer.from('people:\r\n  - name: rene\r\n    wiki: René\r\n', encoding);
  expect(() => parseConfig(bytes.toString())).toThrow(`magenta.yaml:${line}: this is not UTF-8 text`);
});
