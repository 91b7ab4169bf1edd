// The wake rules for turns that nobody requested: screenings, looks and digests.
import { getBackoffMs } from '../../protocol/backoff.ts';
import { type Cause, getCausePolicy } from '../../protocol/causes.ts';
import { hour, minute } from '../clock.ts';
import { findBudgetHold } from '../settings/budgets.ts';
import { buildWake } from './build-wake.ts';
import { findRateLimitHold } from './rate-limits.ts';
import { maxConsecutiveFailures } from './requested-turns.ts';
import { findRestriction } from './restrictions.ts';
import type { ConversationState, HoldCondition, RuleResult, Wake, WakeState } from './wake-state.ts';

/** Multiplies `quietSeconds` while people are addressing each other. */
const betweenPeopleFactor = 6;
/** A digest is due when the rolling summary leaves this many characters uncovered. */
const digestThresholdCharacters = 40_000;
const digestRetryMs = 10 * minute;

interface PlannedTurn {
  cause: Cause;
  at: number;
}

const isDigest = ({ cause }: Pick<Wake, 'cause'>): boolean => getCausePolicy(cause).onEnd === 'store_digest';

function planLook(state: WakeState, agent: string, conversation: ConversationState): PlannedTurn | undefined {
  const { mood, lastPostAt, lastPersonAt, typingUntil, betweenPeople, watched, unaddressed } = conversation;
  const { quietSeconds, lookAgainMinutes, restHours } = state.getSettings(agent, mood);
  const { considered, screenPassed, lastLookAt, looks } = state.getAttention(agent, mood);
  const quietMs = quietSeconds * 1000;
  const quietAt = Math.max(lastPostAt + quietMs * (betweenPeople ? betweenPeopleFactor : 1), typingUntil + quietMs);
  // `restHours` does not apply to a watched change, which can occur while nobody posts.
  if (watched > considered) return { cause: 'watch', at: quietAt };
  const restAt = lastPersonAt + restHours * hour;
  if (state.now >= restAt) return undefined;
  if (screenPassed) return { cause: 'consider', at: quietAt };
  if (unaddressed > considered) return { cause: 'screen', at: quietAt };
  const idleAt = Math.max(quietAt, Math.max(lastPostAt, lastLookAt) + getBackoffMs(looks, lookAgainMinutes * minute));
  return betweenPeople || idleAt >= restAt ? undefined : { cause: 'again', at: idleAt };
}

/**
 * The first eligible agent writes the digest, until `restHours` after a person's last post. Retries back off
 * exponentially, and after `maxConsecutiveFailures` wait for the next post.
 */
function planDigest(state: WakeState, agent: string, conversation: ConversationState): PlannedTurn | undefined {
  const { mood, undigested, summaryWanted, lastPersonAt, lastPostAt } = conversation;
  if (undigested < (summaryWanted ? 1 : digestThresholdCharacters)) return undefined;
  const isEligible = ({ name }: { name: string }) =>
    state.getSettings(name, mood).summaries && !findRestriction(state, { agent: name, mood, tier: 'look' });
  if (state.agents.find(isEligible)?.name !== agent) return undefined;
  if (summaryWanted) return { cause: 'digest', at: 0 };
  const { quietSeconds, restHours } = state.getSettings(agent, mood);
  const attempts = state
    .listRecentTurns(agent)
    .filter((turn) => turn.mood === mood && isDigest(turn) && turn.at >= lastPersonAt);
  const failureCount = attempts.length - 1 - attempts.findLastIndex(({ outcome }) => outcome === 'reply');
  if (failureCount >= maxConsecutiveFailures || state.now >= lastPersonAt + restHours * hour) return undefined;
  const retryAt = failureCount > 0 ? (attempts.at(-1)?.at ?? 0) + getBackoffMs(failureCount - 1, digestRetryMs) : 0;
  return { cause: 'digest', at: Math.max(retryAt, lastPostAt + quietSeconds * 1000) };
}

function findUnaskedHold(state: WakeState, wake: Wake): HoldCondition | undefined {
  const { agent, mood } = wake;
  const restriction = findRestriction(state, wake);
  if (restriction) return restriction;
  const { failureCount, isUnpriced } = state.getHealth(agent);
  if (failureCount >= maxConsecutiveFailures)
    return { reason: 'backoff', text: `its last ${failureCount} turns failed, so it only answers mentions` };
  if (isUnpriced) return { reason: 'unmetered', text: 'its harness reports no price, so no budget could hold it' };
  const { unpromptedMessages, restHours } = state.getSettings(agent, mood);
  const { unprompted, unpromptedAt } = state.getAttention(agent, mood);
  const until = unpromptedAt + restHours * hour;
  if (!isDigest(wake) && unprompted >= unpromptedMessages && until > state.now)
    return { reason: 'unanswered', text: `its last ${unpromptedMessages} unprompted messages had no reply`, until };
  return findBudgetHold(state, wake) ?? findRateLimitHold(state, wake);
}

/** Decides whether `agent` takes an unasked turn in `conversation` now. */
export function decideUnaskedTurn(state: WakeState, agent: string, conversation: ConversationState): RuleResult {
  const { now, runningTurns, requests, lockedThreads, turnsAtOnce } = state;
  const { mood } = conversation;
  // The end of the running or requested turn triggers the next evaluation.
  if ([...runningTurns, ...requests].some((item) => item.agent === agent && item.mood === mood))
    return { nextAt: Infinity };

  const { listening, listeningUntil = Infinity, quietSeconds } = state.getSettings(agent, mood);
  const plans = [
    listening === 'listening' ? planLook(state, agent, conversation) : undefined,
    planDigest(state, agent, conversation),
  ];
  let nextAt = listeningUntil;
  let firstHold: HoldCondition | undefined;
  for (const { cause, at } of plans.filter((plan) => plan !== undefined)) {
    if (at > now) {
      nextAt = Math.min(nextAt, at);
      continue;
    }
    const wake = buildWake(state, { agent, mood, cause });
    const hold = findUnaskedHold(state, wake);
    if (hold) {
      firstHold ??= hold;
      // A running look may cost less than its reservation, and a failing harness may recover.
      nextAt = Math.min(nextAt, hold.until ?? Infinity, now + 10 * minute);
    } else if (runningTurns.length >= turnsAtOnce || lockedThreads.includes(mood)) {
      nextAt = Math.min(nextAt, now + quietSeconds * 1000);
    } else {
      return { wake, nextAt: Infinity };
    }
  }
  return { hold: firstHold, nextAt };
}
