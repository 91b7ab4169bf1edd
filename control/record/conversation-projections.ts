// The projections of the `talk` and `attention` tables, from which the wake rules decide on unrequested looks.

import { getCausePolicy, isUnasked } from '../../protocol/causes.ts';
import type { Cause, EventOf } from '../../protocol/events.ts';
import type { Sql } from './database.ts';
import { readEventsBySeq } from './events.ts';
import type { Projections } from './table-set.ts';

/** Applies `assignments` to the `talk` row of `mood`, and marks the Mood as due for the wake rules. */
function updateConversation(sql: Sql, mood: number, assignments: string, ...values: (number | string)[]): void {
  sql.run(`UPDATE talk SET ${assignments} WHERE mood = ?`, ...values, mood);
  // A REPLACE would open a savepoint, at which FTS5 flushes its pending terms.
  sql.run('INSERT OR IGNORE INTO due VALUES (?, 0)', mood);
  sql.run('UPDATE due SET at = 0 WHERE mood = ?', mood);
}

function updateAttention(sql: Sql, mood: number, agent: string, assignments: string, ...values: number[]): void {
  sql.run('INSERT OR IGNORE INTO attention (mood, agent) VALUES (?, ?)', mood, agent);
  sql.run(`UPDATE attention SET ${assignments} WHERE mood = ? AND agent = ?`, ...values, mood, agent);
}

/**
 * The cap on the count of unsummarized characters. No wake rule needs more, and 1,000 messages of any length reach it.
 */
const maxUndigestedCharacters = 100_000;
/** Each message counts as its length plus 100, for the overhead of its line in a prompt. */
const countTextSql = `undigested = min(${maxUndigestedCharacters}, undigested + length(?) + 100)`;

const mentionsOtherMembers = ({ author, mentions = [] }: EventOf<'message'>): number =>
  Number(mentions.some((name) => name !== author));

const findTurnCause = (sql: Sql, turn = ''): Cause | undefined =>
  sql.get<{ cause: Cause }>('SELECT cause FROM turns WHERE id = ?', turn)?.cause;

export const conversationProjections: Projections = {
  mood_created: (sql, mood) => sql.run('INSERT INTO talk (mood) VALUES (?)', mood),

  message(sql, mood, event) {
    const { seq, at, by, author, text, imported, via, turn, wakes = [] } = event;
    const time = Date.parse(at);
    if (imported || via) {
      // Imported posts and those of external devices trigger no look. They count toward a summary, but do not mark the Mood as due.
      sql.run(`UPDATE talk SET ${countTextSql} WHERE mood = ?`, text, mood);
      return;
    }
    const postAssignments = `lastPostAt = ?, ${countTextSql}`;
    if (by === 'agent') {
      updateConversation(sql, mood, postAssignments, time, text);
      const cause = findTurnCause(sql, turn);
      if (cause && isUnasked(cause))
        updateAttention(sql, mood, author, 'unprompted = unprompted + 1, unpromptedAt = ?', time);
      return;
    }
    const personPostAssignments = `${postAssignments}, lastPersonAt = ?, hops = 0, chainStopped = 0`;
    if (wakes.length > 0) updateConversation(sql, mood, personPostAssignments, time, text, time);
    else
      updateConversation(
        sql,
        mood,
        `${personPostAssignments}, unaddressed = ?, betweenPeople = ?`,
        time,
        text,
        time,
        seq,
        mentionsOtherMembers(event),
      );
    sql.run('UPDATE attention SET looks = 0 WHERE mood = ?', mood);
    for (const agent of wakes) updateAttention(sql, mood, agent, 'unprompted = 0');
  },

  reaction(sql, mood, { target, on, via }) {
    if (on && !via)
      sql.run(
        'UPDATE attention SET unprompted = 0 WHERE mood = ? AND agent = (SELECT author FROM events WHERE seq = ?)',
        mood,
        target,
      );
  },

  watch_changed(sql, mood, { seq, wakes }) {
    if (wakes) updateConversation(sql, mood, 'watched = ?', seq);
  },

  turn_started(sql, mood, { seq, at, author, cause }) {
    const { considersPosts, extendsIdleDelay, isHop } = getCausePolicy(cause);
    if (!considersPosts) return;
    // The turn's prompt includes every post up to `seq`.
    updateAttention(
      sql,
      mood,
      author,
      'considered = ?, screenPassed = 0, lastLookAt = ?, looks = looks + ?',
      seq,
      Date.parse(at),
      Number(extendsIdleDelay),
    );
    if (isHop) updateConversation(sql, mood, 'hops = hops + 1');
  },

  turn_ended(sql, mood, { author, turn, outcome }) {
    const cause = findTurnCause(sql, turn);
    const onEnd = cause && getCausePolicy(cause).onEnd;
    if (onEnd === 'store_screening' && (outcome === 'reply' || outcome === 'failure'))
      updateAttention(sql, mood, author, 'screenPassed = 1');
    updateConversation(
      sql,
      mood,
      'summaryWanted = summaryWanted AND ?',
      Number(onEnd !== 'store_digest' || outcome === 'reply'),
    );
  },

  chain_stopped: (sql, mood) => updateConversation(sql, mood, 'chainStopped = 1'),

  summary_requested: (sql, mood) => updateConversation(sql, mood, 'summaryWanted = 1'),

  summary: (sql, mood) => handleSummaryChange(sql, mood),

  edit: (sql, mood) => recomputeConversationState(sql, mood),

  erasure(sql, mood, { target }) {
    const kind = sql.get<{ kind: string }>('SELECT kind FROM events WHERE seq = ?', target)?.kind;
    if (kind === 'summary') handleSummaryChange(sql, mood);
    if (kind === 'message') recomputeConversationState(sql, mood);
  },
};

function handleSummaryChange(sql: Sql, mood: number): void {
  recomputeConversationState(sql, mood);
  updateConversation(sql, mood, 'summaryWanted = summaryWanted AND undigested > 0');
}

/**
 * Recomputes the `talk` columns that derive from message text. Call it when a text changes, since a replay sees only
 * the current text.
 */
export function recomputeConversationState(sql: Sql, mood: number): void {
  const seq = sql.get<{ unaddressed: number }>('SELECT unaddressed FROM talk WHERE mood = ?', mood)?.unaddressed ?? 0;
  const [post] = readEventsBySeq(sql, [seq]);
  sql.run(
    `UPDATE talk SET betweenPeople = $between, undigested = (SELECT min(${maxUndigestedCharacters}, total(length(text) + 100)) FROM (
       SELECT b.text FROM events e JOIN bodies b USING (seq) WHERE e.mood = $mood AND e.kind = 'message'
         AND e.seq > coalesce((SELECT max(last) FROM summaries WHERE mood = $mood), 0) ORDER BY e.seq LIMIT 1000))
     WHERE mood = $mood`,
    { mood, between: post?.kind === 'message' ? mentionsOtherMembers(post) : 0 },
  );
}
