import type { ComponentChildren } from 'preact';
import type { ServerStatus } from '../../protocol/api/status.ts';
import { useApp } from '../app/app-context.ts';
import { buildMoodUrl } from '../app/route.ts';
import { ExternalLink } from '../ui/external-link.tsx';
import { formatDateTime, formatGigabytes } from '../ui/format.ts';
import { useDocumentTitle, useStore } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { PageBody, TopBar } from '../ui/top-bar.tsx';
import { PreviewStateTag } from '../work/previews.tsx';
import { createStatusStore } from './status-store.ts';

export function StatusPage() {
  const { client, me } = useApp();
  const { status, isOffline } = useStore(() => createStatusStore(client.server));
  useDocumentTitle('Status');
  const problems = isOffline.value
    ? ['The server does not answer.']
    : status.value && listProblems(status.value, !!me.value?.az5);
  return (
    <>
      <TopBar title="Status" />
      <PageBody>
        {problems && (
          <div class={problems.length > 0 ? 'health-summary failed' : 'health-summary success'} role="status">
            <Icon name={problems.length > 0 ? 'alert' : 'check'} />
            <div>
              {problems.length > 0
                ? problems.map((problem) => <p key={problem}>{problem}</p>)
                : 'Everything is running.'}
            </div>
          </div>
        )}
        {status.value && !isOffline.value && <StatusSections status={status.value} />}
      </PageBody>
    </>
  );
}

const diskNames = { record: 'The record', moods: "The Moods' directories" };
const minFreeBytes = 1e9;

const listProblems = ({ workers, containers, disks, problems }: ServerStatus, isAz5Active: boolean): string[] => [
  ...(isAz5Active ? ['AZ5 has stopped the agents.'] : []),
  ...workers.filter(({ online }) => !online).map(({ name }) => `${name} is offline.`),
  ...containers
    .filter(({ state }) => state !== 'running')
    .map(({ name, state }) => `The container ${name} is ${state}.`),
  ...disks
    .filter(({ freeBytes }) => freeBytes < minFreeBytes)
    .map(({ holds }) => `${diskNames[holds]}: the disk is nearly full.`),
  ...problems,
];

const StateTag = ({ isHealthy, children }: { isHealthy: boolean; children: string }) => (
  <span class={isHealthy ? 'tag success' : 'tag failed'}>{children}</span>
);

const StatusSection = ({
  title,
  rows,
}: {
  title: string;
  rows: [name: ComponentChildren, value: ComponentChildren][];
}) =>
  rows.length > 0 ? (
    <section class="page-section" aria-label={title}>
      <h2>{title}</h2>
      <dl>
        {rows.map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </section>
  ) : null;

const MoodLink = ({ slug }: { slug: string }) => (
  <a dir="auto" href={buildMoodUrl(slug)}>
    {useApp().moods.getTitle(slug)}
  </a>
);

const StatusSections = ({ status }: { status: ServerStatus }) => (
  <>
    <StatusSection
      title="Workers"
      rows={status.workers.map(({ name, online, busy }) => [
        name,
        <StateTag key={name} isHealthy={online}>
          {online ? (busy ? 'at work' : 'online') : 'offline'}
        </StateTag>,
      ])}
    />
    <StatusSection
      title="Containers"
      rows={status.containers.map(({ name, state, waiting }) => [
        name,
        <>
          {waiting} <StateTag isHealthy={state === 'running'}>{state}</StateTag>
        </>,
      ])}
    />
    <StatusSection
      title="Previews"
      rows={status.previews.map(({ mood, url, state }) => [
        <MoodLink key={url} slug={mood} />,
        <>
          <ExternalLink url={url}>{url}</ExternalLink> <PreviewStateTag state={state} />
        </>,
      ])}
    />
    <StatusSection
      title="Disks"
      rows={status.disks.map(({ holds, freeBytes, totalBytes }) => [
        diskNames[holds],
        <>
          {formatGigabytes(freeBytes)} free of {formatGigabytes(totalBytes)}{' '}
          <progress aria-label="Used" max={totalBytes} value={totalBytes - freeBytes} />
        </>,
      ])}
    />
    <StatusSection
      title="Server"
      rows={[
        ['Version', status.version],
        ['Last backup of the record', status.backup?.at ? formatDateTime(status.backup.at) : 'None yet'],
        ['Last backup of work', status.lastBackup ? formatDateTime(status.lastBackup) : 'None since the start'],
      ]}
    />
  </>
);
