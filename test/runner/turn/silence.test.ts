import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSilenceFilter, parseSilence } from '../../../runner/turn/silence.ts';

const filterInChunks = (text, size = 1) =>
  text
    .match(new RegExp(`.{1,${size}}`, 'gs'))
    .map(createSilenceFilter())
    .join('');

test.each([
  ['<silent>not mine</silent>', '', 'not mine'],
  ['Ada has it. <silent>not mine</silent>\n', 'Ada has it. ', 'not mine'],
  ['Hm.\n<SILENT> never closed', 'Hm.\n', 'never closed'],
  ['**<silent/>**', '**', ''],
  ['A stray ` and <silent>why</silent>', 'A stray ` and ', 'why'],
  ['<silent>asked about `<silent>`</silent>', '', 'asked about `<silent>`'],
  ['<silent>once</silent>\n<silent>twice</silent>', '', 'twice'],
  ['```\n<silent>true</silent>\n```\n<silent>why</silent>', '```\n<silent>true</silent>\n```\n', 'why'],
])('%j is a silence after %j', (text, prose, reason) => {
  expect(parseSilence(text)).toEqual({ prose, reason });
  expect(filterInChunks(text)).toBe(prose);
});

const replies = [
  'Add this:\n\n```xml\n<silent>true</silent>\n```',
  'Add this:\r\n~~~\r\n<silent>true</silent>\r\n~~~\r\nThen build.',
  'Add this:\n\n    <silent>true</silent>',
  '- Add this:\n  ```\n  <silent>true</silent>',
  'Write `<silent>why</silent>`',
  '<silent>no</silent> Actually, yes.',
  'a < b and <silently>',
];

test.each([...replies, 'The <silent> element is ignored.'])('%j is returned unchanged', (text) => {
  expect(parseSilence(text)).toEqual({ prose: text });
});

test.each(replies)('a stream of %j is flushed at the end of its line', (text) => {
  expect(filterInChunks(`${text}\nMore`)).toBe(`${text}\nMore`);
});

test('a stream never shows more than the prose, for any chunk size', async () => {
  const unit = fc.constantFrom(
    ...'a <`\n',
    '<silen',
    'x>',
    '<silent>',
    '</silent>',
    '<silent/>',
    '\n```\n',
    '\n\n    ',
  );
  const ending = fc.constantFrom('', '<silent>why</silent>', '\n<silent>why');
  await fc.assert(
    fc.property(fc.string({ unit, minLength: 1 }), ending, fc.integer({ min: 1, max: 30 }), (start, end, size) => {
      const emittedText = filterInChunks(start + end, size);
      expect(parseSilence(start + end).prose.slice(0, emittedText.length)).toBe(emittedText);
    }),
    { numRuns: 2000 },
  );
});
