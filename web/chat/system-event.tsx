import type { ComponentChildren } from 'preact';
import { describeSystemEvent } from '../../protocol/text/system-events.ts';
import { useApp } from '../app/app-context.ts';
import { buildMoodUrl, buildRowId } from '../app/route.ts';
import { formatSettingChange } from '../settings/setting-labels.ts';
import { ExternalLink } from '../ui/external-link.tsx';
import { renderInlineCode } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Icon, type IconName } from '../ui/icon.tsx';
import type { SystemEvent } from './rows.ts';

function ThreadLink({ thread, title }: { thread: number; title: string }) {
  const mood = useApp().moods.byKey.value.get(thread);
  return (
    <a class="link" href={mood && buildMoodUrl(mood.slug)}>
      {mood?.title ?? title}
    </a>
  );
}

const icons: Record<SystemEvent['kind'], IconName> = {
  mood_archived: 'archive',
  mood_renamed: 'edit',
  thread_opened: 'thread',
  thread_reopened: 'thread',
  thread_closed: 'check',
  branch_pushed: 'branch',
  repos_changed: 'branch',
  worktree_made: 'branch',
  worktree_removed: 'branch',
  preview_started: 'play',
  preview_ready: 'play',
  preview_ended: 'stop',
  operation_started: 'clock',
  operation_failed: 'alert',
  setting_changed: 'sliders',
  watch_added: 'eye',
  watch_removed: 'eye',
  watch_changed: 'eye',
  chain_stopped: 'info',
  notice: 'info',
};

const renderLink = (url: string | undefined, label: string) => (
  <ExternalLink key="link" url={url}>
    {label}
  </ExternalLink>
);

function renderContent(event: SystemEvent): ComponentChildren {
  if (event.kind === 'setting_changed') return renderInlineCode(formatSettingChange(event, 'this Mood'));
  const { text, subject = '' } = describeSystemEvent(event);
  switch (event.kind) {
    case 'thread_opened':
      return [text, <ThreadLink key="link" thread={event.thread} title={subject} />];
    case 'preview_started':
      return [text, <code key="command">{subject}</code>];
    case 'preview_ready':
      return [text, renderLink(event.url, subject)];
    case 'branch_pushed':
      return [`${text} `, renderLink(event.pullRequest, 'Open a pull request')];
    case 'watch_changed':
      return [`${text} `, renderLink(event.url, 'Open')];
    default:
      return renderInlineCode(text + subject);
  }
}

export function SystemEventRow({ event }: { event: SystemEvent }) {
  return (
    <p
      id={buildRowId(event.id)}
      class={`aside notice ${event.kind === 'operation_failed' ? 'failure' : ''}`}
      title={formatDateTime(event.at)}
      data-anchor
    >
      <Icon name={icons[event.kind]} />
      {renderContent(event)}
    </p>
  );
}
