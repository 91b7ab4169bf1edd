// Approval, rejection and expiry of drafts.
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { day, minute } from '../time.ts';
import { drafts, getDraft, openStates, type StoredDraft, transitionDraft } from './drafts.ts';

/** An older draft expires, because its context is out of date. */
const draftLifetimeMs = day;
const maxOfferCount = 3;
/** Longer than Moltbook's limit of one post in 30 minutes. */
const offerIntervalMs = 31 * minute;

const isExpired = ({ createdAt }: StoredDraft, now: number): boolean => createdAt + draftLifetimeMs <= now;

/** Approves or rejects the draft `id`. Idempotent. */
export function settleDraft(
  tx: PluginTransaction,
  now: number,
  id: string,
  state: 'approved' | 'rejected',
  by: string,
  reason = '',
) {
  const draft = getDraft(tx, id);
  const isRepeated = state === 'approved' ? draft.settledBy && draft.state !== 'rejected' : draft.state === state;
  return isRepeated ? draft : transitionDraft(tx, now, id, { state, settledBy: by, reasons: reason ? [reason] : [] });
}

export const listExpiredDrafts = (state: PluginStateReader, now: number): StoredDraft[] =>
  state.list(drafts, { tags: openStates }).filter((draft) => isExpired(draft, now));

export function expireDrafts(tx: PluginTransaction, now: number): void {
  for (const { id } of listExpiredDrafts(tx, now))
    transitionDraft(tx, now, id, { state: 'expired', reasons: ['It was not published within a day.'] });
}

export const listApprovedDrafts = (state: PluginStateReader, platform: StoredDraft['platform']): StoredDraft[] =>
  state.list(drafts, { tags: ['approved'] }).filter((draft) => draft.platform === platform);

/**
 * Returns the approved Moltbook draft to offer to a run next, and the earliest time for that. The model must send it,
 * because only the model can answer Moltbook's challenge.
 */
export function findNextOffer(state: PluginStateReader): { draft: StoredDraft; at: number } | undefined {
  return listApprovedDrafts(state, 'moltbook')
    .filter(({ offeredAt }) => offeredAt.length < maxOfferCount)
    .map((draft) => ({ draft, at: (draft.offeredAt.at(-1) ?? 0) + offerIntervalMs }))
    .sort((a, b) => a.at - b.at)[0];
}
