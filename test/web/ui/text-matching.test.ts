import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildSnippet } from '../../../web/ui/text-matching.ts';

test('a snippet is a substring of its text for any query', async () => {
  const anyText = fc.string({ unit: 'grapheme', maxLength: 60 });
  await fc.assert(
    fc.property(anyText, anyText, (text, query) => {
      const singleLine = text.normalize('NFC').replace(/\s+/g, ' ').trim();
      expect(singleLine).toContain(buildSnippet(text, query).join('').replace(/^…|…$/g, ''));
    }),
  );
});

test('a snippet marks whole words', () => {
  expect(buildSnippet('A cat concatenates', 'CAT (')).toEqual(['A ', 'cat', ' concatenates']);
  expect(buildSnippet('明日は東京へ', '東京')).toEqual(['明日は', '東京', 'へ']);
  expect(buildSnippet(`${'far '.repeat(200)}needle`, 'needle')).toEqual([expect.stringMatching(/^…far/), 'needle', '']);
});
