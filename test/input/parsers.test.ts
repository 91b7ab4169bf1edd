// Each parser receives mutations of valid input. It may reject them, but only with a `MagentaError`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { z } from 'zod';
import { readHistory } from '../../cli/archive/history.ts';
import { ImportStats } from '../../cli/archive/import-stats.ts';
import { createCursor } from '../../cli/archive/json-lines.ts';
import { TranscriptReader } from '../../cli/archive/transcript-reader.ts';
import { readInventory } from '../../cli/provisioning/inventory.ts';
import { parseWatchTarget } from '../../control/features/watch/parse-target.ts';
import { slugifyTitle } from '../../control/moods/slug.ts';
import { parseBackupOutcome } from '../../protocol/api/status.ts';
import { resolveChainConfig } from '../../protocol/config/chain.ts';
import { Config, parseConfig } from '../../protocol/config/config.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { markdown, parseReferences } from '../../protocol/text/markup.ts';
import { normalizeWikiTitle, parseWikiUrl } from '../../protocol/wiki/titles.ts';
import { createRedactor } from '../../redaction/redactor.ts';
import { parseSilence } from '../../runner/turn/silence.ts';
import { listMentionedHandles } from '../../social/bluesky/facets.ts';
import { measurePost } from '../../social/bluesky/length.ts';
import { parseRoute } from '../../web/app/route.ts';
import { parseGitDiff } from '../../web/ui/diff.ts';
import { findPullRequestUrl, requireRemote } from '../../workbench/git/remotes.ts';
import { createTempDirectory } from '../support/temp-files.ts';
import { createInputGenerator, rounds } from './input-generator.ts';

const generator = createInputGenerator();
const readFixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');
const settings = Object.entries(z.toJSONSchema(Config, { io: 'input', unrepresentable: 'any' }).properties);
const edgeCaseYaml = [
  'a: &a [*a]',
  'people: &a [*a]',
  '? [a]\n: b',
  '<<: 1',
  '- a',
  'a: !!binary a',
  '---\n---',
  `a: ${'['.repeat(5000)}`,
];
const articleUrlPattern = 'https://a.example/wiki/$1';
const post = 'Hi @ada, see [[Page#a|it]] and <https://a.example/b> `code`\n\n> - **a** | b\n> ```ts\nx\n```';
const createJsonLinesSampler =
  (...objects) =>
  () =>
    objects.map((line) => generator.wire(generator.chance(0.5) ? generator.spoil(line) : line)).join('\n');
const createSampler =
  (...samples) =>
  () =>
    generator.pick(samples);
const transcriptFields = { uuid: 'u', sessionId: 's', timestamp: '2026-03-01T14:30:00Z' };

function createFileParser(read) {
  let file = '';
  return (text) => {
    file ||= join(createTempDirectory(), 'lines.jsonl');
    writeFileSync(file, text);
    return Array.fromAsync(read(file));
  };
}

