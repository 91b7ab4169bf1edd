// The wake rules: a pure function of the record's state, the settings and the time.
import { isPreemptible } from '../../protocol/causes.ts';
import type { RecentTurn } from '../record/turns.ts';
import { isPluginMood } from './build-wake.ts';
import { decidePluginRun } from './plugin-schedule.ts';
import { decideRequestedTurn, isHop } from './requested-turns.ts';
import { decideUnaskedTurn } from './unrequested-turns.ts';
import type { Wake, WakeDecision, WakeState } from './wake-state.ts';

/**
 * Each agent with a request in a Mood gets a wake or a hold, oldest request first. The remaining slots and budget go to
 * plug-in runs, and then to unasked turns.
 */
export function decideWakes(initialState: WakeState): WakeDecision {
  const decision: WakeDecision = {
    wakes: [],
    holds: [],
    preemptedTurnIds: [],
    droppedHandoffs: [],
    nextAtByMood: new Map(),
    nextPluginRunAt: Infinity,
  };
  const { wakes, holds, preemptedTurnIds, droppedHandoffs, nextAtByMood } = decision;

  // Each wake counts against the later ones as if it had started.
  const toRecentTurn = ({ mood, tier, cause, reservedUsd }: Wake): RecentTurn => ({
    mood,
    tier,
    cause,
    at: initialState.now,
    usd: reservedUsd,
    outcome: null,
  });
  const state: WakeState = {
    ...initialState,
    listRecentTurns: (agent) => [
      ...initialState.listRecentTurns(agent),
      ...wakes.filter((wake) => wake.agent === agent).map(toRecentTurn),
    ],
    countHops: (mood) =>
      initialState.countHops(mood) + wakes.filter((wake) => wake.mood === mood && isHop(wake)).length,
  };

  function addWake(wake: Wake): void {
    const preemptibleTurns = state.runningTurns.filter(({ cause }) => isPreemptible(cause));
    const preemptedTurn =
      preemptibleTurns.find(({ agent, mood }) => agent === wake.agent && mood === wake.mood) ??
      (state.runningTurns.length >= state.turnsAtOnce ? preemptibleTurns.at(-1) : undefined);
    if (preemptedTurn) preemptedTurnIds.push(preemptedTurn.id);
    state.runningTurns = [...state.runningTurns.filter((turn) => turn !== preemptedTurn), { id: '', ...wake }];
    wakes.push(wake);
  }

  for (const queue of Map.groupBy(state.requests, ({ agent, mood }) => `${agent} ${mood}`).values()) {
    const { agent = '', mood = 0 } = queue[0] ?? {};
    const { hopLimit } = state.getSettings(agent, mood);
    const isAtHopLimit = state.countHops(mood) >= hopLimit;
    const dropped = isAtHopLimit ? queue.filter(isHop) : [];
    if (dropped.length > 0) droppedHandoffs.push({ agent, mood, hopLimit, posts: dropped.map(({ seq }) => seq) });
    const { wake, hold } = decideRequestedTurn(state, isAtHopLimit ? queue.filter((item) => !isHop(item)) : queue);
    if (wake) addWake(wake);
    if (hold) holds.push({ agent, mood, unasked: false, ...hold });
  }

  for (const run of state.pluginRuns) {
    const { agent, mood } = run;
    const { wake, hold, nextAt } = decidePluginRun(state, run);
    if (wake) addWake(wake);
    if (hold && !holds.some((other) => other.agent === agent && other.mood === mood))
      holds.push({ agent, mood, unasked: false, ...hold });
    decision.nextPluginRunAt = Math.min(decision.nextPluginRunAt, nextAt);
  }

  const availableAgents = state.az5 ? [] : state.agents.filter(({ isOnline }) => isOnline);
  for (const conversation of state.conversations) {
    const { mood } = conversation;
    let earliestAt = Infinity;
    for (const { name: agent } of availableAgents) {
      if (isPluginMood(state, agent, mood)) continue;
      const { wake, hold, nextAt } = decideUnaskedTurn(state, agent, conversation);
      if (wake) addWake(wake);
      if (hold) holds.push({ agent, mood, unasked: true, ...hold });
      earliestAt = Math.min(earliestAt, nextAt);
    }
    nextAtByMood.set(mood, earliestAt);
  }
  return decision;
}
