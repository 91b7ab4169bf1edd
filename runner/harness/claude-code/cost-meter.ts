// Queries the cost of a running turn. Claude Code reports it by itself only at the end.
import type { ModelUsage, Query, SDKMessage } from '@anthropic-ai/claude-agent-sdk/core';

/** On a subscription, each query is also a request to the provider. */
const queryIntervalMs = 15_000;

const sumKnownCosts = (usage: Record<string, ModelUsage>): number =>
  Object.values(usage).reduce((sum, { costUSD, costBasis }) => sum + (costBasis === 'unknown' ? 0 : costUSD), 0);

/** Returns the handler for each message. Claude Code's totals are cumulative over turns, resumes and forks. */
export function createCostMeter(
  claude: Query,
  isResumed: boolean,
): (message: SDKMessage, onCost: (usd: number) => void) => void {
  // package.json pins the SDK's version, since this method is not yet stable.
  const readTotalUsd = () =>
    claude.usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET({ skipBehaviors: true }).then(
      ({ session }) => sumKnownCosts(session.model_usage),
      () => Number.NaN,
    );
  let baselineUsd = isResumed ? undefined : Promise.resolve(0);
  let lastQueryAt = -Infinity;

  return (message, onCost) => {
    if (message.type === 'result') {
      baselineUsd = Promise.resolve(sumKnownCosts(message.modelUsage));
      lastQueryAt = -Infinity;
    } else if (message.type === 'system' && message.subtype === 'init') {
      baselineUsd ??= readTotalUsd();
    } else if (message.type === 'user' && baselineUsd && performance.now() - lastQueryAt > queryIntervalMs) {
      lastQueryAt = performance.now();
      void Promise.all([baselineUsd, readTotalUsd()]).then(
        ([startUsd, currentUsd]) => currentUsd > startUsd && onCost(currentUsd - startUsd),
      );
    }
  };
}
