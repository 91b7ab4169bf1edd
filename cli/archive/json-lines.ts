// Reads JSON Lines, including from a file that is still being appended to.
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { importLimits } from '../../protocol/api/import-limits.ts';

/** A read position. `offset` is always at the end of a line. */
export interface Cursor {
  file: string;
  offset: number;
  line: number;
}

export const createCursor = (file: string): Cursor => ({ file, offset: 0, line: 0 });

/** The parsed object, or an error message if the line is invalid. */
export type ParsedLine = Record<string, unknown> | string;

/**
 * Parses ISO 8601 and its common variants to Unix milliseconds. A time without a zone is ambiguous, and is rejected.
 */
export const Timestamp = z
  .string()
  .transform((time) =>
    time
      .trim()
      .replace(' ', 'T')
      .replace(/([+-]\d\d)(\d\d)$/, '$1:$2'),
  )
  .pipe(z.iso.datetime({ offset: true, error: 'expected a time with its zone, such as 2026-03-01T14:30:00Z' }))
  .transform(Date.parse);

function parseLine(chunks: Buffer[], byteCount: number): ParsedLine | undefined {
  if (byteCount > importLimits.lineBytes) return `it is longer than ${importLimits.lineBytes / 2 ** 20} MB`;
  const buffer = Buffer.concat(chunks);
  if (!isUtf8(buffer) || buffer.includes(0)) return 'it is not UTF-8 text';
  // `trim` also removes a carriage return and a byte order mark.
  const text = buffer.toString().trim();
  if (!text) return undefined;
  try {
    const value = JSON.parse(text);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : 'it is not a JSON object';
  } catch {
    // The parser's own message quotes the line, which may hold a secret.
    return 'it is not JSON';
  }
}

/**
 * Yields the lines after `cursor`, and advances it past each. With `isGrowing`, an unterminated last line is left
 * unread.
 */
export async function* readJsonLines(cursor: Cursor, isGrowing = false): AsyncGenerator<ParsedLine> {
  let chunks: Buffer[] = [];
  let byteCount = 0;
  function appendChunk(slice: Buffer): void {
    byteCount += slice.length;
    if (byteCount <= importLimits.lineBytes) chunks.push(slice);
  }
  function consumeLine(): ParsedLine | undefined {
    const line = parseLine(chunks, byteCount);
    cursor.offset += byteCount;
    cursor.line++;
    [chunks, byteCount] = [[], 0];
    return line;
  }

  for await (const chunk of createReadStream(cursor.file, { start: cursor.offset }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(10) + 1; end > 0; end = chunk.indexOf(10, start) + 1) {
      appendChunk(chunk.subarray(start, end));
      start = end;
      const line = consumeLine();
      if (line) yield line;
    }
    appendChunk(chunk.subarray(start));
  }
  const lastLine = isGrowing || byteCount === 0 ? undefined : consumeLine();
  if (lastLine) yield lastLine;
}
