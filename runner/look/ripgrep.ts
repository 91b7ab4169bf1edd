// ripgrep lists files, and searches text on its standard input. It never reads a searched file itself.

import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { runProcess } from '../../system/run-process.ts';
import { isSandboxFailure } from '../../system/sandbox/failures.ts';
import type { Confinement } from '../../system/sandbox/sandbox.ts';

/** `text` ends with a newline. */
export interface TextFile {
  path: string;
  text: string;
}

/** Large enough to amortize ripgrep's start, and small enough to hold in memory. */
const batchCharacters = 4_000_000;

async function runRipgrep(cwd: string, flags: string[], input = '', confinement?: Confinement): Promise<string> {
  const { stdout, stderr, failed, exitCode, isMaxBuffer } = await runProcess(
    rgPath,
    ['--no-config', '--no-messages', ...flags],
    {
      ...confinement,
      cwd,
      input,
      reject: false,
      timeout: 30_000,
    },
  );
  // Exit code 1 means no match, and 2 with empty `stderr` means an unreadable directory.
  if (failed && (isMaxBuffer || exitCode === undefined || (exitCode === 2 && stderr) || isSandboxFailure(stderr)))
    throw new Error(stderr || 'The search is too large. Narrow it.');
  return stdout;
}

/** The files at or under `startPath`, sorted. Follows no symlink. The result can still contain private files. */
export async function listFiles(startPath: string, glob?: string, confinement?: Confinement): Promise<string[]> {
  // A glob is relative to ripgrep's working directory.
  const cwd = (await stat(startPath)).isDirectory() ? startPath : dirname(startPath);
  const ignoreFlags = ['--hidden', '--no-require-git', '--no-ignore-global', '--no-ignore-parent'];
  const globs = [...(glob ? [`--glob=${glob.replace(/^\.\//, '')}`] : []), '--glob=!.git'];
  const output = await runRipgrep(
    cwd,
    ['--files', '--null', ...ignoreFlags, ...globs, '--', startPath],
    '',
    confinement,
  );
  return output.split('\0').filter(Boolean).sort();
}

/** Each of `files` that has a match, with the numbers of its matching lines. */
export async function* findMatchingLines(files: AsyncIterable<TextFile>, pattern: string, ignoreCase: boolean) {
  const flags = [`--regexp=${pattern}`, ignoreCase ? '--ignore-case' : '--case-sensitive', '--text', '--encoding=none'];

  /** Searches the concatenation of `batch`, and maps each line number back to its file. */
  async function* searchBatch(batch: TextFile[]) {
    const input = batch.map(({ text }) => text).join('');
    const output = await runRipgrep('/', [...flags, '--line-number', '--max-columns=1', '-'], input);
    const lineNumbers = (output.match(/^\d+(?=:)/gm) ?? []).map(Number).reverse();
    let lineCount = 0;
    for (const file of batch) {
      if (lineNumbers.length === 0) return;
      const lineOffset = lineCount;
      for (let index = file.text.indexOf('\n'); index !== -1; index = file.text.indexOf('\n', index + 1)) lineCount++;
      const matches = lineNumbers.splice(lineNumbers.findLastIndex((line) => line > lineCount) + 1).reverse();
      if (matches.length > 0) yield { file, matches: matches.map((line) => line - lineOffset) };
    }
  }

  let batch: TextFile[] = [];
  let characterCount = 0;
  for await (const file of files) {
    batch.push(file);
    characterCount += file.text.length;
    if (characterCount < batchCharacters) continue;
    yield* searchBatch(batch);
    batch = [];
    characterCount = 0;
  }
  yield* searchBatch(batch);
}
