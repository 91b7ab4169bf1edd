import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePacketLines } from '../../../../control/features/watch/branch.ts';
import { parseWatchTarget } from '../../../../control/features/watch/parse-target.ts';
import { scheduleSource } from '../../../../control/features/watch/schedule.ts';
import { Config } from '../../../../protocol/config/config.ts';
import { resolveWatchConfig } from '../../../../protocol/config/watch.ts';
import { MagentaError } from '../../../../protocol/errors.ts';

const parseTarget = (text) =>
  parseWatchTarget(text, { github: 'https://github.com', timeZone: 'Asia/Tokyo', now: Date.UTC(2030, 0, 1) });

const validInputs = [
  ['acme/app#12', 'issue', 'acme/app#12'],
  [' acme/app.js #12\r\n', 'issue', 'acme/app.js#12'],
  ['https://github.com/acme/app/issues/12#issuecomment-3', 'issue', 'acme/app#12'],
  ['<http://www.GitHub.com/acme/app/pull/12/files?w=1>', 'issue', 'acme/app#12'],
  ['github.com/acme/app/pull/12/', 'issue', 'acme/app#12'],
  ['https://github.com/acme/app/tree/fix/a%23b', 'branch', 'https://github.com/acme/app fix/a#b'],
  ['https://github.com/acme/app/#readme', 'branch', 'https://github.com/acme/app'],
  ['acme/app main', 'branch', 'https://github.com/acme/app main'],
  ['git@github.com:acme/app.git refs/heads/main', 'branch', 'https://github.com/acme/app main'],
  ['https://git.example.org/app.git#next', 'branch', 'https://git.example.org/app.git next'],
  ['https://git.example.org/a/b/-/tree/next?ref_type=heads', 'branch', 'https://git.example.org/a/b.git next'],
  ['example.org/health?deep=1#top', 'health', 'https://example.org/health?deep=1'],
  ['0  9 * * MON-FRI\tStand-up', 'schedule', '0 9 * * mon-fri Asia/Tokyo Stand-up'],
  ['0 9 * * 1 europe/berlin CI/CD review', 'schedule', '0 9 * * 1 Europe/Berlin CI/CD review'],
  ['CRON_TZ=America/Denver */15 * * * * # Stretch', 'schedule', '*/15 * * * * America/Denver Stretch'],
  ['@daily', 'schedule', '@daily Asia/Tokyo'],
];

test.each(validInputs)('%j is parsed, and parsing its target is idempotent', (text, source, target) => {
  expect(parseTarget(text)).toEqual({ source, target });
  expect(parseTarget(target)).toEqual({ source, target });
});

test.each([
  ['the build', 'cannot be watched'],
  ['ftp://example.org/file', 'cannot be watched'],
  ['https://ada:pw@example.org/', 'password'],
  ['https://github.com/acme/app/actions', 'On GitHub'],
  ['acme/app ../other', "not a branch's name"],
  ['*/5 * * * *', 'at least 15 minutes'],
  ['0,55 0,23 * * *', 'at least 15 minutes'],
  ['0 0 9 * * 1-5', 'six fields'],
  ['0 25 * * *', 'not a cron line'],
  ['0 9 * *', 'not a cron line'],
  ['0 0 31 2 *', 'never comes'],
  ['0 9 * * * Europe/Berln', 'not a time zone'],
])('%j is rejected', (text, message) => expect(() => parseTarget(text)).toThrow(message));

test('corrupted input is parsed or rejected with a MagentaError', async () => {
  const corruptedInput = fc
    .tuple(fc.constantFrom(...validInputs.map(([text]) => text)), fc.nat(50), fc.string({ maxLength: 4 }))
    .map(([text, index, noise]) => text.slice(0, index) + noise + text.slice(index + 1));
  const property = fc.property(corruptedInput, (text) => {
    try {
      return !/[\r\n]/.test(parseTarget(text).target);
    } catch (error) {
      return error instanceof MagentaError;
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('packet lines are parsed if complete, and rejected if truncated', async () => {
  const lines = fc.array(fc.stringMatching(/^[a-zé/]{1,20}$/), { maxLength: 5 });
  const property = fc.property(lines, fc.nat(), (expectedLines, cutIndex) => {
    const text = `${expectedLines.map((line) => `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, '0')}${line}\n`).join('')}0000`;
    expect(parsePacketLines(text)).toEqual(expectedLines);
    expect(() => parsePacketLines(text.slice(0, cutIndex % text.length))).toThrow('incomplete');
  });
  await fc.assert(property, { seed: 7 });
});

test.each([
  ['skip', '2030-03-30T12:00Z', ['2030-03-31T01:00', '2030-04-01T00:30']],
  ['repeat', '2030-10-26T12:00Z', ['2030-10-27T00:30', '2030-10-28T01:30']],
])('a daily time fires once when the clocks %s it for DST', async (_, start, expected) => {
  let time = Date.parse(start);
  for (const due of expected) {
    time = (await scheduleSource.read({ target: '30 2 * * * Europe/Berlin' }, { now: () => time + 5 })).due;
    expect(new Date(time).toISOString().slice(0, 16)).toBe(due);
  }
});

test('privateHosts entries are normalized, and a CIDR range is rejected', () => {
  const privateHosts = ['CI.internal', 'https://box.internal:443/health', 'box.internal:80'];
  const { watch } = Config.parse({ watch: { privateHosts } });
  expect(watch.privateHosts).toEqual(['ci.internal', 'box.internal:443', 'box.internal:80']);
  expect(() => Config.parse({ watch: { privateHosts: ['10.0.0.0/8'] } })).toThrow('one name or address');
});

test('the GitHub token is resolved from the environment', () => {
  const { watch } = Config.parse({ watch: { github: { token: 'named' } } });
  expect(resolveWatchConfig(watch, () => 'filled\n')).toMatchObject({
    watch: { github: { token: 'filled' } },
    secrets: ['filled'],
  });
  expect(resolveWatchConfig(watch, () => '').secrets).toEqual([]);
});
