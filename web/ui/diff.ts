// Converts an agent's tool call or git's diff output to displayable lines.
import { diffLines } from 'diff';
import type { EventOf } from '../../protocol/events.ts';

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  /** The line's number in the new file, if known. */
  lineNumber?: number;
}

export interface FileDiff {
  path: string;
  lines: DiffLine[];
}

const toDiffLines = (kind: DiffLine['kind'], text: string): DiffLine[] =>
  text
    ? text
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map((line) => ({ kind, text: line }))
    : [];

/** A minimal diff takes quadratic time. Above this edit distance, all old lines are removed and all new lines added. */
const maxEditLength = 300;

/** Diffs one replacement. Accepts the field names of Claude Code, opencode and Pi. */
function diffReplacement(edit: Record<string, unknown> | null): DiffLine[] | undefined {
  const oldText = edit?.old_string ?? edit?.oldString ?? edit?.oldText;
  const newText = edit?.new_string ?? edit?.newString ?? edit?.newText;
  if (typeof oldText !== 'string' || typeof newText !== 'string') return undefined;
  const lines = diffLines(oldText, newText, { maxEditLength, ignoreNewlineAtEof: true })?.flatMap(
    ({ added, removed, value }) => toDiffLines(added ? 'added' : removed ? 'removed' : 'same', value),
  );
  return lines ?? [...toDiffLines('removed', oldText), ...toDiffLines('added', newText)];
}

const separatorLine: DiffLine = { kind: 'note', text: '⋯' };

/** Returns the diff that an edit or write tool call requests. Pi's edit tool passes several replacements in `edits`. */
export function parseEditCall({ tool, input = {} }: EventOf<'tool_call'>): FileDiff | undefined {
  const { content, edits } = input;
  const path = input.file_path ?? input.filePath ?? input.path;
  if (typeof path !== 'string') return undefined;
  if (/^write$/i.test(tool) && typeof content === 'string') return { path, lines: toDiffLines('added', content) };
  if (!/^edit$/i.test(tool)) return undefined;
  const replacements = (Array.isArray(edits) ? edits : [input]).map(diffReplacement);
  if (!replacements.every((replacement) => replacement !== undefined)) return undefined;
  return { path, lines: replacements.flatMap((replacement) => [separatorLine, ...replacement]).slice(1) };
}

/** Parses `diff` by each line's first character, because truncation or redaction invalidates the hunks' line counts. */
export function parseGitDiff(diff: string): FileDiff[] {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((section) => {
      const [header = '', ...bodyLines] = section.replace(/\n$/, '').split('\n');
      const lines: DiffLine[] = [];
      let number: number | undefined;
      for (const line of bodyLines) {
        const hunk = /^@@ -\S+ \+(\d+)/.exec(line);
        if (hunk) number = Number(hunk[1]);
        if (number === undefined) {
          if (!/^(index|---|\+\+\+|new file|similarity) /.test(line)) lines.push({ kind: 'note', text: line });
        } else if (hunk || line.startsWith('\\')) lines.push({ kind: 'note', text: line });
        else if (line.startsWith('-')) lines.push({ kind: 'removed', text: line.slice(1) });
        else lines.push({ kind: line.startsWith('+') ? 'added' : 'same', text: line.slice(1), lineNumber: number++ });
      }
      const renamedPath = /^rename to (.*)$/m.exec(section)?.[1];
      // Without a rename, `header` has the same path twice, so the new path is its second half.
      return { path: renamedPath ?? header.slice((header.length + 1) / 2).replace(/^("?)b\//, '$1'), lines };
    });
}
