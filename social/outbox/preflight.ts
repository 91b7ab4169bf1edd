// Preflight: collects the policy's input, evaluates the policy, and moves the draft to the resulting state.
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import type { SocialContext } from '../context.ts';
import { setInboxItemState } from '../inbox.ts';
import { getPerson } from '../rules/consent.ts';
import { listActiveCooldowns } from '../rules/cooldowns.ts';
import { evaluatePolicy, isResponse, policyLimits, type TargetInfo } from '../rules/policy.ts';
import { getAgentState, getRun } from '../runs.ts';
import { committedActions, drafts, type StoredDraft, transitionDraft } from './drafts.ts';

/** Bounds the number of open cards, so that people can review them all. */
const maxAwaitingDrafts = 10;

const platformNames = { bluesky: 'Bluesky', moltbook: 'Moltbook' };

/** Collapses third-party text to one line and puts the model's text last, so that neither can spoof the header. */
function formatCardText(
  { type, platform, target, texts }: StoredDraft,
  targetInfo: TargetInfo,
  approvalReasons: string[],
) {
  const { subject, author, context } = targetInfo;
  const targetText = [subject ?? target, author && !context && `(@${author.handle})`].filter(Boolean).join(' ');
  const heading = `${platformNames[platform]} ${type}${targetText && `: ${targetText}`}`;
  const parts = texts.map((text, index) => (type === 'thread' ? `${index + 1}/${texts.length} ${text}` : text));
  const lines = [heading, approvalReasons.join(' '), ...(context ? [context] : [])];
  return [lines.map((line) => line.replace(/\s+/g, ' ')).join('\n'), ...parts].join('\n\n');
}

/** Whether the draft may be committed in the transaction that ran its preflight. */
export const isCommittable = ({ state, reasons }: StoredDraft): boolean =>
  state === 'passed' || (state === 'approved' && reasons.length === 0);

/** `run` is undefined during maintenance. */
export function runPreflight(
  social: SocialContext,
  tx: PluginTransaction,
  input: StoredDraft,
  targetInfo: TargetInfo,
  run?: string,
): StoredDraft {
  // `put` redacts the draft again, with the current secrets.
  const draft = tx.put(drafts, input.id, input);
  const { settings, clock } = social;
  const now = clock.now();
  const agentState = getAgentState(tx);
  const reviewedDrafts = tx
    .list(drafts, { tags: ['awaiting', 'approved', 'rejected'], since: now - 2 * policyLimits.duplicateWindowMs })
    .filter(({ id }) => id !== draft.id);
  const { violations, delayReasons, approvalReasons } = evaluatePolicy(draft, {
    now,
    settings,
    targetInfo,
    reviewedDrafts,
    publishing: agentState.publishing,
    cooldowns: listActiveCooldowns(settings, agentState, now),
    recentActions: tx.list(committedActions, { since: now - policyLimits.duplicateWindowMs + 1 }),
    heard: run ? getRun(tx, run).heard : [],
    person: targetInfo.author && getPerson(tx, targetInfo.author.did),
  });
  const haltReason = social.findHaltReason();
  if (haltReason) delayReasons.push(`The agent is stopped: ${haltReason}.`);

  const { subject, cid } = targetInfo;
  const firstLookupFields = draft.cid ? {} : { cid, context: targetInfo.context };
  const transitionTo = (state: StoredDraft['state'], reasons: string[], card = draft.card) => {
    if (subject && isResponse(draft) && (state === 'awaiting' || state === 'queued'))
      setInboxItemState(tx, subject, 'queued', `Its answer is the draft ${draft.id}.`);
    return transitionDraft(tx, now, draft.id, { state, reasons, subject, card, ...firstLookupFields });
  };
  if (violations.length > 0) {
    if (draft.state === 'approved')
      tx.postNotice(`The approved ${draft.type} was not published. ${violations.join(' ')}`);
    return transitionTo('aborted', violations);
  }
  if (draft.state === 'approved') return transitionTo('approved', delayReasons);
  if (approvalReasons.length === 0)
    return delayReasons.length > 0 ? transitionTo('queued', delayReasons) : transitionTo('passed', []);
  if (reviewedDrafts.filter(({ state }) => state === 'awaiting').length >= maxAwaitingDrafts)
    return transitionTo('queued', [`${maxAwaitingDrafts} drafts are waiting for a person already.`]);
  return transitionTo(
    'awaiting',
    approvalReasons,
    tx.postCard(draft.id, formatCardText(draft, targetInfo, approvalReasons)),
  );
}
