import { useApp } from '../app/app-context.ts';
import { buildPermalink } from '../app/route.ts';
import { formatExcerpt } from '../ui/format.ts';
import { useAsyncData } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import type { MoodStore } from './mood-store.ts';

/** A one-line preview of the replied-to message `id`, which is fetched if it is outside the loaded range. */
export function Quote({ id, store }: { id: string; store: MoodStore }) {
  const { client } = useApp();
  const loadedEvent = store.events.value.find((event) => event.id === id);
  const { data } = useAsyncData(
    async () => (loadedEvent ? undefined : client.event(id)),
    [id, !loadedEvent, !loadedEvent && store.editVersion.value],
  );
  const quotedEvent = loadedEvent ?? data;
  return (
    <a class="context-line" href={buildPermalink({ mood: store.mood.value?.slug ?? '', id })}>
      <Icon name="reply" />
      <span class="visually-hidden">In reply to </span>
      <strong>{quotedEvent?.author}</strong>{' '}
      <bdi class="truncated">{quotedEvent && (quotedEvent.erased ? 'Deleted.' : formatExcerpt(quotedEvent.text))}</bdi>
    </a>
  );
}
