// Turns with no message. Each is a dot that expands to its reason and steps.
import { useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { buildRowId } from '../app/route.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import type { SilentTurn } from '../chat/rows.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { formatCount, formatTime } from '../ui/format.ts';
import { TurnSteps } from './turn.tsx';

const dotClasses = { silence: 'silent', turn_ended: 'interrupted' };

const isScreening = (silentTurn: SilentTurn | undefined): boolean =>
  silentTurn?.event.kind === 'silence' && !!silentTurn.event.screen;

/** A step's permalink targets its turn, so the dot uses the turn's id where there is one. */
const getAnchorId = ({ event, turn }: SilentTurn): string => turn?.id ?? event.id;

function formatLabel({ event }: SilentTurn): string {
  if (event.kind === 'turn_ended')
    return `${event.author}'s look ${event.outcome === 'stop' ? 'was stopped' : 'failed'}`;
  return event.screen ? `Set aside by the screen for ${event.author}` : `${event.author} stayed silent`;
}

export function SilentTurns({ silentTurns, store }: { silentTurns: SilentTurn[]; store: MoodStore }) {
  const route = useApp().router.route.value;
  const targetId = route.page === 'mood' ? route.targetId : undefined;
  const [selection, setSelection] = useState<{ id: string | undefined }>();
  const expandedTurn = silentTurns.find(
    (silentTurn) => getAnchorId(silentTurn) === (selection ? selection.id : targetId),
  );
  return (
    <div class="aside silence" data-anchor>
      <div class="dots">
        {silentTurns.map((silentTurn, index) => (
          <button
            key={silentTurn.event.id}
            id={buildRowId(getAnchorId(silentTurn))}
            type="button"
            class={`dot ${isScreening(silentTurn) ? 'screen' : dotClasses[silentTurn.event.kind]}`}
            aria-label={formatLabel(silentTurn)}
            title={`${formatLabel(silentTurn)}${silentTurn.event.text && `: ${silentTurn.event.text}`}`}
            aria-expanded={silentTurn === expandedTurn}
            onClick={() => setSelection({ id: silentTurn === expandedTurn ? undefined : getAnchorId(silentTurn) })}
          >
            {isScreening(silentTurn) && !isScreening(silentTurns[index + 1]) && 'screen'}
          </button>
        ))}
      </div>
      {expandedTurn && <SilentTurnDetails key={expandedTurn.event.id} silentTurn={expandedTurn} store={store} />}
    </div>
  );
}

function SilentTurnDetails({ silentTurn, store }: { silentTurn: SilentTurn; store: MoodStore }) {
  const { event, turn } = silentTurn;
  return (
    <>
      <p class="hint">
        {formatLabel(silentTurn)} · {formatTime(event.at)}
      </p>
      <p class="reason" dir="auto">
        {event.text || 'It gave no reason.'}
      </p>
      {turn && (
        <Disclosure class="turn" summary={turn.steps.length > 0 ? formatCount(turn.steps.length, 'step') : 'Details'}>
          {() => <TurnSteps turn={turn} store={store} />}
        </Disclosure>
      )}
    </>
  );
}
