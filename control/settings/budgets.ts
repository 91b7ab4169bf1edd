// Daily budgets. Each covers a rolling 24 hours, for the agent as a whole and optionally for one Mood.
import { isUnasked } from '../../protocol/causes.ts';
import { day } from '../clock.ts';
import type { RecentTurn, Turn } from '../record/turns.ts';
import type { LimitName, ResolvedSettings } from './settings.ts';

export interface BudgetState {
  getSettings(agent: string, mood: number): ResolvedSettings;
  /** The agent's turns of the last 24 hours, oldest first, including those that are running. */
  listRecentTurns(agent: string): RecentTurn[];
}

type BudgetKey = Pick<Turn, 'agent' | 'mood' | 'cause'>;

/** The tolerance for rounding errors in sums of dollars. */
const epsilonUsd = 1e-9;

export const sumCosts = (turns: RecentTurn[]): number => turns.reduce((sum, { usd }) => sum + usd, 0);

const formatDollars = (usd: number): string => `$${usd.toFixed(2).replace('.00', '')}`;

/** Each value of `limitName` that applies to `key`, with the turns that count against it and a suffix for messages. */
export function listLimitScopes(state: BudgetState, { agent, mood, cause }: BudgetKey, limitName: LimitName) {
  const turns = state.listRecentTurns(agent).filter((turn) => isUnasked(turn.cause) === isUnasked(cause));
  const settings = state.getSettings(agent, mood);
  const agentScope = { limit: settings[limitName], turns, suffix: '' };
  const moodLimit = settings.moodLimits[limitName];
  if (moodLimit === undefined) return [agentScope];
  return [agentScope, { limit: moodLimit, turns: turns.filter((turn) => turn.mood === mood), suffix: ' here' }];
}

const listBudgetScopes = (state: BudgetState, key: BudgetKey) =>
  listLimitScopes(state, key, isUnasked(key.cause) ? 'unaskedUsdPerDay' : 'mentionUsdPerDay');

/** An unasked turn starts only if `reservedUsd` fits in its budget. A requested turn starts unless its budget is spent. */
export function findBudgetHold(state: BudgetState, wake: BudgetKey & Pick<Turn, 'reservedUsd'>) {
  const mustFit = isUnasked(wake.cause);
  for (const { limit, turns, suffix } of listBudgetScopes(state, wake)) {
    const isWithinLimit = (usd: number) =>
      mustFit ? usd + wake.reservedUsd <= limit + epsilonUsd : usd < limit - epsilonUsd;
    const totalUsd = sumCosts(turns);
    if (isWithinLimit(totalUsd)) continue;
    let remainingUsd = totalUsd;
    const lastTurnToExpire = turns.find(({ usd }) => {
      remainingUsd -= usd;
      return isWithinLimit(remainingUsd);
    });
    const text = mustFit
      ? `${formatDollars(totalUsd)} of its ${formatDollars(limit)} a day${suffix} is spent, and the next look may cost ${formatDollars(wake.reservedUsd)}`
      : `its ${formatDollars(limit)} a day for mentions${suffix} is spent`;
    return { reason: 'budget' as const, text, until: lastTurnToExpire && lastTurnToExpire.at + day };
  }
  return undefined;
}

/** The message with which the running `turn` is stopped, if it and the agent's other turns exceed its budget. */
export function findOverspendMessage(state: BudgetState, turn: BudgetKey): string | undefined {
  const exceeded = listBudgetScopes(state, turn).find(({ limit, turns }) => sumCosts(turns) > limit);
  return (
    exceeded &&
    `Stopped: its ${formatDollars(exceeded.limit)} a day${exceeded.suffix} is spent. Its work so far is kept.`
  );
}
