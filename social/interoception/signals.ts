// The four signals. The pressure of each rises with time and with events, and requests a run when it reaches 1.
import { z } from 'zod';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { SignalName, SignalOutcome } from '../../protocol/social/api.ts';
import { clamp } from '../clamp.ts';
import { defineCollection } from '../context.ts';
import { updateAgentState } from '../runs.ts';
import { hour, minute } from '../time.ts';

const Signal = z.object({
  /** When the pressure was last reset. */
  since: z.number(),
  /** The pressure that events have added since `since`. */
  boost: z.number().default(0),
  /** The factor by which the signal's idle interval is multiplied. Each outcome scales it. */
  patience: z.number().default(1),
  lastOutcome: SignalOutcome.optional(),
});
export type Signal = z.infer<typeof Signal>;

export const signals = defineCollection({ name: 'signals', schema: Signal });

/** Pressure starts to rise after this interval, and reaches 1 after twice this interval. */
const idleIntervalsMs: Record<SignalName, number> = {
  social: 20 * minute,
  curiosity: hour,
  maintenance: 3 * hour,
  boredom: 4 * hour,
};

const intervalFactorBounds = { min: 0.5, max: 6 };

/** A factor below 1 makes the signal recur sooner. `skipped` leaves half of the pressure. */
const outcomeEffects: Record<SignalOutcome, { intervalFactor: number; boost: number }> = {
  high_engagement: { intervalFactor: 0.7, boost: 0 },
  low_engagement: { intervalFactor: 1.1, boost: 0 },
  acknowledged: { intervalFactor: 1.4, boost: 0 },
  error: { intervalFactor: 2, boost: 0 },
  skipped: { intervalFactor: 1, boost: 0.5 },
};

const eventBoosts = {
  addressed: { social: 1 },
  noticed: { social: 0.05 },
  commented_on: { curiosity: 1 },
  published: { maintenance: 0.1, boredom: -0.5 },
  failed: { maintenance: 0.3 },
  idled: { boredom: 0.1 },
} satisfies Record<string, Partial<Record<SignalName, number>>>;

export const getSignal = (state: PluginStateReader, name: SignalName, now: number): Signal =>
  state.get(signals, name) ?? Signal.parse({ since: now });

export function computePressure(
  name: SignalName,
  { since, boost, patience: intervalFactor }: Signal,
  now: number,
): number {
  return Math.max(0, boost + Math.max(0, (now - since) / (idleIntervalsMs[name] * intervalFactor) - 1));
}

/** Returns the time at which the signal's pressure reaches 1. */
export const computeDueTime = (name: SignalName, { since, boost, patience: intervalFactor }: Signal): number =>
  boost >= 1 ? since : Math.ceil(since + idleIntervalsMs[name] * intervalFactor * (2 - boost));

export const applyOutcome = (signal: Signal, outcome: SignalOutcome, now: number): Signal => ({
  since: now,
  // Keeps the boost of events that arrived during the run.
  boost: Math.max(signal.boost, outcomeEffects[outcome].boost),
  patience: clamp(
    signal.patience * outcomeEffects[outcome].intervalFactor,
    intervalFactorBounds.min,
    intervalFactorBounds.max,
  ),
  lastOutcome: outcome,
});

export function updateSignal(
  tx: PluginTransaction,
  name: SignalName,
  now: number,
  update: (signal: Signal) => Signal,
): Signal {
  return tx.put(signals, name, update(getSignal(tx, name, now)));
}

export function applySignalEvent(tx: PluginTransaction, now: number, event: keyof typeof eventBoosts): void {
  const boosts: Partial<Record<SignalName, number>> = eventBoosts[event];
  for (const name of SignalName.options) {
    const boost = boosts[name];
    if (!boost) continue;
    updateSignal(tx, name, now, (signal) => ({ ...signal, boost: clamp(signal.boost + boost, -1, 1) }));
  }
}

/** Applies the boost of a new notification, and resets the count of idle runs. */
export function applyNotificationEvent(
  tx: PluginTransaction,
  now: number,
  event: 'addressed' | 'noticed' | 'commented_on',
): void {
  applySignalEvent(tx, now, event);
  updateAgentState(tx, { unchanged: 0 });
}
