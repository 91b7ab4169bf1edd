import { signal } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import { createSocialClient, type PageQuery } from '../../protocol/client/social.ts';
import { subscribeToEvents } from '../app/live-store.ts';
import { createResource } from '../app/resource.ts';

/** Pressures and cooldowns change with time and emit no event, so they are polled. */
const pollIntervalMs = 30_000;

/**
 * Creates the store of `agent`. `version` is incremented when its data may have changed, and the views then refetch.
 */
export function createSocialStore(client: Client, agent: string, mood: string) {
  const version = signal(0);
  const invalidate = () => void version.value++;
  let unsubscribe: (() => void) | undefined;
  let pollTimer: ReturnType<typeof setInterval> | undefined;
  return {
    agent,
    api: createSocialClient(client, agent),
    version,
    start(): void {
      pollTimer = setInterval(() => document.hidden || invalidate(), pollIntervalMs);
      unsubscribe = subscribeToEvents(client, {
        mood,
        kinds: ['mood_archived', 'turn_ended'],
        signals: ['plugin_changed'],
        onFrame: invalidate,
        onSignal: invalidate,
        onConnection: (connected) => connected && invalidate(),
      });
    },
    stop(): void {
      clearInterval(pollTimer);
      unsubscribe?.();
    },
  };
}
export type SocialStore = ReturnType<typeof createSocialStore>;

const maxPageSize = 100;

/**
 * Loads the first `pageSize` items, and `pageSize` more at each `loadMore`. Requests one extra item to compute
 * `hasMore`.
 */
export function createPagedList<Item>(load: (page: PageQuery) => Promise<Item[]>, pageSize: number) {
  let requestedCount = pageSize;
  const resource = createResource(async () => {
    const count = requestedCount;
    const items: Item[] = [];
    for (let offset = 0; offset <= count && items.length === offset; offset += maxPageSize)
      items.push(...(await load({ offset, limit: Math.min(maxPageSize, count + 1 - offset) })));
    return { items: items.slice(0, count), hasMore: items.length > count };
  });
  function loadMore(): void {
    requestedCount += pageSize;
    resource.refresh();
  }
  return { ...resource, loadMore };
}
