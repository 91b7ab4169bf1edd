// A paged list of events from any Mood, newest first, each linked to its position in the timeline.
import { useState } from 'preact/hooks';
import type { EventList } from '../../protocol/api/core.ts';
import type { Event } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { buildEventUrl } from '../app/route.ts';
import { formatToolName } from '../turns/activity.ts';
import { Avatar } from '../ui/avatar.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAsyncData } from '../ui/hooks.ts';
import { findNextCursor } from '../ui/paging.ts';
import { buildSnippet } from '../ui/text-matching.ts';

const pageSize = 30;

interface Props {
  load(page: { before?: number; limit: number }): Promise<EventList>;
  /** The first page is reloaded when one of these values changes. */
  dependencies: unknown[];
  /** The words to highlight. */
  query?: string;
  isUnread?(event: Event): boolean;
  emptyText: string;
  before?: number;
}

export function SearchResults(props: Props) {
  const { load, dependencies, query = '', isUnread, emptyText, before } = props;
  const editVersion = useApp().moods.editVersion.value;
  const { data, failure } = useAsyncData(
    () => load({ before, limit: pageSize }),
    [editVersion, ...(before ? [] : dependencies)],
  );
  const [requestedBefore, setRequestedBefore] = useState<number>();
  if (!data) return <ErrorMessage text={failure} />;
  const lastSeq = findNextCursor(data.events, pageSize);
  return (
    <>
      {data.events.length === 0 && !before && (
        <p class="empty" role="status">
          {emptyText}
        </p>
      )}
      {data.events.map((event) => (
        <SearchResult key={event.id} event={event} query={query} isUnread={!!isUnread?.(event)} />
      ))}
      {lastSeq && lastSeq === requestedBefore && (
        <SearchResults key={dependencies.join()} {...props} before={lastSeq} />
      )}
      {lastSeq && lastSeq !== requestedBefore && (
        <button type="button" class="button load-more" onClick={() => setRequestedBefore(lastSeq)}>
          Show older
        </button>
      )}
    </>
  );
}

function getTagLabel(event: Event): string | undefined {
  if (event.kind === 'tool_call') return formatToolName(event.tool);
  if (event.kind === 'tool_result') return 'result';
  if (event.kind === 'card') return 'to approve';
  if (event.kind === 'thought') return 'thinking';
  return event.kind === 'turn_ended' && event.outcome === 'failure' ? 'failed' : undefined;
}

export function SearchResult({ event, query, isUnread }: { event: Event; query: string; isUnread: boolean }) {
  const mood = useApp().moods.bySlug.value.get(event.mood);
  const tag = getTagLabel(event);
  return (
    <a class="search-result" href={buildEventUrl(event)}>
      <Avatar name={event.author} is={event.kind === 'message' ? event.by : 'agent'} />
      <span class="search-result-heading">
        <strong>{event.author}</strong> <bdi class="truncated">in {mood?.title ?? event.mood}</bdi>
        {tag && <span class="tag">{tag}</span>}
        {isUnread && <span class="tag new">new</span>}
        <time dateTime={event.at}>{formatDateTime(event.at)}</time>
      </span>
      <span dir="auto">
        {buildSnippet(event.text || 'An attachment', query).map((part, index) =>
          index % 2 ? <mark key={index}>{part}</mark> : part,
        )}
      </span>
    </a>
  );
}
