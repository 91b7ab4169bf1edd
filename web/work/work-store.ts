import type { Client } from '../../protocol/client/client.ts';
import { subscribeToEvents } from '../app/live-store.ts';
import { createResource } from '../app/resource.ts';

/** Keeps the repos and previews of `slug` current from `start` until `stop`. `after` is the seq of any past event. */
export function createWorkStore(client: Client, slug: string, after: number) {
  const repos = createResource(async () => {
    const [{ repos: clones }, { work }] = await Promise.all([client.repos(slug), client.work(slug)]);
    return { clones, work };
  });
  const previews = createResource(() => client.previews(slug));
  let unsubscribers: (() => void)[] = [];

  function refreshAll(): void {
    repos.refresh();
    previews.refresh();
  }

  return {
    repos,
    previews,
    start(): void {
      refreshAll();
      unsubscribers = [
        subscribeToEvents(client, {
          mood: slug,
          after,
          kinds: ['worktree_made', 'worktree_removed', 'branch_pushed', 'thread_closed', 'thread_moved', 'turn_ended'],
          signals: ['work_changed'],
          onFrame: repos.refresh,
          onSignal: repos.refresh,
          // Signals are not replayed, so refetch after a reconnection.
          onConnection: (connected) => connected && refreshAll(),
        }),
        // A root Mood and its threads share clones and ports, so these events may occur in any of them.
        subscribeToEvents(client, {
          after,
          kinds: ['repos_changed', 'thread_moved', 'preview_started', 'preview_ready', 'preview_ended'],
          onFrame: refreshAll,
        }),
      ];
    },
    stop(): void {
      for (const unsubscribe of unsubscribers) unsubscribe();
    },
  };
}
export type WorkStore = ReturnType<typeof createWorkStore>;
