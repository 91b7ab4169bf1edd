// The wake rules for turns that a post or an errand requested.
import { getBackoffMs } from '../../protocol/backoff.ts';
import { getCausePolicy, isPreemptible } from '../../protocol/causes.ts';
import { minute } from '../clock.ts';
import { findBudgetHold } from '../settings/budgets.ts';
import { buildWake, isPluginMood } from './build-wake.ts';
import { findRateLimitHold } from './rate-limits.ts';
import { findRestriction } from './restrictions.ts';
import type { HoldCondition, RuleResult, Wake, WakeRequest, WakeState } from './wake-state.ts';

/** More would not fit in a prompt. The remaining posts wait for the next turn. */
const maxPostsPerTurn = 25;

/** After this many consecutive failures, requested turns back off exponentially and unasked turns stop. */
export const maxConsecutiveFailures = 3;

export const isHop = ({ cause }: Pick<Wake, 'cause'>): boolean => getCausePolicy(cause).isHop;

/**
 * Decides on the next turn for `queue`, which holds the requests to one agent in one Mood, oldest first. Requests by
 * people go before those by agents.
 */
export function decideRequestedTurn(state: WakeState, queue: WakeRequest[]): Omit<RuleResult, 'nextAt'> {
  const findRequestRestriction = ({ agent, mood, trusted, author }: WakeRequest) =>
    findRestriction(
      state,
      { agent, mood, tier: trusted && !isPluginMood(state, agent, mood) ? 'full' : 'look' },
      author,
    );
  const isDue = ({ notBefore }: WakeRequest) => (notBefore ?? 0) <= state.now;
  const runnable = queue.filter((request) => isDue(request) && !findRequestRestriction(request));
  const fromPeople = runnable.filter((request) => !isHop(request));
  const [first, ...rest] = fromPeople.length > 0 ? fromPeople : runnable;
  if (!first) {
    const until = queue.find((request) => !isDue(request))?.notBefore;
    if (until) return { hold: { reason: 'terminal', text: 'the terminal session may answer this itself', until } };
    return { hold: queue[0] && findRequestRestriction(queue[0]) };
  }

  const { agent, mood } = first;
  const { startsPluginRun, runsWhenClosed, isBatched } = getCausePolicy(first.cause);
  if (first.isMoodClosed && !runsWhenClosed)
    return { hold: { reason: 'mood_shut', text: 'this Mood is archived or closed' } };
  const isInPluginMood = isPluginMood(state, agent, mood);
  const batch = [first];
  for (const request of isBatched ? rest : []) {
    const isCompatible = request.cause === first.cause && (!isInPluginMood || request.trusted === first.trusted);
    if (!isCompatible || batch.length === maxPostsPerTurn) break;
    batch.push(request);
  }
  const cause = isInPluginMood && first.trusted && startsPluginRun ? 'plugin' : first.cause;
  const wake = buildWake(state, { agent, mood, cause }, batch);
  const hold = findStartHold(state, wake);
  return hold ? { hold } : { wake };
}

function findBackoffHold({ getHealth, now }: WakeState, agent: string): HoldCondition | undefined {
  const { failureCount, lastStartedAt } = getHealth(agent);
  const until = lastStartedAt + getBackoffMs(failureCount - maxConsecutiveFailures, 15_000, 30 * minute);
  return failureCount >= maxConsecutiveFailures && until > now
    ? { reason: 'backoff', text: `its last ${failureCount} turns failed`, until }
    : undefined;
}

/** Why `wake` cannot start now. Conditions that last longer are checked first, and preemptible turns are ignored. */
export function findStartHold(state: WakeState, wake: Wake): HoldCondition | undefined {
  const { agent, mood, tier } = wake;
  const { az5, agents, lockedThreads, turnsAtOnce } = state;
  if (az5) return { reason: 'az5', text: 'AZ5 is on' };
  if (!agents.some(({ name, isOnline }) => name === agent && isOnline))
    return { reason: 'runner_offline', text: 'its runner is not connected' };
  const { listening, listeningUntil } = state.getSettings(agent, mood);
  if (listening === 'hushed') return { reason: 'hushed', text: 'it is hushed', until: listeningUntil };
  const limitHold = findBudgetHold(state, wake) ?? findRateLimitHold(state, wake) ?? findBackoffHold(state, agent);
  if (limitHold) return limitHold;
  if (lockedThreads.includes(mood)) return { reason: 'thread_busy', text: 'the thread is being closed or moved' };

  const blockingTurns = state.runningTurns.filter(({ cause }) => !isPreemptible(cause));
  const turnsInMood = blockingTurns.filter((turn) => turn.mood === mood);
  if (turnsInMood.some((turn) => turn.agent === agent))
    return { reason: 'own_turn', text: 'it is finishing its current turn' };
  const fullTurn = tier === 'full' && turnsInMood.find((turn) => turn.tier === 'full');
  if (fullTurn) return { reason: 'full_turn', text: `${fullTurn.agent} is working in this directory` };
  return blockingTurns.length >= turnsAtOnce
    ? { reason: 'capacity', text: `${turnsAtOnce} turns are running already` }
    : undefined;
}
