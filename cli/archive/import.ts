import { statSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import type { ImportEntry } from '../../protocol/api/archive.ts';
import type { Client } from '../../protocol/client/client.ts';
import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { printJson, printLine } from '../terminal.ts';
import { EntryBatcher, postBatch } from './entry-batcher.ts';
import { type MoodLine, normalizeMoodName, readHistory } from './history.ts';
import { ImportStats } from './import-stats.ts';
import { type Cursor, createCursor, readJsonLines } from './json-lines.ts';
import { TranscriptReader } from './transcript-reader.ts';

type ImportOptions = ConnectionOptions & { mood?: string; agent?: string; untrusted?: boolean; json?: boolean };

/** Returns the format of the first line that matches either one. */
async function detectFormat(file: string): Promise<'transcript' | 'history'> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new MagentaError(
      'not_found',
      `${file} is not a file. Name a transcript or an export, such as session.jsonl.`,
    );
  let firstError: string | undefined;
  const cursor = createCursor(file);
  for await (const line of readJsonLines(cursor)) {
    if (typeof line === 'string') firstError ??= ` Line ${cursor.line}: ${line}.`;
    else if ('author' in line || line.kind === 'mood') return 'history';
    else if ('type' in line && ('sessionId' in line || 'uuid' in line)) return 'transcript';
  }
  throw new MagentaError(
    'bad_request',
    `${file} is neither a Claude Code transcript nor an export.${firstError ?? ''} Each line must be one JSON object in UTF-8, and in an export have author, at and text.`,
  );
}

/** Prints the progress of `cursor` on stderr while `task` runs: in place on a TTY, and otherwise one line every 2 s. */
async function withProgress(cursor: Cursor, stats: ImportStats, task: () => Promise<void>): Promise<void> {
  const { stderr } = process;
  const { size } = statSync(cursor.file);
  const printProgress = () => {
    const progress = `${Math.min(100, Math.floor((100 * cursor.offset) / size))}%, ${stats.stored} events stored`;
    stderr.write(stderr.isTTY ? `\r\x1b[K${progress}` : `${progress}\n`);
  };
  const timer = setInterval(printProgress, stderr.isTTY ? 200 : 2000);
  await task().finally(() => {
    clearInterval(timer);
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  });
}

async function importTranscript(
  client: Client,
  file: string,
  { mood, agent, untrusted }: ImportOptions,
  stats: ImportStats,
) {
  if (!mood) throw new MagentaError('bad_request', 'A transcript needs a destination. Pass --mood SLUG.');
  const sendEntries = (entries: ImportEntry[]) => postBatch(client, mood, 'transcript', { entries, agent, untrusted });
  await sendEntries([]);
  const transcript = new TranscriptReader(file, stats);
  const batcher = new EntryBatcher(sendEntries, stats);
  await withProgress(transcript.main, stats, async () => {
    for await (const entry of transcript.read()) await batcher.add(entry);
    await batcher.flush();
  });
}

/**
 * Returns the slug of the Mood whose slug is `mood`, else of the one with this `title` and `parent`, else of a new one.
 * Skips `usedSlugs`.
 */
async function findOrCreateMood(
  client: Client,
  { mood, title, parent }: Omit<MoodLine, 'kind'>,
  usedSlugs: string[],
): Promise<string> {
  const moodWithSlug = await client
    .mood(mood)
    .catch((error) => (getErrorCode(error) === 'not_found' ? undefined : Promise.reject(error)));
  if (moodWithSlug && !usedSlugs.includes(moodWithSlug.slug)) return moodWithSlug.slug;
  const hasSameTitleAndParent = (candidate: { slug: string; title: string }) =>
    candidate.title === title &&
    !usedSlugs.includes(candidate.slug) &&
    candidate.slug.split('.').slice(0, -1).join('.') === (parent ?? '');
  const moodWithTitle = (await client.moods()).moods.toSorted((a, b) => a.key - b.key).find(hasSameTitleAndParent);
  return (
    moodWithTitle ?? (await (parent ? client.openThread(parent, { title, fresh: true }) : client.createMood(title)))
  ).slug;
}

async function importHistory(client: Client, file: string, options: ImportOptions, stats: ImportStats) {
  const me = await client.me();
  if (!me.person) throw new MagentaError('sign_in_required', 'Run `magenta login` to sign in.');
  if (!me.person.admin)
    throw new MagentaError(
      'forbidden',
      'An export has messages of other authors, so importing one needs `admin: true` in magenta.yaml.',
    );
  const cursor = createCursor(file);
  const slugs = new Map<string | undefined, string>();
  async function resolveSlug(line: Omit<MoodLine, 'kind'>): Promise<string> {
    const slug =
      slugs.get(normalizeMoodName(line.mood)) ??
      (await findOrCreateMood(client, { ...line, parent: slugs.get(normalizeMoodName(line.parent)) }, [
        ...slugs.values(),
      ]));
    slugs.set(normalizeMoodName(line.mood), slug);
    return slug;
  }

  let current: { slug: string; batcher: EntryBatcher } | undefined;
  await withProgress(cursor, stats, async () => {
    for await (const item of readHistory(cursor, stats)) {
      if (!('entry' in item)) {
        if (!options.mood) await resolveSlug(item);
        continue;
      }
      const slug = options.mood ?? (item.mood && (await resolveSlug({ mood: item.mood, title: item.mood })));
      if (!slug) {
        stats.reportBroken(cursor, 'it names no mood, and there is no --mood');
        continue;
      }
      if (current?.slug !== slug) {
        await current?.batcher.flush();
        current = {
          slug,
          batcher: new EntryBatcher((entries) => postBatch(client, slug, 'history', { entries }), stats),
        };
      }
      await current.batcher.add(item.entry);
    }
    await current?.batcher.flush();
  });
}

export async function importFile(file: string, options: ImportOptions): Promise<void> {
  // Parsed lines are short-lived. By default, V8 would keep growing the young generation during a long import.
  setFlagsFromString('--semi-space-growth-factor=1');
  const runImport = (await detectFormat(file)) === 'transcript' ? importTranscript : importHistory;
  const stats = new ImportStats();
  await withClient(options, (client) => runImport(client, file, options, stats)).catch((error) => {
    if (stats.stored > 0) console.error(`${stats.stored} events are stored. Run the same command again to resume.`);
    throw error;
  });
  if (options.json) printJson(stats);
  else printLine(`${stats}`);
  if (stats.broken > 0 && stats.stored + stats.known === 0) process.exitCode = 1;
}