/** Each entry is [sample generator, parser]. */
const parsers = {
  'magenta.yaml': [
    () =>
      generator.chance(0.1)
        ? generator.pick(edgeCaseYaml)
        : stringify(
            Object.fromEntries(
              generator.some(2, () => generator.pick(settings)).map(([key, schema]) => [key, generator.near(schema)]),
            ),
          ),
    (text) => resolveChainConfig(parseConfig(text).chain, String),
  ],
  'an inventory': [
    () =>
      generator.pick([
        readFixture('inventory-of-people.yml'),
        readFixture('inventory-of-users.yml'),
        generator.pick(edgeCaseYaml),
      ]),
    (text) => readInventory(text, 'inventory.yml'),
  ],
  'a transcript': [
    createJsonLinesSampler(
      { ...transcriptFields, type: 'user', message: { content: '<system-reminder>a</system-reminder> Hello' } },
      {
        ...transcriptFields,
        type: 'assistant',
        message: { content: [{ type: 'tool_use', id: 'c', name: 'Read', input: { a: 1 } }] },
      },
      {
        ...transcriptFields,
        type: 'user',
        message: { content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text' }] }] },
      },
      {
        ...transcriptFields,
        type: 'attachment',
        attachment: { type: 'queued_command', commandMode: 'prompt', prompt: 'More' },
      },
    ),
    createFileParser((file) => new TranscriptReader(file, new ImportStats()).read()),
  ],
  'an export': [
    createJsonLinesSampler(
      { kind: 'mood', mood: 'a', title: 'A' },
      { kind: 'message', id: 1, mood: 'a', author: 'ada', at: transcriptFields.timestamp, text: 'Hello', replyTo: '0' },
    ),
    createFileParser((file) => readHistory(createCursor(file), new ImportStats())),
  ],
  'a post': [
    createSampler(post),
    (text) => [parseReferences(text, articleUrlPattern), markdown.render(text), normalizeWikiTitle(text)],
  ],
  "an article's address": [
    createSampler('https://a.example/wiki/Caf%C3%A9#b', 'https://a.example/index.php?title=B'),
    (text) => parseWikiUrl(articleUrlPattern, text),
  ],
  'a post for Bluesky': [
    createSampler('Hi @ada.example.org, see https://a.example #tag'),
    (text) => [listMentionedHandles(text), measurePost(text)],
  ],
  'a title': [
    createSampler('Crème brûlée 北京'),
    async (text) => expect(await slugifyTitle(text)).toMatch(/^[a-z0-9][a-z0-9-]*$/),
  ],
  'a secret': [
    createSampler('key=ghp_a1B2a1B2 -----BEGIN PRIVATE KEY-----\nabc https://a:b@c'),
    createRedactor(['a-secret']).redactText,
  ],
  'a silence': [createSampler('Well. <silent>no need</silent>'), parseSilence],
  'a watch': [
    createSampler(
      'a/b#12',
      'https://github.com/a/b/tree/c%20d',
      'https://a.example/b.git#c',
      'TZ=UTC 0 9 * * 1-5 Plan',
      '@daily Look',
    ),
    (text) => parseWatchTarget(text, { github: 'https://github.com', timeZone: 'UTC', now: 1.9e12 }),
  ],
  'a remote': [
    createSampler('git@a.example:b/c.git', 'https://u:p@a.example/b', 'ssh://a.example:22/b', '/a/b', 'file:///a/b'),
    (text) => [requireRemote(text), findPullRequestUrl(text, 'fix', text)],
  ],
  'a diff': [
    createSampler(
      'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n-a\n+b\n\\ No newline\ndiff --git "a/\\303" "b/\\303"\n',
    ),
    parseGitDiff,
  ],
  "the page's address": [
    createSampler('moods/kitchen/?view=memory#m-1', 'search?q=a&mood=b', 'moods/settings/?tab=a', 'login#a'),
    (text) => parseRoute(new URL(`http://localhost/${text}`)),
  ],
  "a backup's outcome": [createSampler('{"at":"2026-03-01T14:30:00Z"}'), parseBackupOutcome],
};

test.for(Object.keys(parsers))('%s is parsed or refused after mutation', { timeout: 90_000 * rounds }, async (name) => {
  using _consoleSpy = vi.spyOn(console, 'error').mockImplementation(() => {});
  const [generateSample, parse] = parsers[name];
  const faults = new Map();
  let parsedCount = 0;
  for (let index = 0; index < 300 * rounds; index++) {
    let text = generateSample();
    for (let remainingMutations = generator.below(4); remainingMutations > 0; remainingMutations--)
      text = generator.damage(text);
    try {
      await parse(text);
      parsedCount++;
    } catch (error) {
      if (!(error instanceof MagentaError))
        faults.set(error.stack.split('\n', 3).join('').slice(0, 300), text.slice(0, 300));
    }
  }
  expect([...faults]).toEqual([]);
  expect(parsedCount).toBeGreaterThan(10);
});
