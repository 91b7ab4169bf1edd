import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdown } from '../../../protocol/text/markup.ts';
import { splitIntoChunks } from '../../../web/markdown/chunks.ts';

test('text renders the same in chunks as in one piece', async () => {
  const blocks = [
    'word '.repeat(200).trim(),
    '# Head',
    '```js\na\n\nb\n```',
    '````\n```\n\nx\n````',
    '> quote',
    '1. first',
    '* item',
    '[a]',
    '[a]: https://a.example',
    '- a\n\n  b\n\nend',
  ];
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...blocks), { maxLength: 30, size: 'max' }), (selectedBlocks) => {
      const text = selectedBlocks.join('\n\n');
      expect(
        splitIntoChunks(text)
          .map((chunk) => markdown.render(chunk))
          .join(''),
      ).toBe(markdown.render(text));
    }),
  );
  expect(splitIntoChunks(`${blocks[0]}\n\n`.repeat(20)).length).toBe(10);
});
