// Parses the export format, which is also the import format for other chats' histories. See docs/import.md.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { ImportEntry } from '../../protocol/api/archive.ts';
import { EventKind } from '../../protocol/events.ts';
import type { ImportStats } from './import-stats.ts';
import { type Cursor, readJsonLines, Timestamp } from './json-lines.ts';

/** Other chat systems use numeric message ids. */
const Id = z.union([z.string(), z.int()]).transform(String);
const nonEmptyString = z.string().trim().min(1, 'it is empty');

const MoodLine = z.object({
  kind: z.literal('mood'),
  mood: nonEmptyString,
  title: nonEmptyString,
  parent: nonEmptyString.optional(),
});
export type MoodLine = z.infer<typeof MoodLine>;

const EntryLine = z.looseObject({
  id: Id.optional(),
  mood: nonEmptyString.optional(),
  author: nonEmptyString,
  at: Timestamp,
  text: z.string(),
  replyTo: Id.optional(),
});

export const normalizeMoodName = (mood?: string) => mood?.normalize('NFKC').toLowerCase();

const uuid = z.guid();

/**
 * Makes `id` unique across channels, which may each count from 1 and be imported into one Mood. A UUID is unchanged.
 */
const scopeIdToMood = (mood: string | undefined, id: unknown): unknown =>
  !mood || !id || typeof id !== 'string' || uuid.safeParse(id).success
    ? id
    : hash('sha256', JSON.stringify([normalizeMoodName(mood), id]));

const importableKinds = new Set<unknown>(ImportEntry.options.map((option) => option.shape.kind.value));

/** Derives ids from content hashes, for lines without an `id`. Identical lines get distinct occurrence suffixes. */
function createContentIdGenerator(): (mood: string | undefined, author: string, at: number, text: string) => string {
  let currentTime = 0;
  const occurrenceCounts = new Map<string, number>();
  return (mood, author, at, text) => {
    if (at !== currentTime) occurrenceCounts.clear();
    currentTime = at;
    const contentHash = hash('sha256', JSON.stringify([normalizeMoodName(mood), author, at, text]).normalize());
    occurrenceCounts.set(contentHash, (occurrenceCounts.get(contentHash) ?? 0) + 1);
    return `${contentHash}/${occurrenceCounts.get(contentHash)}`;
  };
}

export async function* readHistory(
  cursor: Cursor,
  stats: ImportStats,
): AsyncGenerator<MoodLine | { mood?: string; entry: ImportEntry }> {
  const generateId = createContentIdGenerator();

  function parseFields(fields: Record<string, unknown>): MoodLine | { mood?: string; entry: ImportEntry } | undefined {
    const { kind = 'message' } = fields;
    if (kind === 'mood') return MoodLine.parse(fields);
    if (!importableKinds.has(kind) && !EventKind.safeParse(kind).success)
      stats.countUnknown(typeof kind === 'string' ? kind : 'no kind');
    else if (!importableKinds.has(kind) || fields.erased || (kind === 'message' && fields.text === '')) stats.skipped++;
    else {
      const { mood, at, id, ...entryFields } = EntryLine.parse(fields);
      const ids = {
        id: scopeIdToMood(mood, id) || generateId(mood, entryFields.author, at, entryFields.text),
        replyTo: scopeIdToMood(mood, entryFields.replyTo),
        heap: scopeIdToMood(mood, entryFields.heap),
      };
      const overrides = { kind, ...ids, at, session: undefined };
      return { mood, entry: ImportEntry.parse({ by: 'person', input: {}, ...entryFields, ...overrides }) };
    }
    return undefined;
  }

  for await (const line of readJsonLines(cursor)) {
    if (typeof line === 'string') {
      stats.reportBroken(cursor, line);
      continue;
    }
    let item: ReturnType<typeof parseFields>;
    try {
      item = parseFields(Object.fromEntries(Object.entries(line).filter(([, value]) => value !== null)));
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      stats.reportBroken(cursor, error);
    }
    if (item) yield item;
  }
}
