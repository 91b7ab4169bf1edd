import { useMemo } from 'preact/hooks';
import type { EventOf } from '../../protocol/events.ts';
import { Entry } from '../chat/entry.tsx';
import { Message } from '../chat/message.tsx';
import type { MoodStore } from '../chat/mood-store.ts';
import type { Row } from '../chat/rows.ts';
import { SystemEventRow } from '../chat/system-event.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { ApprovalCard } from '../social/approval-card.tsx';
import { SilentTurns } from '../turns/silent-turns.tsx';
import { ToolsRequest } from '../turns/tools-request.tsx';
import { TurnLine } from '../turns/turn.tsx';
import { formatDate } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';

/** `buildRows` creates new rows at each event, so the view is memoized on the row's content. */
export function RowView({ row, store, isTarget }: { row: Row; store: MoodStore; isTarget: boolean }) {
  return useMemo(() => renderRow(row, store, isTarget), [row.event, row.isContinuation, isTarget, getRowVersion(row)]);
}

/** Returns a value that changes when the content of `row`, other than `row.event`, changes. */
function getRowVersion(row: Row): unknown {
  if (row.type === 'request') return row.approvedBy;
  if (row.type === 'card') return row.settlement;
  if (row.type !== 'turn') return row.type === 'silent-turns' && row;
  const { ended, steps, wokenBy, height } = row.turn;
  const isFinal = ended && !steps.some(({ event, result }) => event.erased || result?.erased);
  return isFinal ? `${steps.length} ${wokenBy.length} ${height}` : row;
}

function renderRow(row: Row, store: MoodStore, isTarget: boolean) {
  const { event, isContinuation } = row;
  const entryProps = { id: row.key, name: event.author, event, isContinuation, isTarget };
  switch (row.type) {
    case 'day':
      return <h2 class="day">{formatDate(event.at)}</h2>;
    case 'unread':
      return (
        <h2 id="m-unread" class="day unread-divider">
          New
        </h2>
      );
    case 'message':
      return (
        <Message
          event={row.event}
          isStreaming={!!row.isStreaming}
          store={store}
          isContinuation={isContinuation}
          isTarget={isTarget}
        />
      );
    case 'turn':
      return (
        <Entry {...entryProps} is="agent" height={row.turn.height}>
          <TurnLine turn={row.turn} store={store} isTarget={isTarget} />
        </Entry>
      );
    case 'turn-end':
      return (
        <Entry {...entryProps} is="agent">
          <TurnEndMessage event={row.event} />
        </Entry>
      );
    case 'silent-turns':
      return <SilentTurns silentTurns={row.silentTurns} store={store} />;
    case 'request':
      return <ToolsRequest event={row.event} approvedBy={row.approvedBy} />;
    case 'card':
      return <ApprovalCard event={row.event} settled={row.settlement} />;
    case 'system-event':
      return <SystemEventRow event={row.event} />;
  }
}

function TurnEndMessage({ event }: { event: EventOf<'turn_ended'> }) {
  const hasFailed = event.outcome === 'failure';
  return (
    <div class={hasFailed ? 'turn-end failed' : 'turn-end'}>
      <Icon name={hasFailed ? 'alert' : 'stop'} />
      <div>
        <Markdown text={event.text || (hasFailed ? 'The turn failed.' : 'The turn was stopped.')} />
      </div>
    </div>
  );
}
