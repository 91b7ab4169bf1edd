import { useEffect, useRef, useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import { buildMemoryUrl, buildSearchUrl, buildSettingsUrl } from '../app/route.ts';
import { isUnaskedTurn } from '../app/unasked-turn.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { AgentChip } from '../turns/agent-chip.tsx';
import { Avatar } from '../ui/avatar.tsx';
import { Menu } from '../ui/dialog.tsx';
import { Icon, IconButton } from '../ui/icon.tsx';
import { MoodBreadcrumb, TopBar } from '../ui/top-bar.tsx';

export function MoodBar({ store, mood, onArchive }: { store: MoodStore; mood: OpenMood; onArchive(): void }) {
  const { me, permissions, moods, router, isWorkPanelOpen } = useApp();
  const [anchor, setAnchor] = useState<HTMLElement>();
  const parent = mood.thread && moods.byKey.value.get(mood.thread.parent);
  const { canCreateMoods, canManageMoods, canRunCode, canModerate } = permissions.value;
  const isOpen = acceptsPosts(mood);
  const { createDialogOpener } = store;
  const breadcrumb = parent && <MoodBreadcrumb slug={parent.slug} title={parent.title} />;
  return (
    <TopBar title={mood.title} breadcrumb={breadcrumb}>
      <Participants store={store} mood={mood} />
      {canManageMoods && (
        <button
          type="button"
          class="button small work-toggle"
          aria-pressed={isWorkPanelOpen.value}
          onClick={() => {
            isWorkPanelOpen.value = !isWorkPanelOpen.value;
          }}
        >
          <Icon name="branch" />
          <span>Work</span>
        </button>
      )}
      <IconButton icon="more" label="More" onClick={setAnchor} />
      {anchor && (
        <Menu
          title="More"
          anchor={anchor}
          onClose={() => setAnchor(undefined)}
          items={[
            {
              icon: 'search',
              label: 'Search here',
              onSelect: () => router.navigate(buildSearchUrl({ q: '', mood: mood.slug })),
            },
            { icon: 'lines', label: 'Catch me up', onSelect: createDialogOpener({ kind: 'catch-up' }) },
            { icon: 'eye', label: 'Watchlist', onSelect: createDialogOpener({ kind: 'watchlist' }) },
            { icon: 'layers', label: 'Heaps and eras', onSelect: () => router.navigate(buildMemoryUrl(mood.slug)) },
            {
              icon: 'sliders',
              label: 'Settings',
              onSelect: () => router.navigate(buildSettingsUrl({ mood: mood.slug })),
            },
            canCreateMoods &&
              isOpen && { icon: 'thread', label: 'New thread', onSelect: createDialogOpener({ kind: 'thread' }) },
            canRunCode &&
              isOpen && { icon: 'branch', label: 'Clone a repo', onSelect: createDialogOpener({ kind: 'clone' }) },
            canManageMoods && { icon: 'edit', label: 'Rename', onSelect: createDialogOpener({ kind: 'rename' }) },
            canManageMoods &&
              mood.thread && { icon: 'move', label: 'Move', onSelect: createDialogOpener({ kind: 'move' }) },
            canManageMoods &&
              isOpen &&
              mood.thread && { icon: 'check', label: 'Close thread', onSelect: createDialogOpener({ kind: 'close' }) },
            canManageMoods && isOpen && !mood.thread && { icon: 'archive', label: 'Archive', onSelect: onArchive },
            canModerate &&
              !me.value?.az5 && {
                icon: 'stop',
                label: 'AZ5: stop everything',
                isDestructive: true,
                onSelect: createDialogOpener({ kind: 'az5' }),
              },
          ]}
        />
      )}
    </TopBar>
  );
}

const maxChips = 5;

/**
 * `min` prevents a busy loop if the client's clock is ahead. `max` stays below the limit of `setTimeout`, about 25
 * days.
 */
const refreshDelayMs = { min: 5000, max: 86_400_000 };

/** Returns the Mood's agents. Refetches them when a setting changes in any Mood, or expires, which emits no event. */
function useAgents({ agents, refreshAgents }: MoodStore) {
  const configVersion = useApp().configVersion.value;
  const initialVersion = useRef(configVersion);
  useEffect(() => void (configVersion !== initialVersion.current && refreshAgents()), [configVersion]);
  useEffect(() => {
    const nextExpiry = Math.min(...agents.value.flatMap(({ until }) => (until ? Date.parse(until) : [])));
    const timer = setTimeout(
      refreshAgents,
      Math.min(Math.max(nextExpiry - Date.now(), refreshDelayMs.min), refreshDelayMs.max),
    );
    return () => clearTimeout(timer);
  }, [agents.value]);
  return agents.value;
}

function Participants({ store, mood }: { store: MoodStore; mood: OpenMood }) {
  const agents = useAgents(store);
  const isWorking = (name: string) => mood.turns.some((turn) => turn.agent === name && !isUnaskedTurn(turn));
  const otherMembers = mood.participants
    .filter((member) => !agents.some(({ name }) => name === member.name))
    .toSorted((a, b) => a.name.localeCompare(b.name));
  const freeChipCount = Math.max(0, maxChips - agents.length);
  const overflowNames = otherMembers
    .slice(freeChipCount)
    .map(({ name }) => name)
    .join(', ');
  return (
    <ul class="chips" aria-label="Participants">
      {agents.map((agent) => (
        <AgentChip key={agent.name} agent={agent} slug={mood.slug} isWorking={isWorking(agent.name)} />
      ))}
      {otherMembers.slice(0, freeChipCount).map((member) => (
        <li key={member.name} class="chip" title={member.name}>
          <Avatar {...member} />
          <span class="chip-name">{member.name}</span>
        </li>
      ))}
      {overflowNames && (
        <li class="tag" title={overflowNames}>
          +{otherMembers.length - freeChipCount} <span class="visually-hidden">{overflowNames}</span>
        </li>
      )}
    </ul>
  );
}
