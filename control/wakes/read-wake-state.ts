// Reads the input of the wake rules from the record.
import { systemAuthor } from '../../protocol/events.ts';
import { findOwner } from '../access/callers.ts';
import type { Context } from '../context.ts';
import type { ScheduledPluginRun } from '../plugins/plugins.ts';
import type { Sql } from '../record/database.ts';
import { buildCauseCondition, listRecentTurns, listRunningTurns } from '../record/turns.ts';
import { resolveSettings } from '../settings/settings.ts';
import type { AgentAttention, AgentHealth, ConversationState, WakeRequest, WakeState } from './wake-state.ts';

const initialAttention: AgentAttention = {
  considered: 0,
  screenPassed: 0,
  lastLookAt: 0,
  looks: 0,
  unprompted: 0,
  unpromptedAt: 0,
};

function memoizeLookup<Key extends (string | number)[], Value>(lookUp: (...key: Key) => Value): (...key: Key) => Value {
  const cache = new Map<string, Value>();
  return (...key) => {
    const value = cache.get(key.join()) ?? lookUp(...key);
    cache.set(key.join(), value);
    return value;
  };
}

const healthQuery = `SELECT outcome, startedAt, unpriced, costUsd FROM (
    SELECT * FROM turns WHERE agent = ? AND startedAt <= ? ORDER BY startedAt DESC, seq DESC LIMIT 40)
  WHERE runner = ? AND outcome IS NOT NULL AND outcome != 'stop'
    AND (${buildCauseCondition(({ affectsHealth }) => affectsHealth === 'always')}
      OR unpriced AND ${buildCauseCondition(({ affectsHealth }) => affectsHealth === 'if_unpriced')})
    AND seq > max(?, coalesce((SELECT max(seq) FROM events WHERE kind = 'setting_changed'), 0))`;

/** Considers only the turns of the process `runner` that follow both `afterSeq` and the last `setting_changed` event. */
function readHealth(sql: Sql, agent: string, runner: string, afterSeq: number, now: number): AgentHealth {
  const recentTurns = sql.all<{ outcome: string; startedAt: number; unpriced: number; costUsd: number | null }>(
    healthQuery,
    ...[agent, now, runner, afterSeq],
  );
  const successIndex = recentTurns.findIndex(({ outcome }) => outcome !== 'failure');
  return {
    failureCount: successIndex === -1 ? recentTurns.length : successIndex,
    lastStartedAt: recentTurns[0]?.startedAt ?? 0,
    isUnpriced: recentTurns.find(({ unpriced, costUsd }) => unpriced || costUsd !== null)?.unpriced === 1,
  };
}

function readRestrictions(context: Context): WakeState['restrictions'] {
  if (!context.restrictions) return undefined;
  const { sandboxFailure, agentsOnOwnerLogin: agents } = context.restrictions();
  const config = context.config();
  const hasOtherPeople = config.people.length > 1 || context.externalAccounts.isEnabled(config);
  return { sandboxFailure, ownerLogin: hasOtherPeople ? { owner: findOwner(config)?.name, agents } : undefined };
}

/** The part of the input that is kept in memory, and not in the record. */
interface TransientState {
  findRunnerInstance(agent: string): string | undefined;
  getTypingEndTime(mood: number): number;
  /** The record's last seq when the config was last reloaded. */
  configSeq: number;
  pluginRuns: ScheduledPluginRun[];
}

export function readWakeState(
  context: Context,
  sql: Sql,
  { findRunnerInstance, getTypingEndTime, configSeq, pluginRuns }: TransientState,
): WakeState {
  const { limits, people, agents } = context.config();
  const now = context.clock.now();
  // A person must have been trusted when they posted, and must still be.
  const isStillTrusted = (author: string) =>
    author === systemAuthor ||
    agents.some(({ name }) => name === author) ||
    people.some(({ name, trusted }) => name === author && trusted);
  const dueConversationsQuery = `SELECT t.* FROM due d CROSS JOIN talk t USING (mood) CROSS JOIN moods m ON m.key = d.mood
    WHERE d.at <= ? AND NOT m.archived AND NOT m.closed`;

  return {
    now,
    az5: sql.get('SELECT 1 FROM az5') !== undefined,
    turnsAtOnce: limits.turnsAtOnce,
    restrictions: readRestrictions(context),
    agents: agents.map(({ name }) => ({ name, isOnline: findRunnerInstance(name) !== undefined })),
    requests: sql
      .all<Omit<WakeRequest, 'trusted'> & { trusted: number }>(
        'SELECT o.*, m.archived OR m.closed isMoodClosed FROM owed o CROSS JOIN moods m ON m.key = o.mood ORDER BY seq',
      )
      .map((row) => ({ ...row, trusted: row.trusted === 1 && isStillTrusted(row.author) })),
    runningTurns: listRunningTurns(sql),
    lockedThreads: sql.all<{ key: number }>("SELECT key FROM moods WHERE lockedBy > ''").map(({ key }) => key),
    conversations: sql
      .all<ConversationState>(dueConversationsQuery, now)
      .map((row) => ({ ...row, typingUntil: getTypingEndTime(row.mood) })),
    pluginRuns,
    isArchived: (mood) => sql.get('SELECT 1 FROM moods WHERE key = ? AND archived', mood) !== undefined,
    getSettings: memoizeLookup((agent: string, mood: number) => resolveSettings(context, agent, mood)),
    listRecentTurns: memoizeLookup((agent: string) => listRecentTurns(sql, agent, now)),
    getHealth: memoizeLookup((agent: string) =>
      readHealth(sql, agent, findRunnerInstance(agent) ?? '', configSeq, now),
    ),
    getAttention: (agent, mood) =>
      sql.get('SELECT * FROM attention WHERE mood = ? AND agent = ?', mood, agent) ?? initialAttention,
    countHops: (mood) => sql.get<{ hops: number }>('SELECT hops FROM talk WHERE mood = ?', mood)?.hops ?? 0,
  };
}
