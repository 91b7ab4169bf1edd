// The projections of wakes, turns and sessions.

import type { EventOf } from '../../protocol/events.ts';
import type { Sql } from './database.ts';
import type { Projections } from './table-set.ts';
import { buildCauseCondition, hasSessionCondition } from './turns.ts';

const considersPostsCondition = buildCauseCondition(({ considersPosts }) => considersPosts);
const sessionJoinCondition = '(s.mood, s.agent, s.tier) = (t.mood, t.agent, t.tier)';

/** Adds the turn's last message, or its failure event, to the inbox of each person whose post woke it. */
function addTurnResultToInboxes(sql: Sql, mood: number, { seq, turn = '', outcome }: EventOf<'turn_ended'>): void {
  if (outcome !== 'reply' && outcome !== 'failure') return;
  sql.run(
    `INSERT OR IGNORE INTO inbox
     SELECT post.author, $mood, iif($outcome = 'failure', $seq, coalesce(
       (SELECT max(seq) FROM events WHERE mood = $mood AND kind = 'message' AND seq > started.seq AND turn = $turn), $seq))
     FROM events started, json_each(started.facts, '$.posts') carried JOIN events post ON post.seq = carried.value
     WHERE started.id = $turn AND post.kind = 'message' AND post.facts ->> 'by' = 'person'`,
    { mood, seq, turn, outcome },
  );
}

export const turnProjections = {
  errand(sql, mood, { seq, agent, author, tier, cause }) {
    sql.run(
      'INSERT INTO owed VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)',
      seq,
      agent,
      mood,
      author,
      Number(tier === 'full'),
      cause,
    );
  },

  tools_approved(sql, mood, { seq, target, agent, author }) {
    sql.run('INSERT INTO approvals VALUES (?, ?)', target, seq);
    sql.run("INSERT INTO owed VALUES (?, ?, ?, ?, 1, 'approval', NULL, NULL)", seq, agent, mood, author);
  },

  chain_stopped(sql, _, { author, posts }) {
    for (const post of posts) sql.run('DELETE FROM owed WHERE seq = ? AND agent = ?', post, author);
  },

  hold(sql, mood, { author, reason, text, until, unasked = false }) {
    sql.run(
      'INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?)',
      mood,
      author,
      reason,
      text,
      until ?? null,
      Number(unasked),
    );
  },

  hold_lifted(sql, mood, { author }) {
    sql.run('DELETE FROM holds WHERE mood = ? AND agent = ?', mood, author);
  },

  turn_started(sql, mood, { seq, id, author, at, tier, cause, runner, posts, reservedUsd = 0 }) {
    sql.run(
      'INSERT INTO turns (seq, id, mood, agent, tier, cause, startedAt, runner, reservedUsd) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[seq, id, mood, author, tier, cause, Date.parse(at), runner, reservedUsd],
    );
    for (const post of posts) sql.run('DELETE FROM owed WHERE seq = ? AND agent = ?', post, author);
    sql.run('DELETE FROM holds WHERE mood = ? AND agent = ?', mood, author);
  },

  turn_resumed(sql, _, { runner, turn = '' }) {
    sql.run('UPDATE turns SET runner = ?, resumed = resumed + 1 WHERE id = ?', runner, turn);
  },

  turn_spent(sql, _, { usd, turn = '' }) {
    sql.run('UPDATE turns SET reservedUsd = ? WHERE id = ?', usd, turn);
  },

  stop_requested(sql, _, { author, reason = null, turn = '' }) {
    sql.run('UPDATE turns SET stoppedBy = ?, stopReason = ? WHERE id = ?', author, reason, turn);
  },

  turn_ended(sql, mood, event) {
    const { seq, turn = '', outcome, checkpoint, usage, context } = event;
    const tokens = usage ? usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens : 0;
    sql.run(
      'UPDATE turns SET outcome = ?, endedSeq = ?, costUsd = ?, unpriced = ?, tokens = ? WHERE id = ?',
      ...[outcome, seq, usage?.costUsd ?? null, Number(usage?.costUsd === null), Math.round(tokens), turn],
    );
    addTurnResultToInboxes(sql, mood, event);
    const sessionTurnCondition = `t.id = ? AND ${hasSessionCondition}`;
    sql.run(
      `UPDATE turns AS t SET checkpoint = ?, (session, harness) = (SELECT id, harness FROM sessions s WHERE ${sessionJoinCondition}) WHERE ${sessionTurnCondition}`,
      ...[checkpoint ?? null, turn],
    );
    if (context) {
      const { usedTokens, windowTokens } = context;
      sql.run(
        `UPDATE sessions AS s SET usedTokens = ?, windowTokens = ? FROM turns t WHERE ${sessionTurnCondition} AND ${sessionJoinCondition}`,
        ...[Math.round(usedTokens), Math.round(windowTokens), turn],
      );
    }
    // After a stop or a failure the session may not have received its prompt, so `seen` stays and the next prompt
    // repeats those posts.
    if (outcome === 'stop' || outcome === 'failure') return;
    sql.run(
      `UPDATE sessions AS s SET seen = t.seq FROM turns t WHERE ${sessionTurnCondition} AND ${considersPostsCondition} AND ${sessionJoinCondition}`,
      turn,
    );
  },

  heap_started(sql, mood, { seq, id, author, tier, session, start, harness = null, imported }) {
    if (imported) return;
    if (start === 'compaction') {
      sql.run(
        'UPDATE sessions SET heap = ?, usedTokens = NULL WHERE mood = ? AND agent = ? AND tier = ?',
        id,
        mood,
        author,
        tier,
      );
    } else {
      sql.run(
        'INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, NULL, NULL)',
        mood,
        author,
        tier,
        session,
        id,
        start,
        seq,
        harness,
      );
    }
  },

  session_dropped(sql, mood, { author, tier }) {
    sql.run('DELETE FROM sessions WHERE mood = ? AND agent = ? AND tier = ?', mood, author, tier);
    // Clearing the checkpoints prevents a thread from forking the dropped session.
    sql.run('UPDATE turns SET checkpoint = NULL WHERE mood = ? AND agent = ? AND tier = ?', mood, author, tier);
  },
} satisfies Projections;
