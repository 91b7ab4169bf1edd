// The outbox's state machine. A draft's content is immutable, so the published text is the one that was checked.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { Draft, type DraftState } from '../../protocol/social/api.ts';
import type { BlueskyWrite, IdempotencyStamp } from '../bluesky/types.ts';
import { defineCollection } from '../context.ts';
import { markUntrusted } from '../tool.ts';

const StoredDraft = Draft.extend({
  confidence: z.number().optional(),
  riskFlags: z.array(z.string()).default([]),
  constraints: z.array(z.string()).default([]),
  abortIf: z.array(z.string()).default([]),
  /** Its salience reached `thresholds.store` but not `thresholds.work`, so it cannot be committed. */
  held: z.boolean().default(false),
  /** The canonical URI or DID of the target, set at preflight. */
  subject: z.string().optional(),
  /** The CID of the target post at the first preflight. */
  cid: z.string().optional(),
  /** The DID of the agent's account at preflight. The configured account may change before the commit. */
  account: z.string().optional(),
  lang: z.string().default('en-US'),
  /**
   * The record keys. They are fixed at preflight, so that a draft restored from a backup cannot create a second post.
   */
  rkeys: z.array(z.string()).optional(),
  /** The Bluesky write and its stamp. They are stored before the request, so that resending is idempotent. */
  sending: z
    .custom<{ write: BlueskyWrite; stamp: IdempotencyStamp }>((value) => value instanceof Object && 'stamp' in value)
    .optional(),
  /** The request got no response. Recovery queries for the records, and never resends it. */
  unanswered: z.boolean().default(false),
  /** The complete write of a Moltbook draft. */
  request: z.record(z.string(), z.string().optional()).optional(),
  /** The times at which an approved Moltbook draft was offered to a run. */
  offeredAt: z.array(z.number()).default([]),
});
export type StoredDraft = z.infer<typeof StoredDraft>;

export const drafts = defineCollection({ name: 'drafts', schema: StoredDraft, tag: ({ state }) => state });

/** A commit, as the limits count it. A failed commit is stored too, so a retry is rejected as a duplicate. */
const CommittedAction = StoredDraft.pick({ platform: true, type: true, texts: true, subject: true }).extend({
  at: z.number(),
  thread: z.string().optional(),
  person: z.string().optional(),
});
export type CommittedAction = z.infer<typeof CommittedAction>;

export const committedActions = defineCollection({ name: 'deeds', schema: CommittedAction });

export const openStates: DraftState[] = ['drafted', 'queued', 'passed', 'awaiting', 'approved'];

const abandonedStates: DraftState[] = ['aborted', 'rejected', 'expired'];
const preflightResultStates: DraftState[] = ['queued', 'passed', 'awaiting', ...abandonedStates];

const allowedTransitions: Partial<Record<DraftState, DraftState[]>> = {
  drafted: preflightResultStates,
  queued: preflightResultStates,
  passed: ['committing', ...preflightResultStates],
  awaiting: ['approved', ...abandonedStates],
  approved: ['approved', 'committing', ...abandonedStates],
  committing: ['committing', 'published', 'failed'],
};

export function getDraft(state: PluginStateReader, id: string): StoredDraft {
  const draft = state.get(drafts, id);
  if (!draft) throw new MagentaError('not_found', 'The outbox has no such draft.');
  return draft;
}

type DraftContent = Omit<z.input<typeof StoredDraft>, 'id' | 'state' | 'reasons' | 'createdAt' | 'changedAt' | 'uris'>;

export function addDraft(tx: PluginTransaction, now: number, content: DraftContent): StoredDraft {
  const id = `d${randomBytes(5).toString('hex')}`;
  const initialFields = { id, state: 'drafted', reasons: [], createdAt: now, changedAt: now, uris: [] };
  return tx.put(drafts, id, StoredDraft.parse({ ...content, ...initialFields }));
}

type DraftTransition = Pick<StoredDraft, 'state'> &
  Partial<
    Pick<
      StoredDraft,
      'reasons' | 'subject' | 'cid' | 'context' | 'card' | 'settledBy' | 'sending' | 'unanswered' | 'uris'
    >
  >;

/** The only function that changes a draft's `state`. Also settles its card, if it has one. */
export function transitionDraft(
  tx: PluginTransaction,
  now: number,
  id: string,
  transition: DraftTransition,
): StoredDraft {
  const draft = getDraft(tx, id);
  const { state, settledBy } = transition;
  if (!allowedTransitions[draft.state]?.includes(state))
    throw new MagentaError('conflict', `This draft is ${draft.state}, so it cannot become ${state}.`);
  if (draft.card !== undefined && state !== draft.state && (state === 'approved' || abandonedStates.includes(state)))
    tx.settleCard(draft.card, state === 'approved' || state === 'rejected' ? state : 'withdrawn', settledBy);
  return tx.put(drafts, id, { ...draft, reasons: [], ...transition, changedAt: now });
}

/** Removes the internal fields. */
export const toPublicDraft = (draft: StoredDraft): Draft => Draft.parse(draft);

export const toModelDraft = ({ context, ...draft }: StoredDraft) => ({
  ...toPublicDraft(draft),
  context: context && markUntrusted(context),
});
