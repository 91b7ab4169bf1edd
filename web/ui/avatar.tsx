import type { Member } from '../../protocol/api/core.ts';
import { useApp } from '../app/app-context.ts';
import { Icon } from './icon.tsx';

const hueCount = 6;
const getHueIndex = (name: string): number =>
  [...name].reduce((sum, character) => sum + character.charCodeAt(0), 0) % hueCount;

/** The first agent uses the accent colour. Each later agent takes the next of `hueCount` hues. */
function AgentAvatar({ name }: { name: string }) {
  const agents = useApp().me.value?.members.filter(({ is }) => is === 'agent') ?? [];
  const agentIndex = agents.findIndex((agent) => agent.name === name);
  return (
    <span
      class={agentIndex > 0 ? `avatar avatar-agent hue-${(agentIndex - 1) % hueCount}` : 'avatar avatar-agent'}
      aria-hidden="true"
    >
      <Icon name="spark" />
    </span>
  );
}

export const Avatar = ({ name, is }: Member) =>
  is === 'agent' ? (
    <AgentAvatar name={name} />
  ) : (
    <span class={`avatar hue-${getHueIndex(name)}`} aria-hidden="true">
      {[...name][0]}
    </span>
  );
