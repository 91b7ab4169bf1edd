// The limits on the number of turns in a rolling hour.
import { getCausePolicy, isUnasked } from '../../protocol/causes.ts';
import { hour } from '../clock.ts';
import type { RecentTurn } from '../record/turns.ts';
import { listLimitScopes } from '../settings/budgets.ts';
import type { HoldCondition, Wake, WakeState } from './wake-state.ts';

/** Holds until fewer than `limit` of `turns` lie within the last hour. Turns after `now` (a clock set back) are ignored. */
function findHourlyHold(turns: RecentTurn[], limit: number, now: number, text: string): HoldCondition | undefined {
  if (limit === 0) return { reason: 'hourly_limit', text };
  const until = (turns.filter(({ at }) => at <= now).at(-limit)?.at ?? -Infinity) + hour;
  return until > now ? { reason: 'hourly_limit', text, until } : undefined;
}

const isConsideration = ({ cause }: Pick<Wake, 'cause'>): boolean => getCausePolicy(cause).isConsideration;

export function findRateLimitHold(state: WakeState, wake: Wake): HoldCondition | undefined {
  const { agent, mood, cause } = wake;
  if (!isUnasked(cause)) {
    return listLimitScopes(state, wake, 'wakesPerHour')
      .map(({ limit, turns, suffix }) =>
        findHourlyHold(turns, limit, state.now, `${limit} wakes${suffix} this hour already`),
      )
      .find(Boolean);
  }
  if (!isConsideration(wake)) return undefined;
  const limit = state.getSettings(agent, mood).considerationsPerHour;
  const turns = state.listRecentTurns(agent).filter((turn) => turn.mood === mood && isConsideration(turn));
  return findHourlyHold(turns, limit, state.now, `${limit} considerations here this hour already`);
}
