// Stores imported messages. The CLI parses the file; authorship and trust are decided here.
import { hash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { ImportEntry, ImportResult, TranscriptBatch } from '../../../protocol/api/archive.ts';
import { getMaxTextLength, summarizeToolInput } from '../../../protocol/api/import-limits.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { systemAuthor } from '../../../protocol/events.ts';
import { truncateText } from '../../../protocol/limits.ts';
import type { Caller } from '../../access/callers.ts';
import { getPersonName, hasPermission } from '../../access/permissions.ts';
import { parseMessage } from '../../chat/messages.ts';
import type { Context } from '../../context.ts';
import type { LiveSubscribers } from '../../http/live-subscribers.ts';
import { getMoodByKey, getMoodBySlug, type MoodRow, requireOpenMood } from '../../moods/moods.ts';
import { slugifyTitle } from '../../moods/slug.ts';
import type { Sql } from '../../record/database.ts';
import { deriveEventId } from '../../record/ids.ts';
import type { NewEvent } from '../../record/record.ts';

export interface ImportContext extends Context {
  subscribers: LiveSubscribers;
}

const throttle = { minSubscriberCount: 10, batchSize: 100 };

interface ImportSource {
  resolveAuthor(entry: ImportEntry): { author: string; by: 'person' | 'agent' };
  trusted: boolean;
  terminal?: string;
  /** Whether entry ids may be event ids of the target Mood, as in an export of that Mood. */
  isExport?: boolean;
}

const deriveImportId = (mood: number, id: string): string => deriveEventId(`import ${mood} ${id}`);

/**
 * Lists the key of `mood`, then those of the Moods that it was opened from. A forked transcript repeats their entries.
 */
const listOriginKeys = (sql: Sql, mood: MoodRow): number[] => [
  mood.key,
  ...(mood.parent === null ? [] : listOriginKeys(sql, getMoodByKey(sql, mood.origin))),
];

/** Returns the sessions in `entries` that ran on a runner, whose turns are already recorded. */
function listRecordedSessions(sql: Sql, originKeys: number[], entries: ImportEntry[]): Set<string | undefined> {
  const query = 'SELECT 1 FROM turns WHERE mood IN (SELECT value FROM json_each(?)) AND session = ?';
  const sessions = new Set(entries.map(({ session }) => session));
  return new Set([...sessions].filter((session) => session && sql.get(query, JSON.stringify(originKeys), session)));
}

function buildEvent(
  context: ImportContext,
  source: ImportSource,
  entry: ImportEntry,
  findCachedId: (id?: string) => string | undefined,
): NewEvent {
  const { record, clock, config } = context;
  const { author, by } = source.resolveAuthor(entry);
  const maxLength = getMaxTextLength(entry.kind);
  // The record redacts all that it stores, but truncation must follow redaction, or part of a secret could remain.
  const fullText = entry.text.length > maxLength ? record.redactor.redactText(entry.text) : entry.text;
  const text = truncateText(fullText, maxLength);
  const base = {
    author,
    text,
    at: Math.min(entry.at, clock.now()),
    heap: by === 'agent' ? findCachedId(entry.heap) : undefined,
  };
  switch (entry.kind) {
    case 'message': {
      const { trusted, terminal } = source;
      const parsed = parseMessage(context, text);
      const message = {
        ...base,
        ...parsed,
        kind: entry.kind,
        by,
        trusted,
        imported: true,
        replyTo: findCachedId(entry.replyTo),
      };
      if (by === 'agent') return { ...message, terminal };
      const wakes = parsed.mentions.filter((name) => config().agents.some((agent) => agent.name === name));
      if (!terminal || !entry.live || wakes.length === 0) return message;
      // The terminal's reply timeout starts at the server's time, since the client's clock may be wrong.
      return { ...message, at: clock.now(), terminal, wakes, cause: 'mention' };
    }
    case 'thought':
      return { ...base, kind: entry.kind, parent: entry.parent };
    case 'tool_call': {
      const { kind, tool, call, parent } = entry;
      const described = summarizeToolInput(record.redactor.redactValue(entry.input));
      return { ...base, kind, tool, call, parent, input: described.input, text: text || described.text };
    }
    case 'tool_result': {
      const { kind, call, error, parent, truncated = false } = entry;
      return { ...base, kind, call, error, parent, truncated: truncated || text !== fullText };
    }
    case 'heap_started':
      return {
        ...base,
        kind: entry.kind,
        start: entry.start,
        tier: 'full',
        session: entry.session ?? '',
        imported: true,
      };
  }
}

function storeBatch(
  context: ImportContext,
  slug: string,
  entries: ImportEntry[],
  source: ImportSource,
  recordedSessions: Set<string | undefined>,
): Promise<number> {
  return context.record.write((tx) => {
    const mood = getMoodBySlug(tx, slug);
    requireOpenMood(mood);
    const originKeys = listOriginKeys(tx, mood);
    const isInMood = (key: number, id: string) =>
      tx.get<{ mood: number }>('SELECT mood FROM events WHERE id = ?', id)?.mood === key;
    function findEventId(sourceId: string): string | undefined {
      for (const key of originKeys) {
        const id = deriveImportId(key, sourceId);
        if (isInMood(key, id)) return id;
      }
      return source.isExport && isInMood(mood.key, sourceId) ? sourceId : undefined;
    }
    const idCache = new Map<string | undefined, string | undefined>();
    const findCachedId = (id?: string) => idCache.get(id) ?? (id && idCache.set(id, findEventId(id)).get(id));

    let storedCount = 0;
    for (const entry of entries) {
      if ((recordedSessions.has(entry.session) && !entry.prompted) || findEventId(entry.id)) continue;
      const id = deriveImportId(mood.key, entry.id);
      const newEvent = buildEvent(context, source, entry, findCachedId);
      tx.append(mood.key, Object.assign(newEvent, newEvent.kind === 'heap_started' ? { id, heap: id } : { id }));
      storedCount++;
    }
    return storedCount;
  });
}

/** A single commit is fastest. With many live subscribers, small batches let their posts commit in between. */
async function storeEntries(
  context: ImportContext,
  slug: string,
  entries: ImportEntry[],
  source: ImportSource,
): Promise<ImportResult> {
  const { sql } = context.record;
  const mood = getMoodBySlug(sql, slug);
  requireOpenMood(mood);
  const recordedSessions = listRecordedSessions(sql, listOriginKeys(sql, mood), entries);
  const batchSize = context.subscribers.count < throttle.minSubscriberCount ? entries.length : throttle.batchSize;
  let storedCount = 0;
  for (let start = 0; start < entries.length; start += batchSize) {
    // The event loop accepts one connection per iteration, so it needs iterations that run no commit.
    if (start > 0) await setTimeout(1);
    storedCount += await storeBatch(context, slug, entries.slice(start, start + batchSize), source, recordedSessions);
  }
  return { stored: storedCount, known: entries.length - storedCount };
}

/** Attributes the user messages in `batch` to `caller`, and all other entries to the agent. */
export function storeTranscript(context: ImportContext, caller: Caller, slug: string, batch: TranscriptBatch) {
  const config = context.config();
  const names = config.agents.map(({ name }) => name);
  const agent = batch.agent?.toLowerCase() ?? names[0] ?? systemAuthor;
  if (batch.agent !== undefined && !names.includes(agent))
    throw new MagentaError('not_found', `There is no agent "${agent}". The agents are: ${names.join(', ') || 'none'}.`);
  return storeEntries(context, slug, batch.entries, {
    resolveAuthor: (entry) =>
      entry.kind === 'message' && entry.by === 'person'
        ? { author: getPersonName(caller), by: 'person' }
        : { author: agent, by: 'agent' },
    trusted: !batch.untrusted && hasPermission(caller, 'instruct', config),
    terminal: batch.terminal,
  });
}

/**
 * Converts `originalName` to a valid local name. A converted name ends in a hash of the original, so that it is unique,
 * and stable across batches and imports.
 */
async function normalizeAuthorName(originalName: string): Promise<string> {
  if (/^[a-z0-9][a-z0-9_-]{0,31}$/.test(originalName) && originalName !== systemAuthor) return originalName;
  return `${await slugifyTitle(originalName, 25)}-${hash('sha256', originalName.normalize()).slice(0, 6)}`;
}

/** Each entry keeps its author. None is trusted: anyone may have written the file. */
export async function storeHistory(
  context: ImportContext,
  slug: string,
  entries: ImportEntry[],
): Promise<ImportResult> {
  const names = new Map<string, string>();
  for (const author of new Set(entries.map((entry) => entry.author))) {
    if (!author) throw new MagentaError('bad_request', 'Each entry of a history needs an author.');
    names.set(author, await normalizeAuthorName(author));
  }
  const result = await storeEntries(context, slug, entries, {
    resolveAuthor: (entry) => ({
      author: names.get(entry.author ?? '') ?? '',
      by: entry.kind === 'message' ? entry.by : 'agent',
    }),
    trusted: false,
    isExport: true,
  });
  return { ...result, authors: [...names].map(([written, name]) => ({ written, name })) };
}
