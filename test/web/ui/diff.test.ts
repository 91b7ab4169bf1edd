import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEditCall, parseGitDiff } from '../../../web/ui/diff.ts';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { createTempDirectory } from '../../support/temp-files.ts';

test("an edit's diff lines reconstruct the old and the new text", async () => {
  const text = fc.array(fc.constantFrom('a', 'b', '+c', '-d'), { minLength: 1 }).map((lines) => lines.join('\n'));
  await fc.assert(
    fc.property(text, text, (old_string, new_string) => {
      const { lines } = parseEditCall({ tool: 'Edit', input: { file_path: 'f', old_string, new_string } });
      const joinLinesExcept = (excludedKind) =>
        lines.flatMap(({ kind, text }) => (kind === excludedKind ? [] : text)).join('\n');
      expect([joinLinesExcept('added'), joinLinesExcept('removed')]).toEqual([old_string, new_string]);
    }),
  );
});

test('parseEditCall accepts only well-formed edits of Pi and opencode', () => {
  const formatEditLines = (tool, input) =>
    parseEditCall({ tool, input })?.lines.map(({ kind, text }) => `${kind} ${text}`);
  const edits = [
    { oldText: 'a', newText: 'b' },
    { oldText: 'y', newText: '' },
  ];
  expect(formatEditLines('edit', { path: 'f', edits })).toEqual(['removed a', 'added b', 'note ⋯', 'removed y']);
  expect(formatEditLines('edit', { filePath: 'f', oldString: 'a', newString: 'b' })).toEqual(['removed a', 'added b']);
  for (const name of ['path', 'filePath'])
    expect(formatEditLines('write', { [name]: 'f', content: 'a\n' })).toEqual(['added a']);
  for (const malformedEdits of [[null], [edits[0], 7], '[]'])
    expect(formatEditLines('edit', { path: 'f', edits: malformedEdits })).toBeUndefined();
});

test('parseGitDiff handles unusual paths and lines, and truncation at any offset', async () => {
  const { maintainer } = await createRemote(createTempDirectory(), 'app', {
    'a b/c.sql': 'x\n-- old\n',
    old: 'same\n',
  });
  await runGit(maintainer, 'mv', 'old', 'renamed');
  await commitFiles(maintainer, { 'a b/c.sql': 'x\n++ new\ndiff --git a/x b/x\n', bin: '\0' });
  const diff = await runGit(maintainer, 'diff', 'HEAD~');
  const files = parseGitDiff(diff);
  expect(files.map(({ path }) => path)).toEqual(['a b/c.sql', 'bin', 'renamed']);
  expect(files[0].lines.slice(1)).toEqual([
    { kind: 'same', text: 'x', lineNumber: 1 },
    { kind: 'removed', text: '-- old' },
    { kind: 'added', text: '++ new', lineNumber: 2 },
    { kind: 'added', text: 'diff --git a/x b/x', lineNumber: 3 },
  ]);
  for (let end = 12; end < diff.length; end++) expect(parseGitDiff(diff.slice(0, end)).length).toBeGreaterThan(0);
});
