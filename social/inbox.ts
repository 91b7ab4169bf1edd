// Stores the notifications of both platforms. Listing an item does not change its `state`; only a decision does.
import { z } from 'zod';
import type { PluginStateReader, PluginTransaction } from '../protocol/plugin/plugin.ts';
import { Platform } from '../protocol/social/api.ts';
import { defineCollection } from './context.ts';
import { createLimitSchema, formatNextCursor, offsetCursor } from './pagination.ts';
import { markRunAddressed } from './runs.ts';
import { day } from './time.ts';
import { markUntrusted, type ToolContext } from './tool.ts';

/** A notification that needs no reply, such as a like, is stored as `noted`. */
const InboxItemState = z.enum(['pending', 'queued', 'handled', 'ignored', 'noted']);

const InboxItem = z.object({
  /**
   * On Bluesky, the URI of the record that caused it. On Moltbook, the id of the agent's post that has new comments.
   */
  id: z.string(),
  platform: Platform,
  reason: z.string(),
  author: z.string(),
  /** Untrusted text. */
  text: z.string(),
  at: z.string(),
  /** The identifiers that the platform's tools take as input. */
  about: z.record(z.string(), z.union([z.string(), z.boolean()]).optional()),
  state: InboxItemState,
  why: z.string().default(''),
});
export type InboxItem = z.infer<typeof InboxItem>;

const buildTag = (platform: Platform, state: InboxItem['state']) => `${platform} ${state}`;

export const inbox = defineCollection({
  name: 'inbox',
  schema: InboxItem,
  tag: ({ platform, state }) => buildTag(platform, state),
});

/** Whether `at` is within 7 days of `now`. That is less than `retentionMs`, so a pruned item is never added again. */
export const isRecent = (at: string, now: number): boolean => Date.parse(at) > now - 7 * day;
const retentionMs = 30 * day;

export const findInboxItem = (state: PluginStateReader, id: string): InboxItem | undefined => state.get(inbox, id);

/** Appends `item`, and removes any earlier item with the same id. */
export function addInboxItem(tx: PluginTransaction, item: Omit<InboxItem, 'why'>): void {
  tx.remove(inbox, item.id);
  tx.put(inbox, item.id, { ...item, why: '' });
}

export const pruneInbox = (tx: PluginTransaction, now: number): void => tx.prune(inbox, now - retentionMs);

/** Does nothing if no item has `id`. */
export function setInboxItemState(tx: PluginTransaction, id: string, state: InboxItem['state'], reason: string): void {
  const item = findInboxItem(tx, id);
  if (item) tx.put(inbox, id, { ...item, state, why: reason });
}

export const countPendingItems = (state: PluginStateReader, platform?: Platform): number =>
  state.count(inbox, { tags: (platform ? [platform] : Platform.options).map((name) => buildTag(name, 'pending')) });

export const InboxQuery = z.strictObject({
  state: InboxItemState.default('pending').describe('Likes, reposts, follows and replies to others are `noted`.'),
  limit: createLimitSchema(20),
  cursor: offsetCursor,
});

/**
 * Builds the result of a notification tool. `pending` and `queued` items are listed oldest first, and others newest
 * first.
 */
export async function listInbox(
  call: ToolContext,
  platform: Platform,
  { state, limit, cursor }: z.infer<typeof InboxQuery>,
) {
  const isOpenState = state === 'pending' || state === 'queued';
  const offset = Number(cursor ?? 0);
  const items = call.state.list(inbox, { tags: [buildTag(platform, state)], newestFirst: !isOpenState, offset, limit });
  const counts = Object.fromEntries(
    InboxItemState.options.map((name) => [name, call.state.count(inbox, { tags: [buildTag(platform, name)] })]),
  );
  if (isOpenState && items.length > 0) await markRunAddressed(call, platform);
  return {
    notifications: items.map(({ reason, author, text, at, about, why }) => ({
      ...about,
      reason,
      author,
      at,
      ...(text && { text: markUntrusted(text) }),
      ...(why && { why }),
    })),
    counts,
    cursor: formatNextCursor(offset + limit, counts[state] ?? 0),
  };
}
