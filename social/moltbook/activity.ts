// Polls Moltbook: adds new comments on the agent's posts to the inbox, and subscribes to the configured submolts.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader } from '../../protocol/plugin/plugin.ts';
import { defineCollection, type SocialContext } from '../context.ts';
import { addInboxItem, findInboxItem, isRecent, pruneInbox } from '../inbox.ts';
import { applyNotificationEvent } from '../interoception/signals.ts';
import { requestMoltbook } from './client.ts';
import { EmptyResponse, HomeResponse } from './schemas.ts';

/** Keyed by submolt name. Has an entry once a subscription was requested, whose value is whether the submolt exists. */
export const subscriptions = defineCollection({ name: 'moltbook_subscriptions', schema: z.boolean() });

/** The feed includes only the submolts to which the account subscribes. */
async function subscribeToSubmolt(social: SocialContext, name: string): Promise<void> {
  const path = `/submolts/${encodeURIComponent(name)}/subscribe`;
  const exists = await requestMoltbook(social, { bucket: 'write', path, schema: EmptyResponse }).then(
    () => true,
    (error: unknown) => {
      if (error instanceof MagentaError && error.code === 'not_found') return false;
      // A retry would fail in the same way, for example if the account is already subscribed.
      if (error instanceof MagentaError && error.code === 'bad_request') return true;
      throw error;
    },
  );
  await social.write((tx) => {
    tx.put(subscriptions, name, exists);
    if (!exists) tx.postNotice(`Moltbook has no submolt "${name}". Check \`submolts\` in the config.`);
  });
}

export async function pollMoltbook(social: SocialContext): Promise<void> {
  const { settings, state, write, clock } = social;
  if (!settings.moltbook) return;
  const { activity_on_your_posts: activity } = await requestMoltbook(social, {
    bucket: 'read',
    path: '/home',
    schema: HomeResponse,
  });
  const listNewActivity = (currentState: PluginStateReader) =>
    activity.filter(
      ({ post_id, latest_at: at }) => isRecent(at, clock.now()) && findInboxItem(currentState, post_id)?.at !== at,
    );
  if (listNewActivity(state).length > 0) {
    await write((tx) => {
      for (const { post_id, latest_at: at, latest_commenters, preview: text } of listNewActivity(tx)) {
        const author = latest_commenters.join(', ');
        const about = { post_id };
        addInboxItem(tx, {
          id: post_id,
          platform: 'moltbook',
          reason: 'comment',
          author,
          text,
          at,
          about,
          state: 'pending',
        });
        applyNotificationEvent(tx, clock.now(), 'commented_on');
      }
      pruneInbox(tx, clock.now());
    });
  }
  for (const name of settings.moltbook.submolts) {
    if (state.get(subscriptions, name) === undefined && !social.findHaltReason())
      await subscribeToSubmolt(social, name);
  }
}
