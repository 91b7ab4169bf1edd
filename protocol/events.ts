import { z } from 'zod';
import { listCauses } from './causes.ts';

/** The author of the server's own events. No person or agent may have this name. */
export const systemAuthor = 'magenta';

export const Tier = z.enum(['full', 'look']);
export type Tier = z.infer<typeof Tier>;

export const TurnOutcome = z.enum(['reply', 'silence', 'stop', 'failure']);
export type TurnOutcome = z.infer<typeof TurnOutcome>;

/** Why a turn runs. `causes.ts` describes each value. */
export const Cause = z.enum(listCauses());
export type Cause = z.infer<typeof Cause>;

export const StopReason = z
  .enum(['requested', 'preempted', 'az5', 'erasure', 'revoked', 'plugin'])
  .describe(
    'A person asked for it, a requested turn needs its slot, AZ5 is on, text that it read was erased, whoever woke it ' +
      'lost access, or its plug-in ended the run.',
  );
export type StopReason = z.infer<typeof StopReason>;

export const HoldReason = z.enum([
  'own_turn',
  'full_turn',
  'capacity',
  'hourly_limit',
  'runner_offline',
  'thread_busy',
  'mood_shut',
  'az5',
  'hushed',
  'budget',
  'unmetered',
  'backoff',
  'no_look_tier',
  'no_sandbox',
  'owner_login',
  'unanswered',
  'terminal',
]);
export type HoldReason = z.infer<typeof HoldReason>;

/** The usage of one turn, excluding earlier turns of its session. */
export const Usage = z.object({
  model: z.string().max(200),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  costUsd: z.number().nullable().describe('Null when the harness knows no price. Unknown is not zero.'),
});
export type Usage = z.infer<typeof Usage>;

const ThreadOrigin = z.object({
  parent: z.number().describe("The parent's key."),
  name: z.string().describe("Of its directory, under its root's threads/."),
  branch: z.string(),
  forkAt: z.number().optional().describe('Agents start from what they knew at this seq. Absent for a fresh thread.'),
});

export const MoveOptions = z.object({
  incorporateLeaving: z.boolean().default(false).describe("Post an agent's summary in the Mood that it leaves."),
  incorporateJoining: z.boolean().default(false).describe('Post it in the Mood that it joins.'),
  compact: z.boolean().default(false).describe("Compact each agent's session."),
  announce: z.boolean().default(true).describe('Tell the thread where it now lives.'),
});
export type MoveOptions = z.infer<typeof MoveOptions>;

export const Operation = z.discriminatedUnion('is', [
  z.object({ is: z.literal('close') }),
  z.object({ is: z.literal('reopen') }),
  MoveOptions.extend({
    is: z.literal('move'),
    to: z.number(),
    trusted: z.boolean(),
    threads: z.array(z.object({ key: z.number(), name: z.string() })).describe('Parents first, with their new names.'),
  }),
]);
export type Operation = z.infer<typeof Operation>;

export const ClosedWorktree = z.object({
  repo: z.string(),
  removed: z.boolean(),
  reason: z.string().optional().describe('Why it stays.'),
  savedTo: z.string().optional().describe('Where its ignored files are kept.'),
});
export type ClosedWorktree = z.infer<typeof ClosedWorktree>;

/** Served at /media/<hash>. */
export const Attachment = z.object({
  hash: z.string(),
  type: z.string().describe('A media type, found from the content.'),
  bytes: z.number(),
  width: z.number().optional(),
  height: z.number().optional(),
});
export type Attachment = z.infer<typeof Attachment>;

const envelope = {
  seq: z.number().describe('Rises across the whole record.'),
  id: z.string(),
  mood: z.string().describe("The Mood's current slug. Empty for what concerns the whole server."),
  author: z.string(),
  at: z.string().describe('ISO 8601, in UTC.'),
  text: z.string(),
  turn: z.string().optional().describe('The id of the turn that this belongs to, which is its turn_started event.'),
  heap: z.string().optional().describe('The id of the heap_started event of the context window that produced it.'),
  erased: z.boolean().optional().describe('The body is gone, and text is empty.'),
};

const defineEvent = <K extends string, F extends z.ZodRawShape>(name: K, fields: F) =>
  z.object({ ...envelope, kind: z.literal(name), ...fields });

const via = z.literal('wiki').optional().describe('From a device that signed in with the wiki. It wakes no agent.');
/** The id of the tool call that started the subagent which produced this event. */
const parent = z.string().optional();

