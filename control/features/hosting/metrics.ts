import { version } from '../../../protocol/version.ts';
import type { Caller } from '../../access/callers.ts';
import { getLastSeq } from '../../record/events.ts';
import type { StatusContext } from './status.ts';
import { buildStatus } from './status.ts';

type Sample = [value: number | boolean, labels?: Record<string, string>];

const toTimestampSamples = (time?: string): Sample[] => (time ? [[Date.parse(time) / 1000]] : []);

function formatMetric(name: string, help: string, samples: Sample[]): string {
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  const lines = samples.map(([value, labels = {}]) => {
    // Labels are names of agents and containers, so JSON's quoting is Prometheus's.
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
    return `magenta_${name}${pairs.length > 0 ? `{${pairs.join()}}` : ''} ${Number(value)}\n`;
  });
  return `# HELP magenta_${name} ${help}\n# TYPE magenta_${name} ${type}\n${lines.join('')}`;
}

/** In Prometheus's text format. */
export function formatMetrics(context: StatusContext, caller: Caller): string {
  const { record, subscribers, hosting } = context;
  const { workers, containers, disks, previews, lastBackup, backup } = buildStatus(context, caller);
  const turns = record.sql.all<{ agent: string; outcome: string; count: number }>(
    'SELECT agent, outcome, count(*) AS count FROM turns WHERE outcome IS NOT NULL GROUP BY agent, outcome',
  );
  const metrics: [name: string, help: string, samples: Sample[]][] = [
    ['info', 'The version.', [[1, { version }]]],
    ['events_total', 'Events in the record.', [[getLastSeq(record.sql)]]],
    ['turns_total', 'Turns that have ended.', turns.map(({ count, ...labels }) => [count, labels])],
    ['readers', 'Open live sockets.', [[subscribers.count]]],
    ['worker_online', 'Whether it is connected.', workers.map(({ name, online }) => [online, { name }])],
    ['worker_busy', 'Whether it is in a turn.', workers.map(({ name, busy }) => [busy, { name }])],
    ['container_running', 'Whether it runs.', containers.map(({ name, state }) => [state === 'running', { name }])],
    ['previews', 'Previews that the keeper runs.', [[previews.length]]],
    ['host_problems', 'What does not match magenta.yaml.', [[hosting.reportedStatus.problems.length]]],
    ['disk_free_bytes', 'Free space.', disks.map(({ holds, freeBytes }) => [freeBytes, { holds }])],
    ['last_backup_seconds', 'Unix time of the last whole `magenta backup`.', toTimestampSamples(backup?.at)],
    ['backup_failed', 'Whether its last run failed, or skipped files.', [[backup?.failedAt !== undefined]]],
    ['last_work_backup_seconds', "Unix time of the keeper's last round of backups.", toTimestampSamples(lastBackup)],
    ['resident_memory_bytes', "Control's memory.", [[process.memoryUsage.rss()]]],
  ];
  return metrics.map((parts) => formatMetric(...parts)).join('');
}
