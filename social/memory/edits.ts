// The four edit operations on a core block. Line numbers start at 1, and ranges are inclusive.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import { memoryLimits } from '../../protocol/social/memory-api.ts';
import { normalizeText, splitLines } from './text.ts';

const lineNumber = z.number().int().nullish();

export const Edit = z.object({
  operation: z.enum(['replace_lines', 'delete_lines', 'insert_after', 'replace_all']),
  start_line: lineNumber.describe('For replace_lines and delete_lines. The first line is 1.'),
  end_line: lineNumber.describe('The last line that goes.'),
  after_line: lineNumber.describe('For insert_after. 0 inserts at the top.'),
  new_content: z
    .string()
    .max(2 * memoryLimits.blockCharacters)
    .nullish()
    .describe('For all but delete_lines.'),
});
export type Edit = z.infer<typeof Edit>;

export function applyEdit(content: string, edit: Edit): string {
  const lines = splitLines(content);

  function requireField<Name extends keyof Edit>(name: Name): NonNullable<Edit[Name]> {
    const value = edit[name];
    if (value === undefined || value === null)
      throw new MagentaError('bad_request', `${edit.operation} needs ${name}.`);
    return value;
  }

  function requireLineNumber(name: 'start_line' | 'end_line' | 'after_line', min: number): number {
    const value = requireField(name);
    if (value >= min && value <= lines.length) return value;
    const hint = lines.length === 0 ? 'The block is empty: use replace_all' : `Give ${min} to ${lines.length}`;
    throw new MagentaError('bad_request', `${name} cannot be ${value}. ${hint}.`);
  }

  function replaceRange(replacement: string[]): string {
    const start = requireLineNumber('start_line', 1);
    return lines.toSpliced(start - 1, requireLineNumber('end_line', start) - start + 1, ...replacement).join('\n');
  }

  const getNewLines = () => normalizeText(requireField('new_content')).split('\n');

  switch (edit.operation) {
    case 'replace_lines':
      return replaceRange(getNewLines());
    case 'delete_lines':
      return replaceRange([]);
    case 'insert_after':
      return lines.toSpliced(requireLineNumber('after_line', 0), 0, ...getNewLines()).join('\n');
    case 'replace_all':
      return getNewLines().join('\n');
  }
}
