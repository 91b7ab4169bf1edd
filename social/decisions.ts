// Scores the model's candidates and records the decision. This is the only code that creates a Bluesky draft.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MagentaError } from '../protocol/errors.ts';
import type { PluginTransaction } from '../protocol/plugin/plugin.ts';
import { Decision } from '../protocol/social/api.ts';
import { defineCollection } from './context.ts';
import { setInboxItemState } from './inbox.ts';
import { addDraft, drafts, openStates, type StoredDraft } from './outbox/drafts.ts';
import { Candidate, chooseCandidate, type ScoredCandidate, scoreCandidate } from './rules/control-law.ts';
import { pacing } from './rules/cooldowns.ts';
import { getRun, updateRun } from './runs.ts';
import { defineTool, RefusalError, type ToolContext } from './tool.ts';

export const decisions = defineCollection({ name: 'decisions', schema: Decision });

export const recordDecision = (tx: PluginTransaction, decision: Decision): Decision =>
  tx.put(decisions, randomUUID(), decision);

const maxOpenDrafts = 50;

/**
 * Parses `text` as a thread if it is a JSON array of strings, and otherwise as one post, even if it starts with `[`.
 */
function parsePostTexts(text: string): string[] {
  try {
    return z.array(z.string().trim()).min(1).parse(JSON.parse(text));
  } catch {
    return [text.trim()];
  }
}

export function parsePostContent(text: string): { type: 'post' | 'thread'; texts: string[] } {
  const texts = parsePostTexts(text);
  return { type: texts.length > 1 ? 'thread' : 'post', texts };
}

/** Returns undefined for the actions `ignore` and `queue`. */
function buildDraftContent({ action_type: action, target_uri, text }: Candidate) {
  if (action === 'ignore' || action === 'queue') return undefined;
  const createMissingFieldError = (field: string) => new MagentaError('bad_request', `A ${action} needs its ${field}.`);
  const requiresText = action === 'post' || action === 'reply' || action === 'quote';
  if (requiresText && !text?.trim()) throw createMissingFieldError('text');
  if (action === 'post') {
    const content = parsePostContent(text ?? '');
    if (content.texts.length > pacing.maxPostsPerHour)
      throw new RefusalError(`A thread has at most ${pacing.maxPostsPerHour} posts.`);
    return content;
  }
  if (!target_uri) throw createMissingFieldError('target_uri');
  if (!['follow', 'mute', 'block'].includes(action) && !/^(at:\/\/|https:\/\/bsky\.app\/)/.test(target_uri))
    throw new RefusalError(
      'That is no post on Bluesky. What came from Moltbook is answered with moltbook_add_comment.',
    );
  return { type: action, target: target_uri, texts: requiresText && text ? [text.trim()] : [] };
}

function createDraftForChoice(
  tx: PluginTransaction,
  now: number,
  { candidate, verdict, reason }: ScoredCandidate,
): StoredDraft | undefined {
  const content = buildDraftContent(candidate);
  if (!content || (verdict !== 'act' && verdict !== 'queue')) return undefined;
  if (tx.count(drafts, { tags: openStates }) >= maxOpenDrafts)
    throw new RefusalError(`The outbox holds ${maxOpenDrafts} open drafts. Abort some first.`);
  const { lang, intent, confidence, constraints, risk_flags, abort_if } = candidate;
  const riskFlags = risk_flags.filter((flag) => !/^(none)?$/i.test(flag));
  const fields = { ...content, lang, intent, confidence, constraints, riskFlags, abortIf: abort_if };
  const draft = addDraft(tx, now, { platform: 'bluesky', ...fields, held: verdict === 'queue' });
  return draft.held ? tx.put(drafts, draft.id, { ...draft, state: 'queued', reasons: [reason] }) : draft;
}

function applyChoice({ settings, clock, run }: ToolContext, tx: PluginTransaction, choice: ScoredCandidate) {
  const { candidate, verdict } = choice;
  const { mustAct, acted, heard } = getRun(tx, run);
  const isActiveStep = verdict === 'act' || verdict === 'queue';
  if (mustAct && !acted && !isActiveStep)
    throw new RefusalError(
      choice.reason,
      'This run must take an active step: create something, queue it, or reflect in memory.',
    );

  const draft = createDraftForChoice(tx, clock.now(), choice);
  if (draft && !settings.bluesky) throw new RefusalError('Drafts are for Bluesky. Write on Moltbook directly.');
  const target = candidate.target_uri ?? undefined;
  const reason = `${choice.reason} ${candidate.intent}`;
  recordDecision(tx, { at: clock.now(), action: candidate.action_type, target, verdict, reason, draft: draft?.id });
  if (target && verdict !== 'act') setInboxItemState(tx, target, verdict === 'queue' ? 'queued' : 'ignored', reason);
  const isFirstReply = draft?.type === 'reply' && !heard.includes('bluesky');
  updateRun(tx, run, {
    decided: true,
    acted: acted || isActiveStep,
    heard: isFirstReply ? [...heard, 'bluesky'] : heard,
  });
  return draft?.id;
}

export const decisionTools = {
  submit_candidates: defineTool({
    description:
      'Hand in one to three ways to deal with one thing. They are scored as delta_u + voi + optionality - cost - ' +
      'risk - fatigue, with weights, and salience decides what becomes of the best: a draft, a note, or nothing. ' +
      'Actions are on Bluesky. ignore and queue also take the id of a Moltbook notification.',
    hats: ['bluesky', 'moltbook'],
    input: z.strictObject({ candidates: z.array(Candidate).min(1).max(3) }),
    async run({ candidates }, call) {
      const choice = chooseCandidate(candidates, call.settings);
      const { candidate, verdict, reason } = choice;
      const draft_id = await call.write((tx) => applyChoice(call, tx, choice));
      return {
        scores: candidates.map((submitted) => scoreCandidate(submitted, call.settings.weights)),
        chosen: candidates.indexOf(candidate),
        verdict,
        reason,
        draft_id,
        next: verdict === 'act' ? 'Call preflight_check.' : undefined,
      };
    },
  }),
};
