// Schedules the checks of all watches, with one timer for the earliest.

import { systemAuthor } from '../../../protocol/events.ts';
import { day, minute } from '../../clock.ts';
import { runInBackground } from '../../context.ts';
import type { Transaction } from '../../record/record.ts';
import { type CheckResult, checkWatch, sanitizeLine } from './check.ts';
import { createUrlFetcher } from './fetch-url.ts';
import { createGitHubClient } from './github.ts';
import type { SourceClients, WatchContext } from './source.ts';
import { findWatchById, listNextDueWatches, listOpenWatches, saveWatchState, type WatchRow } from './watches.ts';

const maxConcurrentChecks = 32;
/** A timer's delay overflows at about 25 days. */
const maxTimerDelayMs = 20 * day;
const reschedulingEventKinds = new Set([
  'watch_added',
  'watch_removed',
  'mood_archived',
  'thread_closed',
  'thread_reopened',
]);

/** The minimum time from a check to one that a webhook triggers. GitHub's quota without the token is small. */
const getMinCheckInterval = ({ source, useToken }: WatchRow): number =>
  useToken || source === 'branch' ? 10_000 : minute;

/** Starts checking watches. */
export function startWatcher(context: WatchContext) {
  const { record, clock } = context;
  const getSettings = () => context.config().watch;
  let isClosed = false;
  const fetchUrl = createUrlFetcher({
    ...context,
    httpClient: (...request) =>
      isClosed ? Promise.reject(new Error('Control is stopping.')) : context.httpClient(...request),
  });
  const clients: SourceClients = {
    fetchUrl,
    github: createGitHubClient(context, fetchUrl),
    getSettings,
    now: () => clock.now(),
  };
  /** By watch id. A check during which a webhook arrived may have read stale data, so it is repeated. */
  const runningChecks = new Map<string, { isRecheckRequested: boolean }>();
  let cancelTimer = () => {};

  function saveCheckResult(tx: Transaction, id: string, { state, nextAt, line }: CheckResult): void {
    const watch = findWatchById(tx, id);
    // A Mood that was archived during the check keeps the old reading, so the change is reported when it reopens.
    if (!watch?.open) return;
    const needsRecheck = runningChecks.get(id)?.isRecheckRequested && !state.failure;
    saveWatchState(tx, id, state, needsRecheck ? Math.min(nextAt, clock.now() + getMinCheckInterval(watch)) : nextAt);
    if (!line) return;
    tx.append(watch.mood, {
      kind: 'watch_changed',
      author: systemAuthor,
      text: sanitizeLine(line.text),
      watch: id,
      url: context.sources[watch.source].buildUrl(watch.target, context.config()),
      wakes: watch.wakes && line.isChange,
    });
  }

  async function runCheck(watch: WatchRow): Promise<void> {
    const release = () => {
      runningChecks.delete(watch.id);
      scheduleChecks();
    };
    const result = await checkWatch(context, clients, watch);
    if (isClosed) return;
    try {
      await record.write((tx) => saveCheckResult(tx, watch.id, result));
    } catch (error) {
      // The watch is still due, so its release is delayed. Otherwise a full disk would cause a loop of requests.
      clock.after(minute, release);
      throw error;
    }
    release();
  }

  function scheduleChecks(): void {
    cancelTimer();
    if (isClosed) return;
    for (const watch of listNextDueWatches(record.sql, maxConcurrentChecks)) {
      if (runningChecks.has(watch.id)) continue;
      if (runningChecks.size >= maxConcurrentChecks) return;
      const delayMs = watch.nextAt - clock.now();
      if (delayMs > 0) {
        cancelTimer = clock.after(Math.min(delayMs, maxTimerDelayMs), scheduleChecks);
        return;
      }
      runningChecks.set(watch.id, { isRecheckRequested: false });
      runInBackground(context, runCheck(watch));
    }
  }

  record.subscribe((entries) => {
    if (entries.some(({ event }) => reschedulingEventKinds.has(event.kind))) scheduleChecks();
  });
  scheduleChecks();

  return {
    reach: clients,
    /** Moves the next check of each watch that matches `isAffected` earlier. A failing watch keeps its backoff. */
    async expediteChecks(isAffected: (watch: WatchRow) => boolean): Promise<void> {
      await record.write((tx) => {
        for (const watch of listOpenWatches(tx).filter(isAffected)) {
          const { id, state, nextAt } = watch;
          const runningCheck = runningChecks.get(id);
          if (runningCheck) runningCheck.isRecheckRequested = true;
          if (!state.failure)
            saveWatchState(tx, id, state, Math.min(nextAt, (state.checkedAt ?? 0) + getMinCheckInterval(watch)));
        }
      });
      scheduleChecks();
    },
    close(): void {
      isClosed = true;
      cancelTimer();
    },
  };
}
export type Watcher = ReturnType<typeof startWatcher>;
