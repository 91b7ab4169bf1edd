import { useMemo } from 'preact/hooks';
import { getErrorMessage } from '../../protocol/errors.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts, buildMoodTree, getAncestry, type MoodListItem, type MoodTreeNode } from '../app/mood-list.ts';
import { buildMoodUrl, buildSocialUrl, type Route } from '../app/route.ts';
import { NewMoodButton } from '../moods/new-mood.tsx';
import { Avatar } from '../ui/avatar.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { ErrorMessage, Logo } from '../ui/fallbacks.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import { MoodSwitcher } from './mood-switcher.tsx';

export function Sidebar({ route }: { route: Route }) {
  const { userName, permissions, moods, mentionCount, socialAgentList } = useApp();
  const currentMood = 'slug' in route ? moods.bySlug.value.get(route.slug) : undefined;
  const path = getAncestry(moods.byKey.value, currentMood?.key).map(({ key }) => key);
  const tree = buildMoodTree(moods.all.value);
  const activeNodes = tree.filter(({ mood }) => !mood.archived);
  const archivedNodes = tree.filter(({ mood }) => mood.archived);
  const renderPageLink = (page: Route['page'], url: string, icon: IconName, label: string, count = 0) => (
    <a class="sidebar-row mood-link" href={url} aria-current={route.page === page ? 'page' : undefined}>
      <Icon name={icon} />
      <span class="truncated">{label}</span>
      {count > 0 && <CountBadge count={count} label="unread" isUrgent />}
    </a>
  );
  return (
    <nav class="sidebar" aria-label="Moods">
      <div class="sidebar-top">
        <a class="brand" href="/moods/">
          <Logo />
          Magenta
        </a>
        <MoodSwitcher />
      </div>
      {userName.value && renderPageLink('inbox', '/inbox', 'inbox', 'Inbox', mentionCount.value)}
      {renderPageLink('search', '/search', 'search', 'Search')}
      {socialAgentList.data.value?.map(({ agent }) => (
        <a
          key={agent}
          class="sidebar-row mood-link"
          href={buildSocialUrl(agent)}
          aria-current={route.page === 'social' && route.agent === agent ? 'page' : undefined}
        >
          <Icon name="globe" />
          <span class="truncated">{agent} in public</span>
        </a>
      ))}
      {userName.value && renderPageLink('usage', '/usage', 'chart', 'Usage')}
      {renderPageLink('settings', '/moods/settings/', 'sliders', 'Settings')}
      {renderPageLink('status', '/status/', 'status', 'Status')}
      <div class="sidebar-heading">
        <h2>Moods</h2>
        {permissions.value.canCreateMoods && (
          <NewMoodButton class="icon-button" label="New Mood">
            <Icon name="plus" />
          </NewMoodButton>
        )}
      </div>
      <div class="sidebar-list">
        {!!moods.loadError.value && (
          <div class="sidebar-note">
            <ErrorMessage text={getErrorMessage(moods.loadError.value)} />
            <button type="button" class="button" onClick={moods.start}>
              Try again
            </button>
          </div>
        )}
        {moods.state.value && activeNodes.length === 0 && <p class="sidebar-note">No open Moods.</p>}
        <MoodTree nodes={activeNodes} currentPath={path} />
        {archivedNodes.length > 0 && (
          <Disclosure class="archived" summary={`Archived (${archivedNodes.length})`}>
            {() => <MoodTree nodes={archivedNodes} currentPath={path} />}
          </Disclosure>
        )}
      </div>
      {userName.value ? (
        <a class="sidebar-row account" href="/devices">
          <Avatar name={userName.value} is="person" />
          <strong>{userName.value}</strong> <span>Devices</span>
        </a>
      ) : (
        <a class="sidebar-row account" href="/login">
          <span>Signed out</span> <strong>Sign in</strong>
        </a>
      )}
    </nav>
  );
}

interface Props {
  nodes: MoodTreeNode[];
  /** The keys of the current Mood and its ancestors. */
  currentPath: number[];
}

function MoodTree({ nodes, currentPath }: Props) {
  const unread = useApp().unread.data.value;
  return (
    <ul>
      {nodes.map(({ mood, threads }) => {
        const { unread: posts = 0, mentions = 0 } = unread?.get(mood.key) ?? {};
        return (
          <li key={mood.key}>
            <MoodLink
              mood={mood}
              isCurrent={mood.key === currentPath.at(-1)}
              unreadCount={posts}
              mentionCount={mentions}
            />
            {threads.length > 0 && (
              <ThreadTree nodes={threads} currentPath={currentPath} isExpanded={currentPath.includes(mood.key)} />
            )}
          </li>
        );
      })}
    </ul>
  );
}

/** Closed threads are collapsed, and listed only if `isExpanded`: their parent is in `currentPath`. */
function ThreadTree({ nodes, currentPath, isExpanded }: Props & { isExpanded: boolean }) {
  const { visible = [], closed = [] } = Object.groupBy(nodes, ({ isOpen, mood }) =>
    isOpen || currentPath.includes(mood.key) ? 'visible' : 'closed',
  );
  return (
    <div class="threads">
      <MoodTree nodes={visible} currentPath={currentPath} />
      {isExpanded && closed.length > 0 && (
        <Disclosure class="closed-threads" summary={`Closed (${closed.length})`}>
          {() => <MoodTree nodes={closed} currentPath={currentPath} />}
        </Disclosure>
      )}
    </div>
  );
}

const MoodLink = ({
  mood,
  isCurrent,
  unreadCount,
  mentionCount,
}: {
  mood: MoodListItem;
  isCurrent: boolean;
  unreadCount: number;
  mentionCount: number;
}) =>
  useMemo(
    () => (
      <a
        class={unreadCount > 0 ? 'sidebar-row mood-link unread' : 'sidebar-row mood-link'}
        href={buildMoodUrl(mood.slug)}
        aria-current={isCurrent ? 'page' : undefined}
      >
        <Icon name={mood.thread ? (acceptsPosts(mood) ? 'thread' : 'check') : 'hash'} />
        <bdi class="truncated">{mood.title}</bdi>
        {mood.working.length > 0 && <span class="pulse" role="img" aria-label={`${mood.working.join(', ')} at work`} />}
        {mentionCount > 0 ? (
          <CountBadge count={mentionCount} label="for you" isUrgent />
        ) : (
          unreadCount > 0 && <CountBadge count={unreadCount} label="unread" />
        )}
      </a>
    ),
    [mood, isCurrent, unreadCount, mentionCount],
  );

const CountBadge = ({ count, label, isUrgent }: { count: number; label: string; isUrgent?: boolean }) => (
  <span class={isUrgent ? 'count urgent' : 'count'}>
    {count > 99 ? '99+' : count}
    <span class="visually-hidden"> {label}</span>
  </span>
);
