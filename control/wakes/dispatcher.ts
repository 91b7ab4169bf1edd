import { isPluginRun } from '../../protocol/causes.ts';
import { type Event, type EventKind, systemAuthor } from '../../protocol/events.ts';
import type { TypingTracker } from '../chat/typing.ts';
import type { Context } from '../context.ts';
import type { Plugins } from '../plugins/plugins.ts';
import { getLastSeq } from '../record/events.ts';
import type { CommittedEvent, Transaction } from '../record/record.ts';
import { findTurnById, listRunningTurns } from '../record/turns.ts';
import { dropTaintedSessions } from '../turns/session-invalidation.ts';
import { startTurn } from '../turns/turn-lifecycle.ts';
import type { TurnSupervisor } from '../turns/turn-supervisor.ts';
import type { Workers } from '../workers/workers.ts';
import { decideWakes } from './decide.ts';
import { appendChainStopped, reconcileHolds } from './holds.ts';
import { readWakeState } from './read-wake-state.ts';
import type { WakeDecision } from './wake-state.ts';

interface DispatcherDependencies {
  workers: Pick<Workers, 'findRunnerInstance' | 'on'>;
  turns: Pick<TurnSupervisor, 'sendJob' | 'stopTurn' | 'deleteTranscripts'>;
  plugins: Pick<Plugins, 'hasScheduleChanged' | 'listScheduledRuns' | 'notifyRunStarted'>;
  typing: Pick<TypingTracker, 'getEndTime'>;
}

/** Every decision covers all requests. `due` adds the conversations that are due, and `all` every conversation. */
type DispatchScope = 'due' | 'all';

/** The event kinds that can change a decision. A commit without one does not run the wake rules. */
const scopesByKind: Partial<Record<EventKind, DispatchScope>> = {
  message: 'due',
  edit: 'due',
  erasure: 'due',
  redaction: 'due',
  errand: 'due',
  tools_approved: 'due',
  summary_requested: 'due',
  watch_changed: 'due',
  stop_requested: 'due',
  turn_ended: 'due',
  ban: 'due',
  mood_archived: 'due',
  thread_closed: 'due',
  thread_reopened: 'due',
  thread_moved: 'due',
  operation_failed: 'due',
  setting_changed: 'all',
  az5: 'all',
};

/** An imported message wakes nobody, unless it comes from an attached terminal. */
const findDispatchScope = (event: Event): DispatchScope | undefined =>
  event.kind === 'message' && event.imported && !event.terminal ? undefined : scopesByKind[event.kind];

const retryDelayMs = 5000;
/** A timer's delay must be below 2^31 ms. An early dispatch is harmless. */
const maxDelayMs = 2 ** 30;

/**
 * Runs the wake rules in a `beforeCommit` hook, at most once for each commit, and stores the decision in that commit.
 * Changes outside the record (a runner's connection, the config, the time) cause a commit of their own.
 */
export class Dispatcher {
  readonly #context: Context;
  readonly #dependencies: DispatcherDependencies;
  #pendingScope: DispatchScope | undefined;
  #configSeq = 0;
  #cancelTimer = () => {};
  #isClosed = false;

