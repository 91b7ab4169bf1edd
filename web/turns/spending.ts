// Aggregates the rows of the usage report by day and by series.
import type { SpendingReport } from '../../protocol/api/agents.ts';
import { formatCost, formatCount } from '../ui/format.ts';

type SpendingRows = SpendingReport['rows'];
export type GroupKey = 'agent' | 'mood' | 'cause';
export type Totals = Pick<SpendingRows[number], 'turns' | 'costUsd' | 'unknown' | 'tokens'>;

export function sumRows(rows: SpendingRows): Totals {
  const sumField = (field: keyof Totals) => rows.reduce((sum, row) => sum + row[field], 0);
  return {
    turns: sumField('turns'),
    costUsd: sumField('costUsd'),
    unknown: sumField('unknown'),
    tokens: sumField('tokens'),
  };
}

/** Formats the cost. Turns of unknown cost are reported separately, never as zero. */
export function formatSpend({ turns, costUsd, unknown }: Totals): string {
  if (turns === 0) return 'no turns';
  if (unknown === turns) return 'unknown';
  return formatCost(costUsd) + (unknown > 0 ? ` + ${formatCount(unknown, 'turn')} of unknown cost` : '');
}

/** Groups `rows` by `groupKey`, in descending order of cost. */
export const buildSeries = (
  rows: SpendingRows,
  groupKey: GroupKey,
): { key: string; rows: SpendingRows; totals: Totals }[] =>
  [...Map.groupBy(rows, (row) => row[groupKey])]
    .map(([key, groupRows]) => ({ key, rows: groupRows, totals: sumRows(groupRows) }))
    .sort((a, b) => b.totals.costUsd - a.totals.costUsd || a.key.localeCompare(b.key));

const millisecondsPerDay = 86_400_000;

/** Lists `dayCount` UTC dates, oldest first. The range covers all of `rows`, even if `now` is skewed. */
export function listDays(rows: SpendingRows, dayCount: number, now: number): string[] {
  const rowTimes = [...new Set(rows.map(({ day }) => Date.parse(day)))];
  const today = now - (now % millisecondsPerDay);
  const rangeMs = (dayCount - 1) * millisecondsPerDay;
  const lastDay = Math.max(Math.min(today, Math.min(...rowTimes) + rangeMs), ...rowTimes);
  return Array.from({ length: dayCount }, (_, index) =>
    new Date(lastDay - rangeMs + index * millisecondsPerDay).toISOString().slice(0, 10),
  );
}

/** Returns the smallest round amount that is at least `usd` and whose half is also round. */
export function getAxisMaximum(usd: number): number {
  const minimum = Math.max(usd, 0.02);
  const power = 10 ** Math.floor(Math.log10(minimum));
  return ([1, 2, 4, 6, 8].find((step) => step * power >= minimum) ?? 10) * power;
}
