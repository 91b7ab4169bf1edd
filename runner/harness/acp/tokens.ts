// One turn's token counts. An ACP agent reports a running total in `cumulativeUsage`, or, as opencode does, each
// prompt's own counts in `PromptResponse.usage`, which the protocol has dropped.
import type { CumulativeUsage } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';

/** As in `Usage`, `inputTokens` excludes cached input. */
export const TokenCounts = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
});
export type TokenCounts = z.infer<typeof TokenCounts>;

const categories = TokenCounts.keyof().options;

const buildCounts = (getCount: (category: keyof TokenCounts) => number): TokenCounts =>
  TokenCounts.parse(Object.fromEntries(categories.map((category) => [category, getCount(category)])));

const sumCounts = (counts: TokenCounts): number => categories.reduce((sum, category) => sum + counts[category], 0);

const Count = z.int().nonnegative().catch(0);
const ResponseWithUsage = z.object({
  usage: z.object({ inputTokens: Count, outputTokens: Count, cachedReadTokens: Count, cachedWriteTokens: Count }),
});

/** ACP's `inputTokens` includes cached input, and only `totalTokens` is required. What is not itemized counts as input. */
export function convertCumulativeUsage(usage: CumulativeUsage): TokenCounts {
  const outputTokens = usage.outputTokens ?? usage.totalTokens - (usage.inputTokens ?? usage.totalTokens);
  const cacheReadTokens = usage.cachedReadTokens ?? 0;
  const cacheWriteTokens = usage.cachedWriteTokens ?? 0;
  const inputTokens = usage.totalTokens - outputTokens - cacheReadTokens - cacheWriteTokens;
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
}

export class TokenMeter {
  /** The session's latest running total, which is the next turn's baseline. */
  sessionTotal: TokenCounts | undefined;
  #fromTotals: TokenCounts | undefined;
  #fromResponses = buildCounts(() => 0);

  constructor(baseline: TokenCounts | undefined) {
    this.sessionTotal = baseline;
  }

  addCumulativeUsage(usage: CumulativeUsage): void {
    const total = convertCumulativeUsage(usage);
    // A total below the previous one means that the agent has reset its count.
    const baseline =
      this.sessionTotal && sumCounts(this.sessionTotal) <= usage.totalTokens ? this.sessionTotal : undefined;
    this.#fromTotals = buildCounts(
      (category) => (this.#fromTotals?.[category] ?? 0) + Math.max(0, total[category] - (baseline?.[category] ?? 0)),
    );
    this.sessionTotal = total;
  }

  addPromptResponse(response: unknown): void {
    const usage = ResponseWithUsage.safeParse(response).data?.usage;
    if (!usage) return;
    const counts = { ...usage, cacheReadTokens: usage.cachedReadTokens, cacheWriteTokens: usage.cachedWriteTokens };
    this.#fromResponses = buildCounts((category) => this.#fromResponses[category] + counts[category]);
  }

  /** An agent that reports both ways is counted once, by its running total. */
  getTurnCounts(): TokenCounts {
    return this.#fromTotals ?? this.#fromResponses;
  }
}
