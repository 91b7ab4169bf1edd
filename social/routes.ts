// The handlers of `socialRoutes`.
import type { PluginRouteHandlers } from '../protocol/plugin/plugin.ts';
import type { socialRoutes } from '../protocol/social/api.ts';
import type { SocialContext } from './context.ts';
import { decisions } from './decisions.ts';
import { allowOneMoreAttempt } from './moltbook/challenge.ts';
import { expireDrafts, settleDraft } from './outbox/approvals.ts';
import { drafts, toPublicDraft } from './outbox/drafts.ts';
import { pacing } from './rules/cooldowns.ts';
import { type AgentState, updateAgentState } from './runs.ts';
import { getSocialStatus } from './status.ts';

/** `triggerMaintenance` starts a maintenance cycle, which publishes the approved drafts that the policy allows. */
export function createRouteHandlers(
  social: SocialContext,
  triggerMaintenance: () => void,
): PluginRouteHandlers<typeof socialRoutes> {
  const { state, write, clock } = social;
  async function updateStateWithNotice(text: string, changes: Partial<AgentState>) {
    await write((tx) => {
      updateAgentState(tx, changes);
      tx.postNotice(text);
    });
    return getSocialStatus(social);
  }
  return {
    status: () => getSocialStatus(social),
    outbox: ({ state: tag, offset, limit }) => ({
      drafts: state.list(drafts, { tags: tag && [tag], newestFirst: true, offset, limit }).map(toPublicDraft),
    }),
    decisions: ({ offset, limit }) => ({ decisions: state.list(decisions, { newestFirst: true, offset, limit }) }),
    async approve({ id }, by) {
      await write((tx) => expireDrafts(tx, clock.now()));
      const draft = await write((tx) => settleDraft(tx, clock.now(), id, 'approved', by));
      triggerMaintenance();
      return toPublicDraft(draft);
    },
    reject: ({ id, reason }, by) =>
      write((tx) => toPublicDraft(settleDraft(tx, clock.now(), id, 'rejected', by, reason))),
    resumeMoltbook: (_, by) => write((tx) => allowOneMoreAttempt(tx, by)),
    publishing: ({ on }, by) =>
      updateStateWithNotice(`${by} turned publishing ${on ? 'on' : 'off, so everything needs approval'}.`, {
        publishing: on,
      }),
    quiet: ({ on }, by) =>
      updateStateWithNotice(`${by} ${on ? 'started seven' : 'ended the'} quiet hours on Bluesky.`, {
        quietUntil: on ? clock.now() + pacing.quietHoursMs : 0,
      }),
  };
}
