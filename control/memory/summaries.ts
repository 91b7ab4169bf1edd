// A Mood's rolling summary. The wake rules decide when a new one is written.
import type { SummaryState } from '../../protocol/api/agents.ts';
import { harnessCapabilities } from '../../protocol/config/harness.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { EventOf } from '../../protocol/events.ts';
import type { Context } from '../context.ts';
import { type MoodRow, requireOpenMood } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { maxSeq, selectEvents } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { resolveSettings } from '../settings/settings.ts';

/** Finds the newest summary of `mood` that covers only events before the seq `before`. */
export function findLatestSummary(sql: Sql, mood: number, before = maxSeq): EventOf<'summary'> | undefined {
  const [event] = selectEvents(
    sql,
    'WHERE e.seq = (SELECT max(seq) FROM summaries WHERE mood = ? AND last < ?)',
    mood,
    before,
  );
  return event?.kind === 'summary' ? event : undefined;
}

export function getSummaryState(sql: Sql, mood: number): SummaryState {
  const summary = findLatestSummary(sql, mood);
  const query =
    "SELECT count(*) count FROM (SELECT 1 FROM events WHERE mood = ? AND kind = 'message' AND seq > ? LIMIT 1000)";
  return {
    summary,
    since: sql.get<{ count: number }>(query, mood, summary?.last ?? 0)?.count ?? 0,
    pending: sql.get('SELECT 1 FROM talk WHERE mood = ? AND summaryWanted', mood) !== undefined,
  };
}

export function requestSummary(context: Context, tx: Transaction, mood: MoodRow, author: string): void {
  const { since, pending } = getSummaryState(tx, mood.key);
  if (since === 0 || pending) return;
  requireOpenMood(mood);
  const agentSettings = context.config().agents.map(({ name }) => resolveSettings(context, name, mood.key));
  if (
    !agentSettings.some(({ summaries, harness }) => summaries && harness && harnessCapabilities[harness].hasLookTier)
  ) {
    throw new MagentaError(
      'conflict',
      'No agent keeps summaries here. That needs the `summaries` setting, and a harness with a look tier.',
    );
  }
  tx.append(mood.key, { kind: 'summary_requested', author, text: '' });
}