export const Event = z.discriminatedUnion('kind', [
  defineEvent('mood_created', {
    slug: z.string(),
    firstPort: z.number().optional(),
    thread: ThreadOrigin.optional(),
  }).describe('The text is the title.'),
  defineEvent('mood_renamed', { slug: z.string() }).describe('The text is the title. Old slugs still lead here.'),
  defineEvent('thread_opened', {
    thread: z.number().describe("The thread's key."),
    from: z.string().optional().describe('The id of the message that it was opened from.'),
  }).describe("In the parent. The text is the thread's title."),
  defineEvent('operation_started', {
    operation: Operation,
    locks: z.array(z.number()).describe('The keys of the threads in which no turn starts until it has ended.'),
  }).describe('A close, a reopening or a move was asked for. It waits for running turns.'),
  defineEvent('operation_failed', { operation: z.string() }).describe('The text says why. Nothing was changed.'),
  defineEvent('thread_closed', { operation: z.string(), worktrees: z.array(ClosedWorktree) }),
  defineEvent('thread_reopened', { operation: z.string().optional() }),
  defineEvent('thread_moved', {
    operation: z.string(),
    slug: z.string(),
    parent: z.number(),
    name: z.string(),
    branch: z.string(),
    repos: z.array(z.string()).optional().describe('Those that it has a worktree of, if they have changed.'),
  }).describe('In each thread that moved.'),
  defineEvent('repos_changed', { repos: z.array(z.string()) }).describe('The text says what changed.'),
  defineEvent('worktree_made', { repo: z.string() }),
  defineEvent('worktree_removed', { repo: z.string() }),
  defineEvent('branch_pushed', { repo: z.string(), branch: z.string(), pullRequest: z.string().optional() }),
  defineEvent('errand', {
    agent: z.string(),
    cause: Cause,
    tier: Tier,
    deliverTo: z.array(z.number()).optional().describe('The keys of the Moods that get the summary.'),
  }).describe('Magenta asks an agent for a turn that no post asked for.'),
  defineEvent('mood_archived', { archived: z.boolean() }),
  defineEvent('message', {
    by: z.enum(['person', 'agent']),
    trusted: z.boolean().describe('From a trusted person, or from a full-tier turn.'),
    via,
    mentions: z.array(z.string()).optional(),
    links: z.array(z.string()).optional().describe('Wiki page titles.'),
    wakes: z.array(z.string()).optional().describe('The agents that owe this post a turn.'),
    cause: Cause.optional().describe('What kind of turn they owe.'),
    passesTier: z.boolean().optional().describe('From an agent: those that it wakes get the full tier.'),
    imported: z.boolean().optional().describe('It was said elsewhere, and wakes nobody unless it has a `terminal`.'),
    terminal: z
      .string()
      .optional()
      .describe("The id of the harness's session at the attached terminal where it was said."),
    replyTo: z.string().optional().describe('The id of the message that this answers. Its author counts as mentioned.'),
    attachments: z.array(Attachment).optional(),
    editedAt: z.string().optional(),
    height: z
      .number()
      .optional()
      .describe('The last block of the chain at or before its time. Absent until it is known.'),
    reactions: z.record(z.string(), z.array(z.string())).optional().describe('Who has reacted, by emoji.'),
    summaryOf: z.number().optional().describe('The key of the thread that this sums up.'),
  }),
  defineEvent('edit', {
    target: z.number().describe('The seq of the message, which now has this text.'),
    mentions: z.array(z.string()).optional(),
    links: z.array(z.string()).optional(),
    wakes: z.array(z.string()).optional(),
    trusted: z.boolean(),
  }).describe('Erased when a later edit replaces it.'),
  defineEvent('reaction', { target: z.number(), emoji: z.string(), on: z.boolean(), via }),
  defineEvent('thought', { parent }),
  defineEvent('tool_call', {
    tool: z.string(),
    call: z.string(),
    input: z.record(z.string(), z.unknown()).optional(),
    parent,
  }).describe('The text is one line that says what the call does.'),
  defineEvent('tool_result', { call: z.string(), error: z.boolean(), truncated: z.boolean(), parent }),
  defineEvent('silence', { screen: z.boolean().optional().describe('The cheap model set the posts aside.') }).describe(
    'The text is the reason.',
  ),
  defineEvent('turn_started', {
    tier: Tier,
    cause: Cause,
    posts: z.array(z.number()).describe('The seq of each post that this turn answers.'),
    runner: z.string().describe('The runner process that took it.'),
    reservedUsd: z.number().optional().describe('What it counts as in a budget until its cost is known.'),
  }),
  defineEvent('turn_resumed', { runner: z.string() }),
  defineEvent('turn_spent', { usd: z.number() }).describe('What a long turn has cost so far.'),
  defineEvent('stop_requested', { reason: StopReason.optional() }),
  defineEvent('turn_ended', {
    outcome: TurnOutcome,
    usage: Usage.optional().describe('Absent when the harness ended before it could say.'),
    context: z
      .object({ usedTokens: z.number(), windowTokens: z.number() })
      .optional()
      .describe('How full its context is now.'),
    checkpoint: z.string().optional().describe("The harness's name for this point of the session, to fork from."),
  }).describe('After a failure or a stop, the text says why.'),
  defineEvent('hold', {
    reason: HoldReason,
    until: z.string().optional(),
    unasked: z.boolean().optional().describe('What waits is a look that nobody asked for.'),
  }).describe('The author is the held agent.'),
  defineEvent('hold_lifted', {}).describe('The agent no longer owes a turn here.'),
  defineEvent('session_dropped', { tier: Tier }).describe("The agent's next turn at this tier starts a new session."),
  defineEvent('preview_started', { slot: z.number(), repo: z.string().optional(), public: z.boolean() }).describe(
    'The text is its command.',
  ),
  defineEvent('preview_ready', { preview: z.string(), url: z.string() }).describe(
    'It has answered for the first time.',
  ),
  defineEvent('preview_ended', { preview: z.string(), by: z.enum(['stop', 'exit']) }),
  defineEvent('heap_started', {
    tier: Tier,
    session: z.string(),
    harness: z.string().optional(),
    imported: z.boolean().optional().describe('Of a transcript, and no session of the runner.'),
    start: z.enum(['new', 'fork', 'compaction']),
  }),
  defineEvent('chain_stopped', { posts: z.array(z.number()) }).describe(
    'These mentions by agents wake the author no more. Only the first has text.',
  ),
  defineEvent('tools_requested', {}).describe('A look asks for full tools. The text is what it wants to do.'),
  defineEvent('tools_approved', { target: z.number(), agent: z.string() }),
  defineEvent('card', {
    plugin: z.string(),
    subject: z.string(),
    asks: z.array(z.string()).describe('Those in whose inbox it waits.'),
  }).describe("The author's plug-in asks a trusted person for a yes or a no. The text is what would be done."),
  defineEvent('card_settled', { target: z.number(), verdict: z.enum(['approved', 'rejected', 'withdrawn']) }),
  defineEvent('summary', { first: z.number(), last: z.number() }).describe(
    'The rolling summary of the messages from `first` to `last`. It cites them as [#seq].',
  ),
  defineEvent('summary_requested', {}),
  defineEvent('setting_changed', {
    name: z.string(),
    agent: z.string().optional(),
    value: z
      .union([z.string(), z.number(), z.boolean()])
      .nullable()
      .describe('Null when it was removed. Instructions are in the text.'),
    until: z.string().optional(),
  }),
  defineEvent('az5', { on: z.boolean() }).describe('The text is the reason.'),
  defineEvent('ban', { person: z.string(), on: z.boolean() }),
  defineEvent('kick', { person: z.string() }),
  defineEvent('era_named', { from: z.string() }).describe(
    'The text is its name. An empty one removes the era that starts then.',
  ),
  defineEvent('watch_added', { source: z.string(), useToken: z.boolean(), wakes: z.boolean() }).describe(
    'The text is what is watched.',
  ),
  defineEvent('watch_removed', { watch: z.string() }),
  defineEvent('watch_changed', { watch: z.string(), url: z.string().optional(), wakes: z.boolean() }).describe(
    'One line, from outside and untrusted.',
  ),
  defineEvent('notice', { brief: z.boolean().optional().describe('Agents are told of it too.') }),
  defineEvent('redaction', {}).describe(
    'A secret was taken out of the record. Any text that was read before may hold it.',
  ),
  defineEvent('erasure', { target: z.number().describe('The seq of the event whose body was erased.') }),
]);
export type Event = z.infer<typeof Event>;
export type EventKind = Event['kind'];
export type EventOf<K extends EventKind> = Extract<Event, { kind: K }>;