  constructor(context: Context, dependencies: DispatcherDependencies) {
    this.#context = context;
    this.#dependencies = dependencies;
    context.record.beforeCommit((entries) => this.#handleCommit(entries));
    dependencies.workers.on('runnerConnected', () => this.#requestDispatch('all'));
    dependencies.workers.on('runnerDisconnected', () => this.#requestDispatch('due'));
    // The runners of these turns were disconnected by the restart.
    if (listRunningTurns(context.record.sql).length > 0) this.#requestDispatch('due');
  }

  handleConfigChange(): void {
    this.#configSeq = getLastSeq(this.#context.record.sql);
    this.#requestDispatch('all');
  }

  close(): void {
    this.#isClosed = true;
    this.#cancelTimer();
  }

  #handleCommit(entries: CommittedEvent[]): void {
    if (this.#isClosed) return;
    for (const { event } of entries) this.#widenScope(findDispatchScope(event));
    if (this.#dependencies.plugins.hasScheduleChanged) this.#widenScope('due');
    const scope = this.#pendingScope;
    this.#pendingScope = undefined;
    if (scope) this.#writeOrRetry(scope, (tx) => this.#dispatchWakes(tx, scope));
  }

  #widenScope(scope: DispatchScope | undefined): void {
    if (scope && this.#pendingScope !== 'all') this.#pendingScope = scope;
  }

  /** The empty command causes a commit, whose hook dispatches. */
  #requestDispatch(scope: DispatchScope): void {
    if (this.#isClosed) return;
    this.#widenScope(scope);
    this.#writeOrRetry(scope, () => {});
  }

  #writeOrRetry(scope: DispatchScope, command: (tx: Transaction) => void): void {
    this.#context.record.write(command).catch((error) => {
      this.#context.log.error(error);
      this.#widenScope(scope);
      this.#scheduleDispatch(retryDelayMs);
    });
  }

  #scheduleDispatch(delayMs: number): void {
    this.#cancelTimer();
    if (delayMs === Infinity || this.#isClosed) return;
    const clampedMs = Math.min(Math.max(delayMs, 0), maxDelayMs);
    this.#cancelTimer = this.#context.clock.after(clampedMs, () => this.#requestDispatch('due'));
  }

  #dispatchWakes(tx: Transaction, scope: DispatchScope): void {
    const { workers, turns, plugins, typing } = this.#dependencies;
    if (scope === 'all')
      tx.run('INSERT OR REPLACE INTO due SELECT mood, 0 FROM talk WHERE lastPersonAt OR watched OR summaryWanted');
    for (const agent of dropTaintedSessions(tx)) tx.afterCommit(() => turns.deleteTranscripts(agent));
    const state = readWakeState(this.#context, tx, {
      findRunnerInstance: (agent) => workers.findRunnerInstance(agent),
      getTypingEndTime: (mood) => typing.getEndTime(mood),
      configSeq: this.#configSeq,
      pluginRuns: plugins.listScheduledRuns(tx),
    });
    const decision = decideWakes(state);

    for (const turn of decision.preemptedTurnIds.map((id) => findTurnById(tx, id)))
      if (turn) turns.stopTurn(tx, turn, systemAuthor, 'preempted');
    for (const handoffs of decision.droppedHandoffs) appendChainStopped(tx, handoffs);
    for (const wake of decision.wakes) {
      const id = startTurn(tx, wake, workers.findRunnerInstance(wake.agent) ?? '');
      if (isPluginRun(wake.cause)) plugins.notifyRunStarted(tx, wake.mood, id, wake.posts.length > 0);
      tx.afterCommit(() => turns.sendJob(id));
    }
    reconcileHolds(tx, decision);
    const nextAt = updateDueTimes(tx, decision, state.now);
    tx.afterCommit(() => this.#scheduleDispatch(nextAt - state.now));
  }
}

/** Stores when each evaluated conversation is due again. Returns the earliest time at which a decision can change. */
function updateDueTimes(tx: Transaction, decision: WakeDecision, now: number): number {
  tx.run('DELETE FROM due WHERE at <= ?', now);
  for (const [mood, at] of decision.nextAtByMood)
    if (at < Infinity) tx.run('INSERT OR REPLACE INTO due VALUES (?, ?)', mood, Math.ceil(at));
  const earliest = tx.get<{ at: number | null }>(
    'SELECT min(at) at FROM (SELECT min(at) at FROM due UNION ALL SELECT min(until) FROM settings WHERE until > ?)',
    now,
  );
  return decision.holds.reduce(
    (at, { until = at }) => Math.min(at, until),
    Math.min(earliest?.at ?? Infinity, decision.nextPluginRunAt),
  );
}
