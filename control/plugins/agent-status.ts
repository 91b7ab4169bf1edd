// The status of an agent, as control reports it to the agent's plug-in.
import type { PluginHost } from '../../protocol/plugin/plugin.ts';
import { findActiveAz5 } from '../access/moderation-state.ts';
import type { Context } from '../context.ts';
import { getMoodByKey } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { selectEvents } from '../record/events.ts';
import { buildCauseCondition, listRecentTurns } from '../record/turns.ts';
import { findBudgetHold } from '../settings/budgets.ts';
import { resolveSettings } from '../settings/settings.ts';
import type { PluginBinding } from './state.ts';

/** Why the plug-in must not act, during a run or between runs. The wake rules only prevent a run from starting. */
export function findHaltReason(context: Context, { agent, mood }: PluginBinding): string | undefined {
  const { sql } = context.record;
  if (findActiveAz5(sql)) return 'AZ5 is on';
  if (getMoodByKey(sql, mood).archived) return 'its Mood is archived';
  const settings = resolveSettings(context, agent, mood);
  if (settings.listening === 'hushed') return 'it is hushed';
  // A running turn was admitted with its reservation, so only turns that have ended are counted.
  const endedTurns = listRecentTurns(sql, agent, context.clock.now()).filter(({ outcome }) => outcome);
  const minimalRun = { agent, mood, cause: 'plugin', reservedUsd: 0.01 } as const;
  return (
    findBudgetHold({ getSettings: () => settings, listRecentTurns: () => endedTurns }, minimalRun) &&
    'its budget is spent'
  );
}

export function findLastContextUsage(sql: Sql, { mood }: PluginBinding): ReturnType<PluginHost['findContextUsage']> {
  const clause = `WHERE e.seq = (SELECT endedSeq FROM turns WHERE mood = ? AND ${buildCauseCondition(({ tools }) => tools === 'plugin')} AND outcome IS NOT NULL
    ORDER BY seq DESC LIMIT 1)`;
  const [event] = selectEvents(sql, clause, mood);
  return event?.kind === 'turn_ended' ? event.context : undefined;
}
