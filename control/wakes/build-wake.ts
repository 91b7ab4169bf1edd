import { type Cause, getCausePolicy, isAuxiliary, isUnasked } from '../../protocol/causes.ts';
import type { Wake, WakeRequest, WakeState } from './wake-state.ts';

/** Whether `mood` belongs to the plug-in of `agent`. The agent never has the full tier there. */
export const isPluginMood = ({ pluginRuns }: WakeState, agent: string, mood: number): boolean =>
  pluginRuns.some((run) => run.agent === agent && run.mood === mood);

/** `lookUsd`, or for an unasked turn the cost of the session's last look if that is higher, because sessions grow. */
function estimateCost(state: WakeState, agent: string, mood: number, cause: Cause): number {
  const { lookUsd } = state.getSettings(agent, mood);
  if (isAuxiliary(cause)) return lookUsd / 10;
  if (!isUnasked(cause)) return lookUsd;
  const lastLook = state
    .listRecentTurns(agent)
    .findLast((turn) => turn.mood === mood && turn.tier === 'look' && !isAuxiliary(turn.cause));
  return Math.max(lookUsd, lastLook?.usd ?? 0);
}

/** The wake that answers `requests`, with its tier and the cost to reserve. */
export function buildWake(
  state: WakeState,
  { agent, mood, cause }: Pick<Wake, 'agent' | 'mood' | 'cause'>,
  requests: WakeRequest[] = [],
): Wake {
  const isFullTier =
    getCausePolicy(cause).tier === 'requester' &&
    !isPluginMood(state, agent, mood) &&
    requests.length > 0 &&
    requests.every(({ trusted }) => trusted);
  return {
    agent,
    mood,
    tier: isFullTier ? 'full' : 'look',
    cause,
    posts: requests.map(({ seq }) => seq),
    reservedUsd: estimateCost(state, agent, mood, cause),
  };
}
