import type { Event, EventKind } from '../../protocol/events.ts';
import type { Sql } from './database.ts';
import { getSeqRange } from './seq-bounds.ts';

const searchableKinds = new Set<EventKind>(['message', 'thought', 'tool_call', 'tool_result']);

/**
 * These scripts have no spaces between words. Each character is indexed as a token, and a word is matched as a phrase.
 */
const unspacedScriptPattern =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const segmentText = (text: string): string =>
  /\P{ASCII}/u.test(text) ? text.normalize('NFC').replace(unspacedScriptPattern, ' $& ') : text;

// The Mood, author, kind and heap are tokens in the `scope` column, so that the index itself applies those filters.
const toMoodToken = (mood: number): string => `m${mood}`;
const toAuthorToken = (author: string): string => `a${Buffer.from(author.toLowerCase()).toString('hex')}`;

const toHeapToken = (heap: string): string => `h${heap.replace(/[^a-z0-9]/gi, '')}`;

const buildIndexRow = (mood: number, event: Event): [number, string, string] => [
  event.seq,
  segmentText(event.text),
  `${toMoodToken(mood)} ${toAuthorToken(event.author)} ${event.kind === 'message' ? 'talk' : 'step'} ${event.heap ? toHeapToken(event.heap) : ''}`,
];

/** Queues `event` for indexing. `flushSearchIndex` must run before the commit. */
export function addToSearchIndex(sql: Sql, mood: number, event: Event): void {
  if (!searchableKinds.has(event.kind)) return;
  sql.run('INSERT INTO unindexed VALUES (?, ?, ?)', ...buildIndexRow(mood, event));
}

/** FTS5 writes a segment at each savepoint, and each command has one. So the commands of a commit are indexed together. */
export function flushSearchIndex(sql: Sql): void {
  if (sql.run('INSERT INTO search (rowid, words, scope) SELECT * FROM unindexed') > 0) sql.run('DELETE FROM unindexed');
}

/** The index is contentless, so `event` must have the same values as when it was added. */
export function removeFromSearchIndex(sql: Sql, mood: number, event: Event): void {
  if (!searchableKinds.has(event.kind)) return;
  flushSearchIndex(sql);
  sql.run("INSERT INTO search (search, rowid, words, scope) VALUES ('delete', ?, ?, ?)", ...buildIndexRow(mood, event));
}

/** Converts each word and "quoted phrase" of `input` to an FTS5 string, in which no character is an operator. */
function parsePhrases(input: string): string[] {
  const parts = input.replace(/[“”„]/g, '"').replaceAll('\0', ' ').split('"');
  return parts
    .flatMap((part, index) => (index % 2 === 1 ? [part] : part.split(/\s+/)))
    .filter((phrase) => /[\p{L}\p{N}]/u.test(phrase))
    .map((phrase) => `words: "${segmentText(phrase)}"`);
}

export interface SearchParameters {
  q: string;
  mood?: number;
  author?: string;
  heap?: string;
  /** Matches only events that link to one of these wiki pages. */
  pages?: string[];
  /** The start (inclusive) and end (exclusive), in epoch milliseconds. */
  timeRange?: [number, number];
  /** Whether to include thoughts, tool calls and tool results. */
  steps?: boolean;
  before?: number;
  limit: number;
}

/** Builds the operand of `search MATCH`. Returns undefined if `q` is only punctuation, which matches nothing. */
function buildMatchExpression({ q, mood, author, heap, steps }: Omit<SearchParameters, 'limit'>): string | undefined {
  const terms = parsePhrases(q);
  if (terms.length === 0 && q.trim()) return undefined;
  if (mood !== undefined) terms.push(`scope: ${toMoodToken(mood)}`);
  if (author) terms.push(`scope: ${toAuthorToken(author)}`);
  if (heap) terms.push(`scope: ${toHeapToken(heap)}`);
  if (!steps) terms.push('scope: talk');
  return terms.join(' AND ');
}

/**
 * Returns the seqs of the events that contain every word and phrase of `q`, newest first. Any text is a valid query.
 */
export function runSearch(sql: Sql, parameters: SearchParameters): number[] {
  const { pages, timeRange, before = Number.MAX_SAFE_INTEGER, limit } = parameters;
  const match = buildMatchExpression(parameters);
  if (match === undefined) return [];
  const { first, last } = timeRange ? getSeqRange(sql, ...timeRange) : { first: 0, last: before };
  const timeCondition = timeRange ? 'AND (SELECT at >= ? AND at < ? FROM events WHERE seq = search.rowid)' : '';
  // The unary + stops SQLite from repeating the full-text query for each link, which costs far more than filtering the
  // matches.
  const linkCondition = pages
    ? 'AND +rowid IN (SELECT seq FROM wikilinks WHERE page IN (SELECT value FROM json_each(?)))'
    : '';
  const conditionValues = [...(timeRange ?? []), ...(pages ? [JSON.stringify(pages)] : [])];
  const query = `SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)
    ${timeCondition} ${linkCondition} ORDER BY rowid DESC LIMIT ?`;
  return sql
    .all<{ rowid: number }>(query, match, first, Math.min(last, before - 1), ...conditionValues, limit)
    .map(({ rowid }) => rowid);
}
