import type { SpendingReport } from '../../protocol/api/agents.ts';
import { isUnasked } from '../../protocol/causes.ts';
import { day } from '../clock.ts';
import type { Context } from '../context.ts';
import { listRecentTurns } from '../record/turns.ts';
import { sumCosts } from '../settings/budgets.ts';
import { resolveSettings } from '../settings/settings.ts';

/** The cost by day, agent, Mood and cause for the last `dayCount` days, including today, and each agent's budgets. */
export function readSpending(context: Context, dayCount: number): SpendingReport {
  const { record, clock, config } = context;
  const rows = record.sql.all<SpendingReport['rows'][number]>(
    `SELECT date(startedAt / 1000, 'unixepoch') day, agent, m.slug mood, cause, count(*) turns,
       total(costUsd) costUsd, count(*) - count(costUsd) unknown, sum(tokens) tokens
     FROM turns t JOIN moods m ON m.key = t.mood WHERE outcome IS NOT NULL AND startedAt >= ? GROUP BY 1, 2, 3, 4`,
    (Math.floor(clock.now() / day) - dayCount + 1) * day,
  );
  const budgets = config().agents.flatMap(({ name: agent }): SpendingReport['budgets'] => {
    const recentTurns = listRecentTurns(record.sql, agent, clock.now());
    const { unaskedUsdPerDay, mentionUsdPerDay } = resolveSettings(context, agent);
    return [
      {
        agent,
        is: 'unasked',
        spentUsd: sumCosts(recentTurns.filter(({ cause }) => isUnasked(cause))),
        capUsd: unaskedUsdPerDay,
      },
      {
        agent,
        is: 'mentions',
        spentUsd: sumCosts(recentTurns.filter(({ cause }) => !isUnasked(cause))),
        capUsd: mentionUsdPerDay,
      },
    ];
  });
  return { rows, budgets };
}
