// Computes the time, the cause and the hat of the next run. A pure function of the state and the time.

import type { SocialConfig } from '../../protocol/config/social.ts';
import type { PluginStateReader } from '../../protocol/plugin/plugin.ts';
import { type Hat, type Platform, type Pressure, SignalName } from '../../protocol/social/api.ts';
import { findNextOffer } from '../outbox/approvals.ts';
import type { StoredDraft } from '../outbox/drafts.ts';
import { isBlockedBy, listActiveCooldowns } from '../rules/cooldowns.ts';
import { getNextAwakeTime } from '../rules/sleep.ts';
import { type AgentState, getAgentState } from '../runs.ts';
import { minute } from '../time.ts';
import { computeDueTime, computePressure, getSignal } from './signals.ts';

/** Bounds the rate of runs, regardless of the number of notifications. */
const minRunIntervalMs = 5 * minute;

function selectHat(signal: SignalName, { bluesky, moltbook }: SocialConfig): Platform | 'maintenance' {
  if (signal === 'maintenance') return signal;
  return (signal === 'social' ? bluesky : !moltbook) ? 'bluesky' : 'moltbook';
}

/**
 * Delays `dueTime` past the cooldowns that block `hat`, since a run that cannot act only costs money. `isAddressed`
 * bypasses quiet hours, but not sleep.
 */
function getEarliestRunTime(
  settings: SocialConfig,
  agentState: AgentState,
  hat: Hat,
  dueTime: number,
  isAddressed = false,
): number {
  const earliest = Math.max(dueTime, agentState.lastRunAt + minRunIntervalMs);
  if (hat !== 'bluesky' && hat !== 'moltbook') return earliest;
  const blockingCooldowns = listActiveCooldowns(settings, agentState, earliest).filter((cooldown) =>
    isBlockedBy(cooldown, hat, isAddressed),
  );
  const unblockedAt = Math.max(earliest, ...blockingCooldowns.map(({ until }) => until));
  return hat === 'bluesky' ? getNextAwakeTime(settings, unblockedAt) : unblockedAt;
}

export function listPressures(state: PluginStateReader, settings: SocialConfig, now: number): Pressure[] {
  const agentState = getAgentState(state);
  return SignalName.options.map((name) => {
    const signal = getSignal(state, name, now);
    const hat = selectHat(name, settings);
    const isAddressed = name === 'social' && signal.boost >= 1;
    return {
      signal: name,
      pressure: Math.round(computePressure(name, signal, now) * 100) / 100,
      dueAt: getEarliestRunTime(settings, agentState, hat, Math.max(computeDueTime(name, signal), now), isAddressed),
      hat,
      lastOutcome: signal.lastOutcome,
    };
  });
}

export interface ScheduledRun {
  at: number;
  hat: Hat;
  signal?: SignalName;
  /** An approved Moltbook draft that the run must send. */
  offer?: StoredDraft;
}

/** Returns the earliest run. In a tie, an approved draft comes first, and then the signal with the highest pressure. */
export function getNextRun(state: PluginStateReader, settings: SocialConfig, now: number): ScheduledRun {
  const scheduledRuns: ScheduledRun[] = listPressures(state, settings, now)
    .sort((a, b) => b.pressure - a.pressure)
    .map(({ dueAt, hat, signal }) => ({ at: dueAt, hat, signal }));
  const offer = settings.moltbook && findNextOffer(state);
  if (offer) {
    const at = getEarliestRunTime(
      settings,
      { ...getAgentState(state), lastRunAt: 0 },
      'moltbook',
      Math.max(offer.at, now),
    );
    scheduledRuns.unshift({ at, hat: 'moltbook', offer: offer.draft });
  }
  return scheduledRuns.reduce((earliestRun, run) => (run.at < earliestRun.at ? run : earliestRun));
}
