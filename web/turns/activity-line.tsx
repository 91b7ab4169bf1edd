import { useEffect, useState } from 'preact/hooks';
import type { RunningTurn } from '../../protocol/api/core.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import { isUnaskedTurn } from '../app/unasked-turn.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDuration, formatTime } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { describeActivity } from './activity.ts';

export const ActivityLine = ({ store, mood }: { store: MoodStore; mood: OpenMood }) => (
  <ul class="activity" aria-label="Activity">
    {mood.turns.map((turn) => !isUnaskedTurn(turn) && <RunningTurnItem key={turn.id} store={store} turn={turn} />)}
    {mood.holds.map(({ agent, text, until, unasked }) => (
      <li key={agent} class={unasked ? 'unasked' : undefined}>
        {!unasked && <Icon name="clock" />}
        <span>
          {unasked ? `${agent} is not looking unasked` : [<strong key="agent">{agent}</strong>, ' · held']}: {text}
          {until && ` · until about ${formatTime(until)}`}
        </span>
      </li>
    ))}
    {acceptsPosts(mood) && <TypingIndicator names={store.typingNames.value} />}
  </ul>
);

const listFormat = new Intl.ListFormat('en');

const TypingIndicator = ({ names }: { names: string[] }) =>
  names.length > 0 ? (
    <li class="typing-indicator">
      {names.length > 3 ? 'Several people' : listFormat.format(names)} {names.length === 1 ? 'is' : 'are'} typing…
    </li>
  ) : null;

function RunningTurnItem({ store, turn }: { store: MoodStore; turn: RunningTurn }) {
  const { client, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const state = store.state.value;
  if (!state) return null;
  return (
    <li>
      <span class="pulse" />
      <span>
        <strong>{turn.agent}</strong> · {describeActivity(state, turn.id)} · <ElapsedTime startedAt={turn.startedAt} />
      </span>
      <ErrorMessage text={failure} />
      {permissions.value.canManageMoods && (
        <button
          type="button"
          class="button small"
          aria-label={`Stop ${turn.agent}`}
          disabled={busy}
          onClick={() => run(() => client.stop(state.mood.slug, turn.agent))}
        >
          <Icon name="stop" />
          Stop
        </button>
      )}
    </li>
  );
}

function ElapsedTime({ startedAt }: { startedAt: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span role="timer">{formatDuration(now - Date.parse(startedAt))}</span>;
}
