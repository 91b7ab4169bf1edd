import type { SpendingReport } from '../../protocol/api/agents.ts';
import { formatCost } from '../ui/format.ts';
import { formatSpend, getAxisMaximum, sumRows } from './spending.ts';

/** Series beyond this count share one grey. */
export const seriesColourCount = 5;

interface Props {
  series: { name: string; rows: SpendingReport['rows'] }[];
  days: string[];
}

const dateFormat = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });
const formatDay = (day: string): string => dateFormat.format(new Date(day));
const formatPercent = (fraction: number): string => `${fraction * 100}%`;

/** A stacked bar chart by day. Coordinates are percentages, so the chart fits any width without scaling its text. */
export function SpendChart({ series, days }: Props) {
  const remainingRows = series.slice(seriesColourCount).flatMap(({ rows }) => rows);
  const visibleSeries =
    remainingRows.length > 0
      ? [...series.slice(0, seriesColourCount), { name: 'Others', rows: remainingRows }]
      : series;
  const bars = days.map((day) => {
    const parts = visibleSeries.map(({ name, rows }) => ({ name, rows: rows.filter((row) => row.day === day) }));
    const total = sumRows(parts.flatMap(({ rows }) => rows));
    return { day, total, parts: parts.map(({ name, rows }) => ({ name, ...sumRows(rows) })) };
  });
  const axisMaximum = getAxisMaximum(Math.max(...bars.map(({ total }) => total.costUsd)));
  const hasKnownCost = bars.some(({ total }) => total.unknown < total.turns);
  const getY = (usd: number) => formatPercent(1 - usd / axisMaximum);
  const getX = (index: number) => formatPercent(index / days.length);
  const labelInterval = Math.ceil(days.length / 5);
  return (
    <figure class="chart">
      <svg aria-hidden="true">
        {[0, axisMaximum / 2, axisMaximum].map((usd) => (
          <g key={usd}>
            <line x2="100%" y1={getY(usd)} y2={getY(usd)} />
            <text x={-8} y={getY(usd)} dy={4} text-anchor="end">
              {hasKnownCost && `$${Number(usd.toPrecision(2))}`}
            </text>
          </g>
        ))}
        {bars.map(({ day, total, parts }, index) => {
          let stackedUsd = 0;
          return (
            <g key={day}>
              {parts.map((part, seriesIndex) => {
                stackedUsd += part.costUsd;
                return (
                  part.costUsd > 0 && (
                    <rect
                      key={seriesIndex}
                      class={`series-${seriesIndex}`}
                      x={getX(index + 0.15)}
                      width={getX(0.7)}
                      y={getY(stackedUsd)}
                      height={formatPercent(part.costUsd / axisMaximum)}
                    >
                      <title>{`${formatDay(day)}, ${part.name}: ${formatSpend(part)}, of ${formatCost(total.costUsd)}`}</title>
                    </rect>
                  )
                );
              })}
              {total.unknown > 0 && (
                <text class="unknown" x={getX(index + 0.5)} y={getY(total.costUsd)} dy={-5} text-anchor="middle">
                  ?
                </text>
              )}
              {(days.length - 1 - index) % labelInterval === 0 && (
                <text x={getX(index + 0.5)} y="100%" dy={18} text-anchor="middle">
                  {formatDay(day)}
                </text>
              )}
            </g>
          );
        })}
      </svg>
      <figcaption class="hint">
        Spend by day, in UTC.
        {bars.some(({ total }) => total.unknown > 0) && ' A ? marks a day with turns of unknown cost.'}
      </figcaption>
      <div class="visually-hidden">
        <table aria-label="Spend by day">
          <thead>
            <tr>
              {['Day', ...visibleSeries.map(({ name }) => name)].map((name, index) => (
                <th key={index} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {bars
              .filter(({ total }) => total.turns > 0)
              .map(({ day, parts }) => (
                <tr key={day}>
                  <th scope="row">{formatDay(day)}</th>
                  {parts.map((part, index) => (
                    <td key={index}>{formatSpend(part)}</td>
                  ))}
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}
