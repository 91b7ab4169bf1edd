// Runs one check of a watch, and computes its new state, its next check time and its line for the Mood.

import { getBackoffMs } from '../../../protocol/backoff.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { truncateText } from '../../../protocol/limits.ts';
import { hour, minute } from '../../clock.ts';
import type { SourceClients, WatchContext } from './source.ts';
import type { WatchRow, WatchState } from './watches.ts';

/** A failure is reported once it has reached both of these. */
const failureReportThreshold = { checkCount: 3, durationMs: 10 * minute };

/** Replaces whitespace, control and bidi characters with a space. The length limit fits a schedule's longest note. */
export const sanitizeLine = (text: string): string =>
  truncateText(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim(), 2200);

export interface CheckResult {
  state: WatchState;
  nextAt: number;
  /** `isChange` is false for a line about failure or recovery, which wakes no agent. */
  line?: { text: string; isChange: boolean };
}

function buildFailureResult({ target, state }: WatchRow, error: unknown, now: number): CheckResult {
  const magentaError = error instanceof MagentaError ? error : undefined;
  const reason = magentaError?.message ?? "The check failed. The server's log has the cause.";
  const { count: previousCount = 0, since = now, said: wasReported = false } = state.failure ?? {};
  const count = previousCount + 1;
  const shouldReport =
    !wasReported && count >= failureReportThreshold.checkCount && now - since >= failureReportThreshold.durationMs;
  return {
    state: { ...state, failure: { why: reason, count, since, said: wasReported || shouldReport } },
    nextAt: now + (magentaError?.retryAfter ? magentaError.retryAfter * 1000 : getBackoffMs(count, minute, hour)),
    line: shouldReport ? { text: `${target} cannot be checked. ${reason}`, isChange: false } : undefined,
  };
}

/** Never rejects: a failure is returned in `state.failure`. */
export async function checkWatch(
  { record, log, sources }: WatchContext,
  clients: SourceClients,
  watch: WatchRow,
): Promise<CheckResult> {
  const source = sources[watch.source];
  const { reading: previous, failure } = watch.state;
  try {
    const reading = record.redactor.redactValue(await source.read(watch, clients, previous));
    const outcome = {
      state: { reading, checkedAt: clients.now() },
      nextAt: source.getNextCheckTime(watch, reading, clients),
    };
    const change = previous === undefined ? undefined : source.describeChange(watch.target, previous, reading);
    if (change) return { ...outcome, line: { text: change, isChange: true } };
    if (failure?.said) return { ...outcome, line: { text: `${watch.target} can be checked again.`, isChange: false } };
    return outcome;
  } catch (error) {
    if (!(error instanceof MagentaError)) log.error(error);
    return buildFailureResult(watch, error, clients.now());
  }
}
