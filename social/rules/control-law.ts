// Selects one of the model's candidates. A pure function of the candidates and the settings.
import { z } from 'zod';
import type { SocialConfig } from '../../protocol/config/social.ts';
import { fraction } from '../../protocol/config/social.ts';
import type { Decision } from '../../protocol/social/api.ts';

/** Ordered from least to most intrusive. The earlier one wins a tie. */
const actionTypes = ['ignore', 'queue', 'like', 'mute', 'follow', 'reply', 'quote', 'post', 'block'] as const;

const scoreTerm = fraction.default(0);
const noteList = z.array(z.string().trim().max(200)).max(10).default([]);

export const Language = z.string().regex(/^[a-z]{2,3}(-[A-Za-z\d]{2,8}){0,3}$/, 'expected a language such as en-US');

export const Candidate = z.strictObject({
  action_type: z.enum(actionTypes),
  target_uri: z.string().trim().max(1000).nullish().describe('A post, or for follow, mute and block an account.'),
  text: z.string().max(20_000).nullish().describe('For a thread, a JSON array of its posts.'),
  lang: Language.optional().describe('Of the text, unless that is en-US.'),
  intent: z.string().trim().min(1).max(500).describe('One sentence. For ignore and queue, the reason.'),
  constraints: noteList,
  confidence: fraction,
  salience: fraction.describe('From novelty, retention, momentum, continuity and effort.'),
  delta_u: z.number().min(-1).max(1).describe('The gain in long-term utility.'),
  voi: scoreTerm.describe('The value of what it would learn.'),
  optionality: scoreTerm,
  cost: scoreTerm,
  risk: scoreTerm,
  fatigue: scoreTerm,
  risk_flags: noteList.describe('Such as harassment, personal data, escalation or political sensitivity.'),
  abort_if: noteList,
});
export type Candidate = z.infer<typeof Candidate>;

/** Computes the control law J, rounded to 6 decimals so that floating-point error cannot break a tie. */
export function scoreCandidate(candidate: Candidate, weights: SocialConfig['weights']): number {
  const { delta_u, voi, optionality, cost, risk, fatigue } = candidate;
  const gain = delta_u + weights.information * voi + weights.optionality * optionality;
  return Math.round((gain - cost - weights.risk * risk - weights.fatigue * fatigue) * 1e6) / 1e6;
}

export interface ScoredCandidate extends Pick<Decision, 'verdict' | 'reason'> {
  candidate: Candidate;
  score: number;
}

/**
 * Returns the highest-scoring candidate and its verdict. One whose salience reaches `thresholds.ignore` outranks any
 * whose salience does not.
 */
export function chooseCandidate(
  candidates: Candidate[],
  { weights, thresholds: { ignore, store, work } }: Pick<SocialConfig, 'weights' | 'thresholds'>,
): ScoredCandidate {
  const compareCandidates = (a: Candidate, b: Candidate) =>
    Number(a.salience >= ignore) - Number(b.salience >= ignore) ||
    scoreCandidate(a, weights) - scoreCandidate(b, weights) ||
    actionTypes.indexOf(b.action_type) - actionTypes.indexOf(a.action_type);
  const candidate = candidates.reduce((best, next) => (compareCandidates(next, best) > 0 ? next : best));
  const { action_type, salience } = candidate;
  const score = scoreCandidate(candidate, weights);
  const buildChoice = (verdict: ScoredCandidate['verdict'], reason: string) => ({ candidate, score, verdict, reason });

  if (salience < ignore) return buildChoice('ignore', `Salience ${salience} is under the filter's ${ignore}.`);
  if (action_type === 'ignore' || action_type === 'queue')
    return buildChoice(action_type, `To ${action_type} scores best, at ${score}.`);
  if (score <= 0) return buildChoice('ignore', `Its score, ${score}, is no better than doing nothing.`);
  if (salience < store) return buildChoice('note', `Salience ${salience} is under the ${store} for storing a draft.`);
  if (salience < work) return buildChoice('queue', `Salience ${salience} is under the ${work} for acting.`);
  return buildChoice('act', `It scores ${score}, and salience ${salience} reaches the ${work} for acting.`);
}
