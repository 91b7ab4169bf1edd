// The calls between control and a runner.
import { z } from 'zod';
import { Harness } from '../config/harness.ts';
import { Effort } from '../config/settings.ts';
import { Tier, TurnOutcome, Usage } from '../events.ts';
import { Fingerprint, RepoName } from '../work/work.ts';
import { defineCall } from './link.ts';

export const TurnJob = z.object({
  turn: z.string(),
  /** A thread's turns run in its root's directory. */
  mood: z.object({ key: z.number(), isThread: z.boolean(), directory: z.string() }),
  /** The parent of every Mood's directory. The look tier reads nothing outside it. */
  moodsDirectory: z.string(),
  tier: Tier,
  /** The session to resume. With `fork`, a copy of it is resumed, from `checkpoint` if that is set. */
  session: z.object({ id: z.string(), fork: z.boolean(), checkpoint: z.string().optional() }).optional(),
  /** The system prompt. It is constant across turns, so that the session's process can be reused. */
  instructions: z.string(),
  /** For `compact`, `prompt` says what to retain. */
  action: z.enum(['answer', 'compact']),
  /**
   * A `quiet` turn streams nothing, and posts only its final message. An `auxiliary` turn has no session and no
   * tools, reports no step, and returns its reply as the `text` of `turn_ended`. A `run` has only control's tools, and
   * its session is not kept.
   */
  mode: z.enum(['open', 'quiet', 'auxiliary', 'run']),
  harness: Harness,
  model: z.string().optional(),
  effort: Effort.optional(),
  /**
   * The turn is stopped after `callLimit` tool calls, or `repeatLimit` consecutive ones with equal input and result.
   */
  callLimit: z.number().optional(),
  repeatLimit: z.number(),
  prompt: z.string(),
  /** For /mcp. Bound to this agent, Mood and tier. */
  token: z.string(),
});
export type TurnJob = z.infer<typeof TurnJob>;

export const runnerJobs = {
  /** Resolves on receipt. The outcome arrives as a `turn_ended` report. */
  start_turn: defineCall(TurnJob),
  stop_turn: defineCall(z.object({ turn: z.string() })),
  /** AZ5: immediately kills every harness process, including idle ones, with their descendants. */
  kill_harnesses: defineCall(z.object({})),
  /** Terminates the idle process of `session`, if any, and deletes its transcript. */
  delete_session: defineCall(z.object({ session: z.string() })),
};

const name = z.string().max(200);
const parent = name.optional();
const text = z.string();

/** One step of a turn. It is stored as an event. */
export const Step = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('message'), text }),
  z.object({ kind: z.literal('thought'), text, parent }),
  z.object({
    kind: z.literal('tool_call'),
    text,
    tool: name,
    call: name,
    input: z.record(z.string(), z.unknown()),
    parent,
  }),
  z.object({
    kind: z.literal('tool_result'),
    text,
    call: name,
    error: z.boolean(),
    truncated: z.boolean(),
    parent,
  }),
  z.object({ kind: z.literal('silence'), text }),
  z.object({ kind: z.literal('notice'), text }),
  z.object({
    kind: z.literal('heap_started'),
    session: name,
    harness: Harness.optional(),
    start: z.enum(['new', 'fork', 'compaction']),
  }),
]);
export type Step = z.infer<typeof Step>;

/** Rounds and clamps a harness's token count, because a rejected report would leave its turn running. */
const TokenCount = z.number().overwrite((count) => Math.min(Math.max(Math.round(count), 0), 1e12));
const ReportedUsage = Usage.extend({
  inputTokens: TokenCount,
  outputTokens: TokenCount,
  cacheReadTokens: TokenCount,
  cacheWriteTokens: TokenCount,
  costUsd: Usage.shape.costUsd.overwrite((usd) => (usd !== null && usd >= 0 && usd < 1e9 ? usd : null)),
});

export const TurnEnd = z.object({
  outcome: TurnOutcome,
  text,
  usage: ReportedUsage.optional(),
  checkpoint: name.optional(),
  context: z.object({ usedTokens: TokenCount, windowTokens: TokenCount }).optional(),
});
export type TurnEnd = z.infer<typeof TurnEnd>;

const TurnRef = z.object({ turn: z.string() });

/** The id of a `step` call becomes the id of its event, and is the `block` of the deltas that preceded it. */
export const runnerReports = {
  delta: defineCall(TurnRef.extend({ block: name, of: z.enum(['message', 'thought']), text, last: z.boolean() })),
  step: defineCall(TurnRef.extend({ step: Step })),
  /**
   * Reports the turn's cost so far. If that exhausts its budget, `stop` has the reason, and the runner stops the turn.
   */
  cost_updated: defineCall(TurnRef.extend({ usd: z.number().nonnegative() }), z.object({ stop: text.optional() })),
  /** The session cannot be resumed. Returns the prompt for a new one. */
  session_lost: defineCall(TurnRef, z.object({ prompt: z.string() })),
  /** Resolves once the keeper has recreated the Mood's directory. */
  directory_missing: defineCall(TurnRef),
  /** In a thread, the agent is about to edit the Mood's own clone. Returns the worktree to use instead. */
  open_worktree: defineCall(TurnRef.extend({ repo: RepoName }), z.object({ path: z.string() })),
  /**
   * Sent in a thread before the first tool call. The runner keeps the result, so that it survives a restart of control.
   */
  read_fingerprint: defineCall(TurnRef, z.object({ fingerprint: Fingerprint })),
  /** Sent after the last tool call. Control notifies the thread if the Mood's own clones have changed. */
  compare_clones: defineCall(TurnRef.extend({ fingerprint: Fingerprint })),
  turn_ended: defineCall(TurnRef.extend(TurnEnd.shape)),
};

/**
 * The suffix of a tool result whose call changed the tool list of /mcp. Harnesses do not wait for MCP's own
 * notification, so the model would otherwise take its next step with the old tools.
 */
export const toolsChangedMarker = 'Your tools have changed.';

/** An agent ends its turn with `<silent>reason</silent>` to post no message. */
export const silenceMarker = { open: '<silent>', close: '</silent>' } as const;
