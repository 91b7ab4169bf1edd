// The input and the output of the wake rules.
import type { Cause, HoldReason } from '../../protocol/events.ts';
import type { ScheduledPluginRun } from '../plugins/plugins.ts';
import type { Turn } from '../record/turns.ts';
import type { BudgetState } from '../settings/budgets.ts';
import type { NewTurn } from '../turns/turn-lifecycle.ts';

/** A post or an errand for which `agent` has not yet taken a turn. */
export interface WakeRequest {
  seq: number;
  author: string;
  agent: string;
  mood: number;
  trusted: boolean;
  cause: Cause;
  /** Until this time, the terminal session in which it was posted may answer it. */
  notBefore: number | null;
  /** 1 if its Mood is archived or its thread is closed. */
  isMoodClosed: number;
}

/** A row of the `talk` table. A time or a seq is 0 if no such event exists. */
export interface ConversationState {
  mood: number;
  lastPersonAt: number;
  lastPostAt: number;
  typingUntil: number;
  /** The seq of the newest post by a person that mentions no agent. */
  unaddressed: number;
  /** The seq of the newest `watch_changed` event that may wake an agent. */
  watched: number;
  /** 1 if the post `unaddressed` mentions another person. */
  betweenPeople: number;
  /** The number of characters that the rolling summary does not cover. */
  undigested: number;
  summaryWanted: number;
}

/** A row of the `attention` table: how much of a Mood's conversation one agent has processed. */
export interface AgentAttention {
  /** The agent has considered every post before this seq. */
  considered: number;
  screenPassed: number;
  lastLookAt: number;
  /** The number of looks at the idle Mood since a person last posted. */
  looks: number;
  /** The number of messages from unasked turns since the agent last got a reply. */
  unprompted: number;
  unpromptedAt: number;
}

export interface AgentHealth {
  /** The number of consecutive failed turns since the agent's runner or any setting last changed. */
  failureCount: number;
  /** The start time of the latest counted turn. */
  lastStartedAt: number;
  /** Whether the latest metered turn had no price. */
  isUnpriced: boolean;
}

/** The methods are lookups without side effects, so that a decision reads only what it needs. */
export interface WakeState extends BudgetState {
  now: number;
  az5: boolean;
  turnsAtOnce: number;
  restrictions?: {
    sandboxFailure?: string;
    /** Absent if the owner is the only person, since every turn is then theirs. */
    ownerLogin?: { owner: string | undefined; agents: string[] };
  };
  /** In the order of the config. */
  agents: { name: string; isOnline: boolean }[];
  /** Oldest first. */
  requests: WakeRequest[];
  runningTurns: Pick<Turn, 'id' | 'agent' | 'mood' | 'tier' | 'cause'>[];
  /** The keys of the threads that an operation has locked. */
  lockedThreads: number[];
  /** The conversations of the open Moods that are due for evaluation. */
  conversations: ConversationState[];
  /** One for each plug-in, whether or not it is due. */
  pluginRuns: ScheduledPluginRun[];
  isArchived(mood: number): boolean;
  getHealth(agent: string): AgentHealth;
  getAttention(agent: string, mood: number): AgentAttention;
  /** The number of handoffs in `mood` since a person last posted. */
  countHops(mood: number): number;
}

export type Wake = NewTurn;

export interface HoldCondition {
  reason: HoldReason;
  text: string;
  until?: number;
}

export interface Hold extends HoldCondition {
  agent: string;
  mood: number;
  unasked: boolean;
}

/** The result of one rule for one agent and Mood. `nextAt` is when to evaluate it again, or Infinity for never. */
export interface RuleResult {
  wake?: Wake;
  hold?: HoldCondition;
  nextAt: number;
}

/** Mentions by agents that exceed `hopLimit`, and wake nobody. */
export interface DroppedHandoffs {
  agent: string;
  mood: number;
  posts: number[];
  hopLimit: number;
}

export interface WakeDecision {
  wakes: Wake[];
  holds: Hold[];
  /** The ids of the running turns whose slots a wake needs. */
  preemptedTurnIds: string[];
  droppedHandoffs: DroppedHandoffs[];
  /** When to evaluate each of `conversations` again, by Mood. Infinity if only a new event can change the result. */
  nextAtByMood: Map<number, number>;
  /** When to evaluate `pluginRuns` again. */
  nextPluginRunAt: number;
}
