// The projections of messages and their indexes.
import { getCausePolicy } from '../../protocol/causes.ts';
import type { Event, EventOf } from '../../protocol/events.ts';
import { minute } from '../clock.ts';
import type { Sql } from './database.ts';
import { readEventsBySeq } from './events.ts';
import { addToSearchIndex, removeFromSearchIndex } from './search.ts';
import type { Projections } from './table-set.ts';

function indexMessage(
  sql: Sql,
  mood: number,
  { seq, at, author, mentions, links, attachments, imported }: EventOf<'message'>,
): void {
  for (const name of mentions ?? []) {
    sql.run('INSERT INTO mentions VALUES (?, ?)', name, seq);
    if (name !== author && !imported) sql.run('INSERT OR IGNORE INTO inbox VALUES (?, ?, ?)', name, mood, seq);
  }
  for (const page of links ?? []) sql.run('INSERT INTO wikilinks VALUES (?, ?, ?)', page, seq, Date.parse(at));
  for (const { hash } of attachments ?? []) sql.run('INSERT OR IGNORE INTO attachments VALUES (?, ?)', hash, seq);
}

/** Removes `event` from every index, and deletes the body of its last edit. */
function unindexEvent(sql: Sql, mood: number, event: Event): void {
  const { seq } = event;
  removeFromSearchIndex(sql, mood, event);
  sql.run('DELETE FROM inbox WHERE seq = ?', seq);
  if (event.kind !== 'message') return;
  for (const name of event.mentions ?? []) sql.run('DELETE FROM mentions WHERE name = ? AND seq = ?', name, seq);
  for (const { hash } of event.attachments ?? [])
    sql.run('DELETE FROM attachments WHERE hash = ? AND seq = ?', hash, seq);
  sql.run('DELETE FROM wikilinks WHERE seq = ?', seq);
  sql.run('DELETE FROM bodies WHERE seq = (SELECT edit FROM edits WHERE seq = ?)', seq);
}

/** How long an attached terminal's session has to answer a mention before a runner does. */
const terminalReplyTimeoutMs = 10 * minute;

type WakeSource = Pick<EventOf<'message'>, 'author' | 'at' | 'trusted' | 'wakes' | 'cause' | 'passesTier' | 'terminal'>;

function insertPendingWakes(sql: Sql, mood: number, seq: number, post: WakeSource): void {
  const { author, at, wakes = [], cause = 'mention', terminal = null } = post;
  const trusted = getCausePolicy(cause).isHop ? post.passesTier === true : post.trusted;
  for (const agent of wakes) {
    sql.run(
      'INSERT OR REPLACE INTO owed VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      ...[
        seq,
        agent,
        mood,
        author,
        Number(trusted),
        cause,
        terminal,
        terminal ? Date.parse(at) + terminalReplyTimeoutMs : null,
      ],
    );
  }
}

export const messageProjections = {
  card(sql, mood, { seq, asks }) {
    for (const name of asks) sql.run('INSERT INTO inbox VALUES (?, ?, ?)', name, mood, seq);
  },

  card_settled: (sql, _, { target }) => void sql.run('DELETE FROM inbox WHERE seq = ?', target),

  message(sql, mood, event) {
    sql.run(
      'UPDATE moods SET lastAt = max(lastAt, ?), messageCount = messageCount + 1 WHERE key = ?',
      Date.parse(event.at),
      mood,
    );
    sql.run('INSERT OR IGNORE INTO participants VALUES (?, ?, ?)', mood, event.author, event.by);
    indexMessage(sql, mood, event);
    if (event.by === 'agent' && event.terminal)
      sql.run('DELETE FROM owed WHERE mood = ? AND terminal = ?', mood, event.terminal);
    insertPendingWakes(sql, mood, event.seq, event);
  },

  edit(sql, mood, event) {
    const { target, text, mentions = [], links } = event;
    const [original] = readEventsBySeq(sql, [target]);
    if (original?.kind !== 'message' || original.erased) return;
    unindexEvent(sql, mood, original);
    const details = { mentions, links, attachments: original.attachments, editedAt: event.at };
    sql.run('UPDATE bodies SET text = ?, details = ? WHERE seq = ?', text, JSON.stringify(details), target);
    sql.run('INSERT OR REPLACE INTO edits VALUES (?, ?)', target, event.seq);
    const edited = { ...original, ...details, text };
    addToSearchIndex(sql, mood, edited);
    indexMessage(sql, mood, edited);
    sql.run(
      'DELETE FROM owed WHERE seq = ? AND agent NOT IN (SELECT value FROM json_each(?))',
      target,
      JSON.stringify(mentions),
    );
    if (!event.trusted) sql.run('UPDATE owed SET trusted = 0 WHERE seq = ?', target);
    insertPendingWakes(sql, mood, target, event);
  },

  summary: (sql, mood, { seq, last }) => sql.run('INSERT INTO summaries VALUES (?, ?, ?)', mood, seq, last),

  reaction(sql, _, { seq, target, emoji, author, on }) {
    if (on) sql.run('INSERT OR IGNORE INTO reactions VALUES (?, ?, ?, ?)', target, emoji, author, seq);
    else sql.run('DELETE FROM reactions WHERE seq = ? AND emoji = ? AND name = ?', target, emoji, author);
  },

  erasure(sql, mood, { target }) {
    const [event] = readEventsBySeq(sql, [target]);
    if (!event || event.erased) return;
    unindexEvent(sql, mood, event);
    sql.run('DELETE FROM owed WHERE seq = (SELECT approval FROM approvals WHERE seq = ?)', target);
    sql.run('INSERT INTO erased VALUES (?)', target);
    if (event.kind === 'message') {
      sql.run('UPDATE moods SET messageCount = messageCount - 1 WHERE key = ?', mood);
      sql.run('UPDATE read_marks SET passed = passed - 1 WHERE mood = ? AND seq >= ?', mood, target);
    }
    sql.run('DELETE FROM summaries WHERE mood = ? AND seq = ?', mood, target);
    for (const table of ['owed', 'reactions', 'bodies']) sql.run(`DELETE FROM ${table} WHERE seq = ?`, target);
  },
} satisfies Projections;
