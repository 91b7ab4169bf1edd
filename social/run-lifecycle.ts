// Updates the agent's state at the start and at the end of a run.
import type { PluginTransaction } from '../protocol/plugin/plugin.ts';
import type { SignalOutcome } from '../protocol/social/api.ts';
import type { SocialContext } from './context.ts';
import { recordDecision } from './decisions.ts';
import { countPendingItems } from './inbox.ts';
import { getNextRun, type ScheduledRun } from './interoception/schedule.ts';
import { applyOutcome, applySignalEvent, updateSignal } from './interoception/signals.ts';
import { drafts } from './outbox/drafts.ts';
import { getAgentState, getRun, type Run, updateAgentState, updateRun } from './runs.ts';

const maxIdleRuns = 3;

export function startRun(
  { settings, clock }: SocialContext,
  tx: PluginTransaction,
  run: string,
  isMentioned: boolean,
): void {
  const now = clock.now();
  const { hat, signal, offer }: Omit<ScheduledRun, 'at'> = isMentioned
    ? { hat: 'none' }
    : getNextRun(tx, settings, now);
  // The signal is reset at the start, so that a run that fails to launch is not restarted in a loop.
  if (signal) updateSignal(tx, signal, now, (previous) => ({ ...previous, since: now, boost: 0 }));
  if (offer) tx.put(drafts, offer.id, { ...offer, offeredAt: [...offer.offeredAt, now] });
  const mustAct = signal !== undefined && getAgentState(tx).unchanged >= maxIdleRuns;
  updateRun(tx, run, { startedAt: now, signal, offer: offer?.id, mustAct, pending: countPendingItems(tx, 'bluesky') });
  updateAgentState(tx, { hat, running: true, lastRunAt: now });
}

/** Infers the outcome of a run that did not call `interoception_record_outcome`. */
function inferOutcome(tx: PluginTransaction, { committed, acted }: Run, failed: boolean): SignalOutcome {
  const commitState = committed ? tx.get(drafts, committed)?.state : undefined;
  if (commitState === 'published') return 'high_engagement';
  if (failed || commitState) return 'error';
  return acted ? 'low_engagement' : 'acknowledged';
}

export function endRun({ clock }: SocialContext, tx: PluginTransaction, id: string, failed: boolean): void {
  const now = clock.now();
  const run = getRun(tx, id);
  const { signal, acted, decided, mustAct, outcomeRecorded } = run;
  if (signal && !outcomeRecorded) {
    const outcome = inferOutcome(tx, run, failed);
    updateSignal(tx, signal, now, (previous) => applyOutcome(previous, outcome, now));
  }
  if (!acted && !decided) {
    const baseReason = failed ? 'The run failed.' : 'The run ended with no candidate handed in.';
    const reason = mustAct ? `${baseReason} It owes an active step.` : baseReason;
    recordDecision(tx, { at: now, action: 'none', verdict: 'ignore', reason });
  }
  if (!acted) applySignalEvent(tx, now, 'idled');
  // A run commits at most once, so another is requested while the pending count is positive and falling.
  const pendingCount = countPendingItems(tx, 'bluesky');
  if (pendingCount > 0 && pendingCount < run.pending) applySignalEvent(tx, now, 'addressed');
  updateRun(tx, id, { over: true });
  updateAgentState(tx, { running: false, unchanged: acted ? 0 : getAgentState(tx).unchanged + 1 });
}
