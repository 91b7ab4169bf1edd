// Polls Bluesky's notifications into the inbox. Bluesky's read marker is one timestamp for all of them, so it is not
// used.
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import type { SocialContext } from '../context.ts';
import { addInboxItem, findInboxItem, isRecent, pruneInbox } from '../inbox.ts';
import { applyNotificationEvent } from '../interoception/signals.ts';
import { isAddressed, recordIncomingPost } from '../rules/consent.ts';
import type { Notification } from './types.ts';

const maxPageCount = 50;

function recordNotification(tx: PluginTransaction, now: number, notification: Notification): void {
  const addressed = isAddressed(notification);
  if (addressed) recordIncomingPost(tx, now, notification);
  applyNotificationEvent(tx, now, addressed ? 'addressed' : 'noticed');
}

export async function pollBluesky({ bluesky, state, write, clock }: SocialContext): Promise<void> {
  if (!bluesky) return;
  const isNew = ({ uri, at }: Notification, currentState = state) =>
    isRecent(at, clock.now()) && !findInboxItem(currentState, uri);
  const newNotifications: Notification[] = [];
  let cursor: string | undefined;
  let pageCount = 0;
  do {
    const page = await bluesky.listNotifications(cursor);
    newNotifications.push(...page.items.filter((item) => isNew(item)));
    const oldest = page.items.at(-1);
    cursor = !oldest || isNew(oldest) ? page.cursor : undefined;
  } while (cursor && ++pageCount < maxPageCount);
  if (newNotifications.length === 0) return;

  // Stores all pages in one transaction: the next poll stops at the first known item, so it would never fill a gap.
  await write((tx) => {
    for (const notification of newNotifications.reverse()) {
      if (!isNew(notification, tx)) continue;
      const { uri, cid, reason, author, text, root, subject, at } = notification;
      const about = { uri, cid, root, subject, did: author.did, bot: author.bot };
      const state = isAddressed(notification) ? 'pending' : 'noted';
      addInboxItem(tx, { id: uri, platform: 'bluesky', reason, author: author.handle, text, at, about, state });
      recordNotification(tx, clock.now(), notification);
    }
    pruneInbox(tx, clock.now());
    if (cursor)
      tx.postNotice(
        `Bluesky had more new notifications than one look takes in. The newest ${newNotifications.length} were kept.`,
      );
  });
}
