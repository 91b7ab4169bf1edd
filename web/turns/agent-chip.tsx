// An agent's chip in the Mood bar: its listening mode, its context usage and the hush menu.
import { useState } from 'preact/hooks';
import type { MoodState } from '../../protocol/api/core.ts';
import { useApp } from '../app/app-context.ts';
import { buildMemoryUrl, buildSettingsUrl } from '../app/route.ts';
import { formatExpiry, listeningLabels } from '../settings/setting-labels.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatNumber } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon, type IconName } from '../ui/icon.tsx';
import { SegmentedControl } from '../ui/tabs.tsx';

type Agent = MoodState['agents'][number];

interface Props {
  agent: Agent;
  slug: string;
}

const listeningModes: { mode: Agent['listening']; icon: IconName; description: string }[] = [
  { mode: 'listening', icon: 'spark', description: 'May speak unasked' },
  { mode: 'mentions', icon: 'at', description: 'Only answers' },
  { mode: 'hushed', icon: 'hush', description: 'Mentions wait too' },
];

const durations: [minutes: number | undefined, label: string][] = [
  [60, '1 hour'],
  [120, '2 hours'],
  [undefined, 'Until changed'],
];

const getContextPercent = ({ context }: Agent): number | undefined =>
  context?.windowTokens ? Math.min(100, Math.round((100 * context.usedTokens) / context.windowTokens)) : undefined;

export function AgentChip({ agent, slug, isWorking }: Props & { isWorking: boolean }) {
  const [anchor, setAnchor] = useState<HTMLElement>();
  const contextPercent = getContextPercent(agent);
  const labelParts = [
    contextPercent !== undefined && `${contextPercent}% of context used`,
    isWorking && 'at work',
    listeningLabels[agent.listening] + formatExpiry(agent.until),
  ];
  const label = `${agent.name}: ${labelParts.filter(Boolean).join(', ')}`;
  return (
    <li>
      <button
        type="button"
        class={isWorking ? 'chip working' : 'chip'}
        style={{ '--full': contextPercent === undefined ? undefined : `${contextPercent}%` }}
        data-listening={agent.listening}
        aria-haspopup="dialog"
        aria-label={label}
        title={label}
        onClick={(event) => setAnchor(event.currentTarget)}
      >
        <Avatar name={agent.name} is="agent" />
        <span class="chip-name">
          {agent.name} {contextPercent !== undefined && <small>{contextPercent}%</small>}
        </span>
        {agent.listening !== 'listening' && <Icon name={agent.listening === 'hushed' ? 'hush' : 'at'} />}
      </button>
      {anchor && <HushMenu agent={agent} slug={slug} anchor={anchor} onClose={() => setAnchor(undefined)} />}
    </li>
  );
}

function HushMenu({ agent, slug, anchor, onClose }: Props & { anchor: HTMLElement; onClose(): void }) {
  const { client, permissions } = useApp();
  const { failure, run } = useAction();
  const [minutes, setMinutes] = useState<number | undefined>(60);
  const { name, listening, until, context } = agent;
  const contextPercent = getContextPercent(agent);
  const scope = { agent: name, mood: slug };
  const setListeningMode = (value: string) =>
    run(() => client.changeSetting({ ...scope, name: 'listening', value, minutes }).then(onClose));
  return (
    <Dialog title={name} variant="menu" anchor={anchor} onClose={onClose}>
      <div class="hush">
        <header>
          <strong>{name}</strong>
          <p>
            Here: {listeningLabels[listening]}
            {formatExpiry(until)}
          </p>
          {context && contextPercent !== undefined && (
            <>
              <progress aria-label="Context" max={100} value={contextPercent} />
              <p>
                Context {contextPercent}% full: {formatNumber(context.usedTokens)} of{' '}
                {formatNumber(context.windowTokens)} tokens
              </p>
            </>
          )}
        </header>
        {permissions.value.canManageMoods && (
          <div>
            <SegmentedControl label="For how long" options={durations} selected={minutes} onSelect={setMinutes} />
            {listeningModes.map(({ mode, icon, description }) => (
              <button
                key={mode}
                type="button"
                class="menu-item"
                aria-current={mode === listening}
                onClick={() => setListeningMode(mode)}
              >
                <Icon name={icon} />
                <span class="mode">{listeningLabels[mode]}</span> <small>{description}</small>
              </button>
            ))}
            <ErrorMessage text={failure} />
          </div>
        )}
        <div>
          <a class="menu-item" href={buildSettingsUrl(scope)}>
            <Icon name="sliders" />
            Its settings here
          </a>
          <a class="menu-item" href={buildMemoryUrl(slug)}>
            <Icon name="layers" />
            Heaps and eras
          </a>
        </div>
      </div>
    </Dialog>
  );
}
