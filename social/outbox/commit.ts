// The two transactions of a commit: one before the network request, and one after it.
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { setInboxItemState } from '../inbox.ts';
import { applySignalEvent } from '../interoception/signals.ts';
import { writePostmortem } from '../memory/postmortems.ts';
import { recordResponse } from '../rules/consent.ts';
import { pacing } from '../rules/cooldowns.ts';
import { countPostsInLastHour, isResponse, type TargetInfo } from '../rules/policy.ts';
import { updateAgentState, updateRun } from '../runs.ts';
import { hour } from '../time.ts';
import { committedActions, type StoredDraft, transitionDraft } from './drafts.ts';

interface CommitOptions extends Pick<StoredDraft, 'sending'> {
  targetInfo: TargetInfo;
  run: string | undefined;
}

/** Moves `draft` to `committing`. It then counts against every limit, whether or not the request succeeds. */
export function beginCommit(
  tx: PluginTransaction,
  now: number,
  draft: StoredDraft,
  { targetInfo, sending, run }: CommitOptions,
) {
  const { id, platform, type, texts } = draft;
  const { subject, thread } = targetInfo;
  const person = isResponse(draft) ? targetInfo.author?.did : undefined;
  tx.put(committedActions, id, { at: now, platform, type, texts, subject, thread, person });
  if (person) recordResponse(tx, now, person);
  if (run) updateRun(tx, run, { committed: id, acted: true });
  if (platform === 'bluesky') updateAgentState(tx, { lastCommitAt: now });
  const isBlueskyPost = platform === 'bluesky' && texts.length > 0;
  if (
    isBlueskyPost &&
    countPostsInLastHour(tx.list(committedActions, { since: now - hour }), now) >= pacing.maxPostsPerHour
  ) {
    updateAgentState(tx, { burstUntil: now + pacing.burstCooldownMs });
    tx.postNotice('That makes five posts within an hour, so a cooldown of three hours begins.');
  }
  return transitionDraft(tx, now, id, { state: 'committing', sending });
}

export function endCommit(
  tx: PluginTransaction,
  now: number,
  id: string,
  result: { uris: string[] } | { failure: string },
) {
  const [outcome, uris, reason] =
    'uris' in result ? (['published', result.uris, undefined] as const) : (['failed', [], result.failure] as const);
  const draft = transitionDraft(tx, now, id, { state: outcome, uris: [...uris], reasons: reason ? [reason] : [] });
  const { platform, type, intent, texts, subject: target = draft.target } = draft;
  writePostmortem(tx, now, {
    platform,
    action: type,
    outcome,
    target,
    draft: id,
    intent,
    texts,
    uris: draft.uris,
    reason,
  });
  for (const itemId of [target, draft.request?.post])
    if (itemId) setInboxItemState(tx, itemId, 'handled', `Its ${type} ${reason ? 'failed' : 'is published'}.`);
  applySignalEvent(tx, now, reason ? 'failed' : 'published');
  tx.postNotice(
    reason
      ? `The ${type} on ${platform} failed, and will not be tried again. ${reason}`
      : `Published: ${type} on ${platform}, ${draft.uris[0] ?? target}`,
  );
  return draft;
}
