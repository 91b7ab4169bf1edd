// `magenta attach`: streams a Claude Code session into a Mood. It is stateless: each run reads the transcript from
// offset 0, and the server deduplicates the entries.

import { once } from 'node:events';
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { watch } from 'chokidar';
import { type ImportEntry, SessionId } from '../../protocol/api/archive.ts';
import { getBackoffMs } from '../../protocol/backoff.ts';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import { type ConnectionOptions, resolveConnection, withClient } from '../connection.ts';
import { waitForStopSignal } from '../exit.ts';
import { printLine, stripControlCharacters } from '../terminal.ts';
import { askConfirmation } from '../terminal-input.ts';
import { EntryBatcher, postBatch } from './entry-batcher.ts';
import { ImportStats } from './import-stats.ts';
import { resolveTranscriptFile } from './sessions.ts';
import { getSessionDirectory, TranscriptReader } from './transcript-reader.ts';

type AttachOptions = ConnectionOptions & { agent?: string; yes?: boolean };

/** The error codes of a server that is down or has just restarted. */
const transientErrorCodes = new Set<unknown>(['unreachable', 'storage_failed', 'sign_in_required', 'unknown_key']);

async function readFirstPrompt(file: string): Promise<string> {
  for await (const entry of new TranscriptReader(file, new ImportStats(), Infinity).read())
    if (entry.kind === 'message') return truncateText(entry.text.replace(/\s+/g, ' '), 80);
  return '';
}

async function requireConfirmation(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new MagentaError(
      'needs_confirmation',
      'Nothing was sent. Standard input is not a terminal, so confirm with --yes.',
    );
  if (!(await askConfirmation('Attach it?'))) throw new MagentaError('needs_confirmation', 'Nothing was sent.');
}

/** Calls `onChange` immediately, after each change to the session's files, and once more when `shutdown` aborts. */
async function watchTranscript(file: string, shutdown: AbortSignal, onChange: () => Promise<void>): Promise<void> {
  const projectDirectory = dirname(file);
  const isIgnored = (path: string) => path !== projectDirectory && !path.startsWith(getSessionDirectory(file));
  const watcher = watch(projectDirectory, { ignored: isIgnored, ignoreInitial: true });
  let nextChange = Promise.withResolvers<void>();
  const notifyChange = () => nextChange.resolve();
  shutdown.addEventListener('abort', notifyChange);
  try {
    // chokidar throttles writes: it reports the second of two rapid writes only as a `raw` event.
    await once(watcher.on('all', notifyChange).on('raw', notifyChange), 'ready');
    watcher.on('error', (error) => nextChange.reject(error));
    for (let isFinalRead = false; !isFinalRead;) {
      nextChange = Promise.withResolvers();
      nextChange.promise.catch(() => {});
      isFinalRead = shutdown.aborted;
      await onChange();
      if (!isFinalRead) await nextChange.promise;
    }
  } finally {
    await watcher.close();
  }
}

export async function attachSession(slug: string, session: string | undefined, options: AttachOptions): Promise<void> {
  const file = await resolveTranscriptFile(session);
  const sessionId = SessionId.safeParse(basename(file, '.jsonl')).data;
  if (!sessionId)
    throw new MagentaError(
      'bad_request',
      `${file} is not named <session id>.jsonl. Use \`magenta import\` for a copy of a transcript.`,
    );
  // Pins the server URL, so that entries go only to the confirmed server, even if another one starts in this home.
  const target = { ...options, server: resolveConnection(options).server };
  const sendEntries = (entries: ImportEntry[]) =>
    withClient(target, (client) =>
      postBatch(client, slug, 'transcript', { entries, terminal: sessionId, agent: options.agent }),
    );
  await sendEntries([]);

  console.error(
    stripControlCharacters(`Session ${sessionId}, which began "${await readFirstPrompt(file)}", becomes public in ${slug} at ${target.server}:
all of it so far and all that follows, with your prompts, the answers, the thinking, and each tool's input and output.`),
  );
  if (!options.yes) await requireConfirmation();

  const shutdown = new AbortController();
  void waitForStopSignal().then(() => shutdown.abort());
  async function sendWithRetry(entries: ImportEntry[]) {
    for (let tries = 0; ; tries++) {
      try {
        return await sendEntries(entries);
      } catch (error) {
        if (shutdown.signal.aborted || !transientErrorCodes.has(getErrorCode(error))) throw error;
        if (tries === 0)
          console.error(stripControlCharacters(`${getErrorMessage(error)} Nothing is lost: trying again.`));
        await setTimeout(getBackoffMs(tries, 100, 5000));
      }
    }
  }

  const stats = new ImportStats();
  const transcript = new TranscriptReader(file, stats, statSync(file).size);
  const batcher = new EntryBatcher(sendWithRetry, stats);
  printLine(`Attached to ${stripControlCharacters(slug)}. Ctrl+C detaches.`);
  await watchTranscript(file, shutdown.signal, async () => {
    // The harness has truncated and rewritten the file.
    if (statSync(file).size < transcript.main.offset)
      Object.assign(transcript.main, { offset: 0, line: 0, heap: undefined });
    for await (const entry of transcript.read()) await batcher.add(entry);
    await batcher.flush();
  });
  printLine(`Detached. ${stats}`);
}
