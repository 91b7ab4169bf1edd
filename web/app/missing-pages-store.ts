import { signal } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import { wikiBatchSize } from '../../protocol/wiki/accounts.ts';
import { coalesceCalls } from './resource.ts';

/** Tracks the linked wiki pages that do not exist. A title is in `titles` only after the wiki reports it missing. */
export function createMissingPagesStore(client: Client) {
  const titles = signal<ReadonlySet<string>>(new Set());
  const existingTitles = new Set<string>();
  /** The number of mounted links to each title. */
  const linkCounts = new Map<string, number>();
  const pendingTitles = new Set<string>();

  // One request at a time, so that a slow wiki cannot exhaust the browser's connections and block posts.
  const checkPendingTitles = coalesceCalls(async () => {
    while (pendingTitles.size > 0) {
      const batch = [...pendingTitles].slice(0, wikiBatchSize);
      const response = await client.missingPages(batch).catch(() => undefined);
      if (!response) return pendingTitles.clear();
      for (const title of batch) {
        pendingTitles.delete(title);
        if (!response.missing.includes(title)) existingTitles.add(title);
      }
      titles.value = new Set([...titles.value, ...response.missing].filter((title) => !existingTitles.has(title)));
    }
  });

  function enqueueTitle(title: string): void {
    if (existingTitles.has(title)) return;
    if (pendingTitles.size === 0) setTimeout(checkPendingTitles);
    pendingTitles.add(title);
  }

  // The user may have created a missing page in another tab, so recheck the mounted links on focus.
  addEventListener('focus', () => {
    for (const [title, linkCount] of linkCounts) if (linkCount > 0) enqueueTitle(title);
  });

  return {
    titles,
    /** Registers a mounted link to `title`. Returns the function that unregisters it. */
    registerLink(title: string): () => void {
      const addToLinkCount = (delta: number) => void linkCounts.set(title, (linkCounts.get(title) ?? 0) + delta);
      addToLinkCount(1);
      enqueueTitle(title);
      return () => addToLinkCount(-1);
    },
  };
}
