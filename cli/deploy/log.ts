// A deploy's log is redacted before it is written to disk, and truncated before it is sent to the wiki.
import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { limits } from '../../protocol/limits.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import { stripControlCharacters } from '../terminal.ts';
import type { OutputSink } from './run-command.ts';

const maxBufferedLength = 65_536;

/**
 * Converts one output stream to redacted text for `onText`. Escape sequences are stripped first, since one can split a
 * secret. It buffers by line, so that stdout and stderr do not interleave within a line.
 */
export function createRedactingSink(redactor: Redactor, onText: (text: string) => void): OutputSink {
  const decoder = new StringDecoder();
  const stream = redactor.createStream();
  const sanitizeText = (text: string) => stream.push(stripControlCharacters(text.replace(/\r\n?/g, '\n')));
  let buffered = '';
  return {
    write(chunk) {
      buffered += decoder.write(chunk);
      const end = buffered.length > maxBufferedLength ? buffered.length : buffered.lastIndexOf('\n') + 1;
      onText(sanitizeText(buffered.slice(0, end)));
      buffered = buffered.slice(end);
    },
    end: () => onText(sanitizeText(buffered + decoder.end()) + stream.end()),
  };
}

/**
 * Returns the log, or its head and tail if it exceeds `deployLogBytes`. It truncates at whitespace, because the server
 * cannot redact a partial secret.
 */
export async function readLog(file: string): Promise<{ log: string; isComplete: boolean }> {
  if (!existsSync(file)) return { log: '', isComplete: true };
  const { size } = statSync(file);
  const handle = await open(file);
  async function readRange(position: number, length: number): Promise<string> {
    const { buffer } = await handle.read(Buffer.alloc(length), { position });
    return buffer.toString();
  }
  try {
    if (size <= limits.deployLogBytes) return { log: await readRange(0, size), isComplete: true };
    const headBytes = limits.deployLogBytes / 3;
    const head = (await readRange(0, headBytes)).replace(/(?<!\S)\S*$/, '');
    const tail = (await readRange(size - 2 * headBytes, 2 * headBytes)).replace(/^\S*/, '');
    const omittedBytes = size - Buffer.byteLength(head + tail);
    return { log: `${head}\n\n… ${omittedBytes} bytes are left out …\n\n${tail}`, isComplete: false };
  } finally {
    await handle.close();
  }
}
