// The periodic work between runs, which needs no model: polls notifications, publishes approved drafts and resolves
// interrupted commits. It starts no run, and only updates the state that the wake rules read.
import { MagentaError } from '../protocol/errors.ts';
import type { PluginTransaction } from '../protocol/plugin/plugin.ts';
import { pollBluesky } from './bluesky/notifications.ts';
import type { SocialContext } from './context.ts';
import { decisions } from './decisions.ts';
import { pollMoltbook } from './moltbook/activity.ts';
import { expireDrafts, listApprovedDrafts } from './outbox/approvals.ts';
import { lookUpTargetOrQueue, publishDraft, recoverCommit } from './outbox/bluesky-commit.ts';
import { committedActions, drafts } from './outbox/drafts.ts';
import { getAgentState, runs, updateAgentState } from './runs.ts';
import { day } from './time.ts';

function pruneExpiredState(tx: PluginTransaction, now: number): void {
  expireDrafts(tx, now);
  tx.prune(committedActions, now - 2 * day);
  tx.prune(runs, now - 2 * day);
  tx.prune(decisions, now - 90 * day);
  tx.prune(drafts, now - 90 * day);
}

/** Returns after the first commit, because `pacing.commitIntervalMs` would reject a second. */
async function publishApprovedDrafts(social: SocialContext): Promise<void> {
  for (const draft of listApprovedDrafts(social.state, 'bluesky')) {
    const { state } = await publishDraft(social, draft.id, await lookUpTargetOrQueue(social, draft));
    if (state !== 'approved' && state !== 'aborted') return;
  }
}

/** Must not run concurrently with a tool call. Posts a notice only when errors begin and when they end. */
export async function runMaintenanceCycle(social: SocialContext): Promise<void> {
  const { state, write, clock, findHaltReason, settings, log } = social;
  const skipIfHalted = (task: () => Promise<unknown>) => async () => findHaltReason() ?? task();
  const tasks = [
    ...state.list(drafts, { tags: ['committing'] }).map((draft) => () => recoverCommit(social, draft)),
    () => write((tx) => pruneExpiredState(tx, clock.now())),
    skipIfHalted(() => pollBluesky(social)),
    skipIfHalted(async () => settings.bluesky && publishApprovedDrafts(social)),
    skipIfHalted(() => pollMoltbook(social)),
  ];
  const errorMessages: string[] = [];
  for (const task of tasks) {
    await task().catch((error) =>
      error instanceof MagentaError ? errorMessages.push(error.message) : log.error(error),
    );
  }
  const [previousMessage, message] = [getAgentState(state).trouble, [...new Set(errorMessages)].join(' ') || undefined];
  if (message === previousMessage || findHaltReason()) return;
  await write((tx) => {
    updateAgentState(tx, { trouble: message });
    if (!message) tx.postNotice('Between runs, all works again.');
    else if (!previousMessage) tx.postNotice(`Between runs, something failed. ${message}`);
  });
}
