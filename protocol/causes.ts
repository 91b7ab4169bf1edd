// The policy of each turn cause. No other file compares a cause. The page imports this file, so it imports no schema.

export interface CausePolicy {
  /** Completes "Woken by …" in a turn's details. */
  label: string;
  /** Names the cause's row on the usage page. */
  usageLabel: string;
  /** The daily budget that pays for the turn. The page shows an `unasked` turn only if it has output. */
  budget: 'mentions' | 'unasked';
  /** `requester` is the full tier if every waking post is trusted, and the look tier otherwise. */
  tier: 'requester' | 'look';
  /** `resume` continues the agent's session, `fresh` uses a new one and drops it, and `none` runs on the cheap model. */
  session: 'resume' | 'fresh' | 'none';
  /** The MCP tools of the turn: Magenta's for its tier, only the plug-in's, or none. */
  tools: 'tier' | 'plugin' | 'none';
  /** Selects the prompt builder in `control/turns/job.ts`. */
  prompt: 'posts' | 'compaction' | 'thread_summary' | 'look' | 'idle_look' | 'screening' | 'digest' | 'plugin';
  /** The maximum number of tool calls, if there is one. */
  callLimit?: number;
  /** Whether the turn is stopped when a requested turn needs its slot. */
  isPreemptible: boolean;
  /** What is done with the reply when the turn ends. */
  onEnd: 'nothing' | 'store_screening' | 'store_digest' | 'deliver_summary';
  /** Whether one turn answers consecutive requests that have this cause. */
  isBatched: boolean;
  /** Whether an agent requested it. Such a turn counts against `hopLimit`, and runs after those that people requested. */
  isHop: boolean;
  /** Whether a trusted request in the Mood of the agent's plug-in starts a run of the plug-in instead. */
  startsPluginRun: boolean;
  /** Whether the turn may start in an archived Mood or a closed thread. */
  runsWhenClosed: boolean;
  /** Whether a mention in its messages wakes the mentioned agent. */
  canHandOff: boolean;
  /** Whether the agent has considered all earlier posts once the turn has started. */
  considersPosts: boolean;
  /** Whether it counts against `considerationsPerHour`. */
  isConsideration: boolean;
  /** Whether it doubles the delay before the next look at an idle Mood. */
  extendsIdleDelay: boolean;
  /** When its outcome counts towards the agent's consecutive failures and its price check. */
  affectsHealth: 'always' | 'if_unpriced' | 'never';
}

type Defaults = Omit<CausePolicy, 'label' | 'usageLabel'>;

const requestedTurn: Defaults = {
  budget: 'mentions',
  tier: 'requester',
  session: 'resume',
  tools: 'tier',
  prompt: 'posts',
  isPreemptible: false,
  onEnd: 'nothing',
  isBatched: false,
  isHop: false,
  startsPluginRun: false,
  runsWhenClosed: false,
  canHandOff: true,
  considersPosts: true,
  isConsideration: false,
  extendsIdleDelay: false,
  affectsHealth: 'always',
};

const unaskedTurn: Defaults = {
  ...requestedTurn,
  budget: 'unasked',
  tier: 'look',
  prompt: 'look',
  callLimit: 12,
  isPreemptible: true,
};

const auxiliaryTurn: Defaults = { ...unaskedTurn, session: 'none', tools: 'none' };

const table = {
  /** A person mentioned the agent. */
  mention: { ...requestedTurn, label: 'a mention', usageLabel: 'Mentions', isBatched: true, startsPluginRun: true },
  /** Another agent mentioned it. */
  handoff: { ...requestedTurn, label: 'a mention', usageLabel: 'Mentions by agents', isBatched: true, isHop: true },
  /** A trusted person approved its request for full tools. */
  approval: { ...requestedTurn, label: 'an approval of full tools', usageLabel: 'Approved requests' },
  /** A post or a move requested a compaction of its session. */
  compact: {
    ...requestedTurn,
    label: 'a request to compact',
    usageLabel: 'Compactions',
    prompt: 'compaction',
    runsWhenClosed: true,
    considersPosts: false,
    affectsHealth: 'never',
  },
  /** A move requested a summary of the thread. */
  summary: {
    ...requestedTurn,
    label: 'a request for a summary',
    usageLabel: 'Summaries for moves',
    prompt: 'thread_summary',
    onEnd: 'deliver_summary',
    runsWhenClosed: true,
    canHandOff: false,
  },
  /** The cheap model decides whether new posts concern the agent. */
  screen: {
    ...auxiliaryTurn,
    label: 'a first look at new posts',
    usageLabel: 'Screenings',
    prompt: 'screening',
    onEnd: 'store_screening',
    isConsideration: true,
    affectsHealth: 'if_unpriced',
  },
  /** New posts passed the screening, which has already counted as the consideration. */
  consider: { ...unaskedTurn, label: 'new posts, unasked', usageLabel: 'Looks at new posts' },
  /** A watch reported a change. */
  watch: { ...unaskedTurn, label: 'a watched change', usageLabel: 'Watched changes', isConsideration: true },
  /** The Mood has been idle for `lookAgainMinutes`. */
  again: {
    ...unaskedTurn,
    label: 'a long quiet',
    usageLabel: 'Looks after a quiet',
    prompt: 'idle_look',
    isConsideration: true,
    extendsIdleDelay: true,
  },
  /** The cheap model updates the Mood's rolling summary. */
  digest: {
    ...auxiliaryTurn,
    label: 'the rolling summary',
    usageLabel: 'Rolling summaries',
    prompt: 'digest',
    onEnd: 'store_digest',
    considersPosts: false,
    affectsHealth: 'never',
  },
  /** A run of the agent's plug-in. If it were preemptible, anyone with a key could interrupt it with a mention. */
  plugin: {
    ...unaskedTurn,
    label: 'its plug-in',
    usageLabel: 'Social runs',
    session: 'fresh',
    tools: 'plugin',
    prompt: 'plugin',
    callLimit: 40,
    isPreemptible: false,
    canHandOff: false,
  },
} satisfies Record<string, CausePolicy>;

/** Why a turn runs. */
export type Cause = keyof typeof table;

export const getCausePolicy = (cause: Cause): CausePolicy => table[cause];

/** The causes whose policy satisfies `predicate`. By default, all of them. */
export const listCauses = (predicate: (policy: CausePolicy) => boolean = () => true): Cause[] =>
  (Object.keys(table) as Cause[]).filter((cause) => predicate(table[cause]));

export const isUnasked = (cause: Cause): boolean => table[cause].budget === 'unasked';

export const isPreemptible = (cause: Cause): boolean => table[cause].isPreemptible;

/** Whether the turn runs on the cheap model, with no session. */
export const isAuxiliary = (cause: Cause): boolean => table[cause].session === 'none';

export const isPluginRun = (cause: Cause): boolean => table[cause].tools === 'plugin';
