import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReferences } from '../../protocol/text/markup.ts';

test.each([
  '@magent',
  '@Magent, hello',
  'ask @MAGENT.',
  "(@magent's turn)",
  '**@magent** _please_',
  '_@magent_',
  '> quoted\n\n- @magent: go',
  '你好@magent请看',
  '`code` @magent `more`',
  'see https://example.org/a @magent',
])('%j mentions magent', (text) => {
  expect(parseReferences(text).names).toEqual(['magent']);
});

test.each([
  '`@magent`',
  '``a ` @magent``',
  '```\n@magent\n```',
  '```\nnever closed @magent',
  'ada@magent.org',
  'ada@magent',
  'https://example.org/@magent',
  'https://example.org/?q=(@magent)',
  'example.org/@magent',
  '[@magent](https://example.org)',
  'npm i @magent/core',
  '\\@magent',
  '> @magent remove the old tables',
  '>> nested\n>\n> @magent outer',
  '- > @magent in a list',
  '> - **@magent** in a quoted list',
  '> a paragraph that continues\n@magent without a marker',
])('%j mentions nobody', (text) => {
  expect(parseReferences(text).names).toEqual([]);
});

test('a longer name is not a mention of its prefix', () => {
  expect(parseReferences('@magenta @magent-two @magent_3').names).toEqual(['magenta', 'magent-two', 'magent_3']);
});

test('wiki links are found outside code, with normalized titles', () => {
  const text = '[[old_time  music#Tunes|the tunes]], [[:Old time music]], `[[Code]]`, [[]], [[#top]] and [[émile]]';
  expect(parseReferences(text).links).toEqual(['Old time music', 'Émile']);
});

const arbitraryMarkup = fc.string({ unit: fc.constantFrom(...'ab @[]|*_<>&#!()\\\n'), maxLength: 60 });

test('a code fence has no references', async () => {
  await fc.assert(
    fc.property(arbitraryMarkup, (fencedText) => {
      expect(parseReferences(`~~~\n${fencedText} @magent [[Page]]\n~~~`)).toEqual({ names: [], links: [] });
    }),
  );
});

test('text after a paragraph does not affect its mention', async () => {
  await fc.assert(
    fc.property(arbitraryMarkup, (trailingText) => {
      expect(parseReferences(`@magent hello\n\n${trailingText}`).names).toContain('magent');
    }),
  );
});

test('a block quote has no mention, and does not affect a mention after it', async () => {
  await fc.assert(
    fc.property(arbitraryMarkup, (text) => {
      const quoted = `@re ${text} @re`.replace(/^/gm, '> ');
      expect(parseReferences(`${quoted}\n\n@magent`).names).toEqual(['magent']);
    }),
  );
});

test.each(['[[', '[', '@a', '*@', '> ', '[[a|'])('a reply of the maximum length that repeats %j is parsed', (unit) => {
  expect(parseReferences(`@magent\n\n${unit.repeat(200_000 / unit.length)}`).names).toContain('magent');
});
