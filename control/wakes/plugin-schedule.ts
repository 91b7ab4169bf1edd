// The wake rule for the runs that a plug-in schedules.
import { minute } from '../clock.ts';
import type { ScheduledPluginRun } from '../plugins/plugins.ts';
import { buildWake } from './build-wake.ts';
import { findStartHold } from './requested-turns.ts';
import { findRestriction } from './restrictions.ts';
import type { HoldCondition, RuleResult, WakeState } from './wake-state.ts';

export function decidePluginRun(state: WakeState, { agent, mood, at }: ScheduledPluginRun): RuleResult {
  const { now, runningTurns } = state;
  if (at > now) return { nextAt: at };
  // The end of the running turn triggers the next evaluation.
  if (runningTurns.some((turn) => turn.agent === agent && turn.mood === mood)) return { nextAt: Infinity };
  const wake = buildWake(state, { agent, mood, cause: 'plugin' });
  const hold: HoldCondition | undefined = state.isArchived(mood)
    ? { reason: 'mood_shut', text: 'this Mood is archived' }
    : (findRestriction(state, wake) ?? findStartHold(state, wake));
  return hold ? { hold, nextAt: Math.min(hold.until ?? Infinity, now + 10 * minute) } : { wake, nextAt: Infinity };
}