export const EventKind = z.enum(Event.options.map((option) => option.shape.kind.value));

/** A fragment of text that an agent is still streaming. Broadcast, never stored. */
export const Delta = z.object({
  kind: z.literal('delta'),
  mood: z.string(),
  author: z.string(),
  turn: z.string(),
  block: z.string().describe('The id of the event that will replace this text. The end of the turn also drops it.'),
  of: z.enum(['message', 'thought']),
  offset: z.number().describe('Where in the block this text starts, in UTF-16 units.'),
  text: z.string(),
});
export type Delta = z.infer<typeof Delta>;

/** A transient notification, sent to the subscribers that request its kind. Never stored. */
export const Signal = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('clone_progress'),
    mood: z.string(),
    repo: z.string(),
    phase: z.string(),
    percent: z.number(),
  }),
  z
    .object({ kind: z.literal('typing'), mood: z.string(), name: z.string() })
    .describe('It holds for 6 seconds, or until they post.'),
  z
    .object({ kind: z.literal('read'), mood: z.string(), key: z.number(), read: z.number() })
    .describe('Your own read mark has moved.'),
  z
    .object({ kind: z.literal('heights'), mood: z.string(), heights: z.record(z.string(), z.number()) })
    .describe('Block heights that have become known, by the seq of their message.'),
  z.object({ kind: z.literal('work_changed'), mood: z.string() }).describe('Its work may differ now. For key devices.'),
  z
    .object({ kind: z.literal('plugin_changed'), mood: z.string() })
    .describe("Its plug-in's routes may answer differently now."),
]);
export type Signal = z.infer<typeof Signal>;

export const SignalKind = z.enum(Signal.options.map((option) => option.shape.kind.value));

/** One frame of the live socket, without its signals. */
export type Frame = (Event | Delta)[];
