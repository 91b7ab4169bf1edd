// Rewrites each stored text that contains a secret. It needs only the record, so a restore can run it too.
import { systemAuthor } from '../../protocol/events.ts';
import { parseReferences } from '../../protocol/text/markup.ts';
import { recomputeConversationState } from '../record/conversation-projections.ts';
import { getLastSeq, readEventsBySeq } from '../record/events.ts';
import { type RecordStore, serverScope, type Transaction } from '../record/record.ts';
import { addToSearchIndex, removeFromSearchIndex } from '../record/search.ts';
import { type TextTransform, transformStrings } from '../record/secret-fingerprints.ts';
import type { TableSet } from '../record/table-set.ts';
import { taintSessions } from '../turns/session-invalidation.ts';

/** Each batch is one transaction, and posts are committed between batches. */
const batchSize = 1000;

export interface ScrubOptions {
  author: string;
  redactText: TextTransform;
  /** Only a text that contains one of these is passed to `redactText`. By default, every text is. */
  substrings?: string[];
  /** `wiki.url` of the config. */
  wikiUrl: string | undefined;
  /** Runs in each transaction that has changed an event, and so may have tainted a session. */
  onChange?(tx: Transaction): void;
  /** Runs in the last transaction. */
  onComplete(tx: Transaction): void;
}

interface EventRow {
  seq: number;
  mood: number;
  text: string | null;
  details: string | null;
  facts: string;
}

/** Returns whether the body changed. */
function scrubBody(tx: Transaction, row: EventRow, { redactText, wikiUrl }: ScrubOptions): boolean {
  const { seq, mood } = row;
  if (row.text === null || row.details === null) return false;
  const text = redactText(row.text);
  const details: { links?: string[] } = transformStrings(JSON.parse(row.details), redactText);
  if (text === row.text && JSON.stringify(details) === row.details) return false;
  const [event] = readEventsBySeq(tx, [seq]);
  if (!event) return false;
  // A page's title is normalized, so it may not match the secret. The links are parsed again instead.
  if (details.links?.length) {
    details.links = parseReferences(text, wikiUrl).links;
    tx.run('DELETE FROM wikilinks WHERE seq = ?', seq);
    if (event.kind === 'message')
      for (const page of details.links)
        tx.run('INSERT INTO wikilinks VALUES (?, ?, ?)', page, seq, Date.parse(event.at));
  }
  removeFromSearchIndex(tx, mood, event);
  tx.run('UPDATE bodies SET text = ?, details = ? WHERE seq = ?', text, JSON.stringify(details), seq);
  addToSearchIndex(tx, mood, { ...event, text });
  taintSessions(tx, mood, seq);
  // Instructions reach every session that they apply to, and not through a post.
  if (event.kind === 'setting_changed') tx.run('INSERT OR IGNORE INTO tainted SELECT mood, agent, tier FROM sessions');
  return true;
}

function scrubCopies(
  tx: Transaction,
  { scrubbedColumns }: TableSet,
  substringsJson: string,
  redactText: TextTransform,
): void {
  for (const [table, column] of scrubbedColumns) {
    const rows = tx.all<{ original: string }>(
      `SELECT DISTINCT t.${column} original FROM ${table} t
       WHERE EXISTS (SELECT 1 FROM json_each(?) substring WHERE instr(t.${column}, substring.value))`,
      substringsJson,
    );
    for (const { original } of rows) {
      const text = redactText(original);
      if (text !== original) tx.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`, text, original);
    }
  }
}

/** Idempotent: if it is interrupted, a second run completes it. */
export async function scrubRecord(record: RecordStore, options: ScrubOptions) {
  const { author, redactText, substrings = [''] } = options;
  const substringsJson = JSON.stringify(substrings);
  const changedMoods = new Set<number>();
  const envelopeSeqs: number[] = [];
  let eventCount = 0;

  for (let afterSeq = 0; afterSeq < getLastSeq(record.sql);) {
    await record.write((tx) => {
      const endSeq = Math.min(afterSeq + batchSize, getLastSeq(tx));
      const rows = tx.all<EventRow>(
        `SELECT seq, mood, text, details, facts FROM events e LEFT JOIN bodies b USING (seq) WHERE seq > ? AND seq <= ?
         AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(b.text, value) OR instr(b.details, value) OR instr(e.facts, value))`,
        ...[afterSeq, endSeq, substringsJson],
      );
      afterSeq = endSeq;
      for (const { seq, facts } of rows) if (redactText(facts) !== facts) envelopeSeqs.push(seq);
      const changedRows = rows.filter((row) => scrubBody(tx, row, options));
      eventCount += changedRows.length;
      for (const mood of new Set(changedRows.map((row) => row.mood))) {
        changedMoods.add(mood);
        recomputeConversationState(tx, mood);
      }
      if (changedRows.length > 0) options.onChange?.(tx);
    });
  }

  changedMoods.delete(serverScope);
  await record.write((tx) => {
    for (const tableSet of record.tableSets) scrubCopies(tx, tableSet, substringsJson, redactText);
    tx.append(serverScope, { kind: 'redaction', author, text: '' });
    const text = `${author} took a secret out of this Mood's past.`;
    for (const mood of changedMoods) tx.append(mood, { kind: 'notice', author: systemAuthor, text });
    options.onComplete(tx);
  });
  return { eventCount, moodKeys: [...changedMoods], envelopeSeqs };
}
