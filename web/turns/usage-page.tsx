import { useMemo, useState } from 'preact/hooks';
import type { SpendingReport } from '../../protocol/api/agents.ts';
import { getCausePolicy } from '../../protocol/causes.ts';
import type { Cause } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { coalesceRequests } from '../app/resource.ts';
import { buildSettingsUrl } from '../app/route.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCost, formatCount, formatNumber } from '../ui/format.ts';
import { useAsyncData, useDocumentTitle } from '../ui/hooks.ts';
import { SegmentedControl } from '../ui/tabs.tsx';
import { PageBody, TopBar } from '../ui/top-bar.tsx';
import { SpendChart, seriesColourCount } from './spend-chart.tsx';
import { buildSeries, formatSpend, type GroupKey, listDays, sumRows } from './spending.ts';
import './usage.css';

const groupLabels: Record<GroupKey, string> = { agent: 'Agent', mood: 'Mood', cause: 'Cause' };

export function UsagePage() {
  const { client, moods, configVersion } = useApp();
  const [days, setDays] = useState(30);
  const [groupKey, setGroupKey] = useState<GroupKey>('agent');
  const loadSpending = useMemo(
    () => coalesceRequests(async (days: number) => ({ days, ...(await client.spending(days)) })),
    [],
  );
  const { data, failure } = useAsyncData(
    () => loadSpending(days),
    [days, moods.turnEndVersion.value, configVersion.value],
  );
  useDocumentTitle('Usage');
  return (
    <>
      <TopBar title="Usage" />
      <PageBody>
        <div class="filters usage-filters">
          <SegmentedControl
            label="Split by"
            options={Object.entries(groupLabels) as [GroupKey, string][]}
            selected={groupKey}
            onSelect={setGroupKey}
          />
          <select aria-label="Period" value={days} onChange={(event) => setDays(Number(event.currentTarget.value))}>
            {[7, 30, 90].map((count) => (
              <option key={count} value={count}>
                Last {count} days
              </option>
            ))}
          </select>
        </div>
        <ErrorMessage text={failure} />
        {data && <SpendReport rows={data.rows} days={data.days} groupKey={groupKey} />}
        {data && <Budgets budgets={data.budgets} />}
      </PageBody>
    </>
  );
}

function SpendReport({ rows, days, groupKey }: Pick<SpendingReport, 'rows'> & { days: number; groupKey: GroupKey }) {
  const { moods } = useApp();
  if (rows.length === 0) return <p class="empty">No agent has taken a turn in these {days} days.</p>;
  const nameGetters = {
    agent: (key: string) => key,
    mood: moods.getTitle,
    cause: (key: string) => getCausePolicy(key as Cause).usageLabel,
  };
  const series = buildSeries(rows, groupKey).map((group) => ({
    ...group,
    name: nameGetters[groupKey](group.key) ?? group.key,
  }));
  const total = sumRows(rows);
  return (
    <>
      <p class="total">
        <strong>{total.unknown === total.turns ? 'Unknown' : formatCost(total.costUsd)}</strong>{' '}
        {total.unknown < total.turns && `for ${formatCount(total.turns - total.unknown, 'turn')}`}
        {total.unknown > 0 &&
          `${total.unknown < total.turns ? ', and an unknown sum ' : ''}for ${formatCount(total.unknown, 'turn')} with no price`}
      </p>
      <SpendChart series={series} days={listDays(rows, days, Date.now())} />
      <table class="spend" aria-label="Totals">
        <thead>
          <tr>
            <th scope="col">{groupLabels[groupKey]}</th>
            <th scope="col">Turns</th>
            <th scope="col">Tokens</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {series.map(({ key, name, totals }, index) => (
            <tr key={key}>
              <th scope="row">
                <span class={`swatch series-${Math.min(index, seriesColourCount)}`} />
                {name}
              </th>
              <td>{formatNumber(totals.turns)}</td>
              <td>{totals.tokens.toLocaleString('en', { notation: 'compact' })}</td>
              <td>{formatSpend(totals)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

const Budgets = ({ budgets }: Pick<SpendingReport, 'budgets'>) => (
  <section class="page-section budgets" aria-label="Budgets">
    <h2>Budgets, over the last 24 hours</h2>
    <dl>
      {budgets.map(({ agent, is, spentUsd, capUsd }) => (
        <div key={`${agent} ${is}`}>
          <dt>
            <strong>{agent}</strong> {is} {spentUsd >= capUsd && <span class="tag failed">spent</span>}
          </dt>
          <dd>
            {formatCost(spentUsd)} of {formatCost(capUsd)}
            <progress aria-label="Spent" max={capUsd || 1} value={capUsd ? spentUsd : 1} />
          </dd>
        </div>
      ))}
    </dl>
    <p class="hint">
      Costs are the harness's own figures, at list prices. In a budget, a turn of unknown cost counts as what is set
      aside for a look. The amounts are in the{' '}
      <a class="link" href={buildSettingsUrl({})}>
        settings
      </a>
      .
    </p>
  </section>
);
