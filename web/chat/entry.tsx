import type { ComponentChildren } from 'preact';
import type { Member } from '../../protocol/api/core.ts';
import type { Event } from '../../protocol/events.ts';
import { buildPermalink, buildRowId } from '../app/route.ts';
import { Avatar } from '../ui/avatar.tsx';
import { formatBlockHeight, formatDateTimeAndHeight, formatTime } from '../ui/format.ts';

interface EntryProps extends Member {
  id: string;
  /** Undefined while the message is streaming or being sent. */
  event?: Event;
  /** The block height of `event`. */
  height?: number;
  isContinuation: boolean;
  isTarget?: boolean;
  /** The origin of a message that was not posted directly in the chat. */
  origin?: string;
  /** Rendered above the header. */
  contextLine?: ComponentChildren;
  onHoverChange?(isHovered: boolean): void;
  children: ComponentChildren;
}

export function Entry(props: EntryProps) {
  const { id, name, is, event, height, isContinuation, isTarget, origin, contextLine, onHoverChange, children } = props;
  const time = event && (
    <a class="time" href={buildPermalink({ mood: event.mood, id })} title={formatDateTimeAndHeight(event.at, height)}>
      <time dateTime={event.at}>{formatTime(event.at)}</time>
    </a>
  );
  return (
    <article
      id={buildRowId(id)}
      class={isContinuation ? 'entry continuation' : 'entry'}
      aria-label={name}
      aria-current={isTarget}
      onPointerEnter={onHoverChange && (() => onHoverChange(true))}
      onPointerLeave={onHoverChange && (({ pointerType }) => pointerType === 'mouse' && onHoverChange(false))}
    >
      {contextLine}
      {isContinuation ? (
        time
      ) : (
        <header>
          <Avatar name={name} is={is} />
          <strong>{name}</strong> {is === 'agent' && <span class="tag">agent</span>}{' '}
          {origin && <span class="tag">{origin}</span>} {time}{' '}
          {!!height && <span class="time">{formatBlockHeight(height)}</span>}
        </header>
      )}
      {children}
    </article>
  );
}
