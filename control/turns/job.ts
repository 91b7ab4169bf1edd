// Builds a turn's job from the record alone, so that the same job can be built again after a restart.

import { posix } from 'node:path';
import { getCausePolicy } from '../../protocol/causes.ts';
import type { Harness } from '../../protocol/config/harness.ts';
import { defaultHarness } from '../../protocol/config/harness.ts';
import type { Event } from '../../protocol/events.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import { deriveKey } from '../access/keys.ts';
import { compactCommandPattern } from '../chat/messages.ts';
import type { Context } from '../context.ts';
import { getMoodByKey, getMoodDirectory, listRepoNames, type MoodRow } from '../moods/moods.ts';
import type { Plugins } from '../plugins/plugins.ts';
import type { Sql } from '../record/database.ts';
import { readEvents, readEventsBySeq, selectEvents } from '../record/events.ts';
import { listWakeEvents, type Turn } from '../record/turns.ts';
import { resolveSettings } from '../settings/settings.ts';
import { auxiliaryInstructions, buildDigestPrompt, buildScreeningPrompt } from './auxiliary-turns.ts';
import {
  appendTeamInstructions,
  buildInstructions,
  formatApprovalTask,
  formatLookTask,
  formatPrompt,
  type PromptInput,
  quoteJson,
  summaryTask,
} from './prompt.ts';
import { filterMessages, isBetweenPeople, readUnseenPosts } from './prompt-history.ts';
import { findInitialFork, findResumableSession, findTerminalSession, selectSession } from './session-choice.ts';
import { isWithheld } from './withheld-posts.ts';

type PluginLookup = Pick<Plugins, 'findPluginForTurn'>;
type ModelInput = Pick<TurnJob, 'mode' | 'instructions' | 'model' | 'effort' | 'session' | 'prompt'>;

/** The maximum number of completed steps in the prompt of a resumed turn. */
const maxCompletedSteps = 100;

const getHarness = (context: Context, { agent, mood }: Turn): Harness =>
  resolveSettings(context, agent, mood).harness ?? defaultHarness;

function readCompletedSteps(sql: Sql, turn: Turn): Event[] {
  const clause = `WHERE e.mood = ? AND e.seq > ? AND e.turn = ? AND e.kind IN ('message', 'tool_call', 'tool_result')
    ORDER BY e.seq DESC LIMIT ?`;
  return selectEvents(sql, clause, turn.mood, turn.seq, turn.id, maxCompletedSteps).reverse();
}

function describeLocation(context: Context, mood: MoodRow): Pick<PromptInput, 'mood' | 'thread'> {
  const { sql } = context.record;
  const { slug, root } = mood;
  const description = {
    slug,
    directory: getMoodDirectory(context, getMoodByKey(sql, root)),
    repos: listRepoNames(sql, root),
  };
  if (mood.parent === null) return { mood: description };
  const directory = getMoodDirectory(context, mood);
  const worktrees = listRepoNames(sql, mood.key).map((repo) => posix.join(directory, repo));
  return { mood: description, thread: { branch: mood.branch, directory, worktrees } };
}

/** Formats a notice for agents, a watched change, or an edit of a post at or before `seenSeq`. Omits other events. */
function formatNotices(event: Event, seenSeq: number, wakingSeqs: number[]): string[] {
  if (event.erased) return [];
  if (event.kind === 'watch_changed') return [`Something watched has changed (untrusted): ${event.text}`];
  if (event.kind === 'notice') return event.brief ? [event.text] : [];
  if (event.kind !== 'edit' || event.target > seenSeq || wakingSeqs.includes(event.target)) return [];
  return [
    `${event.author} edited post ${event.target}${event.trusted ? '' : ' (untrusted)'}. It now says: ${event.text}`,
  ];
}

function findApprovalTask(sql: Sql, turn: Turn): string | undefined {
  const [approval] = listWakeEvents(sql, turn);
  if (approval?.kind !== 'tools_approved') return undefined;
  return formatApprovalTask(approval.author, readEventsBySeq(sql, [approval.target])[0]?.text ?? '');
}

function buildConversationPrompt(context: Context, turn: Turn, isSessionLost: boolean, task?: string): string {
  const { sql } = context.record;
  const wakingPosts = filterMessages(listWakeEvents(sql, turn));
  const wakingSeqs = wakingPosts.map(({ seq }) => seq);
  const harness = getHarness(context, turn);
  const session =
    isSessionLost || findTerminalSession(sql, turn, harness) ? undefined : findResumableSession(sql, turn, harness);
  const fork = isSessionLost ? undefined : findInitialFork(sql, turn, harness);
  const { posts, ...history } = readUnseenPosts(context, turn, session, fork);
  const seenSeq = session?.seen ?? 0;
  // Old notices are irrelevant, so only those within the range of `posts` are included.
  const noticeEvents = readEvents(sql, {
    mood: turn.mood,
    after: history.hasGap ? Math.max(seenSeq, posts[0]?.seq ?? 0) : seenSeq,
    before: turn.seq,
    kinds: ['notice', 'edit', 'watch_changed'],
    take: 'newest',
    limit: 20,
  });
  return formatPrompt({
    ...describeLocation(context, getMoodByKey(sql, turn.mood)),
    ...history,
    posts: [...posts.filter(({ seq }) => !wakingSeqs.includes(seq)), ...wakingPosts].sort((a, b) => a.seq - b.seq),
    wakingSeqs,
    notices: noticeEvents
      .filter((event) => turn.tier !== 'full' || !isWithheld(context, event))
      .flatMap((event) => formatNotices(event, seenSeq, wakingSeqs)),
    task,
    completedSteps: turn.resumed > 0 ? readCompletedSteps(sql, turn) : undefined,
  });
}

/** With `isSessionLost`, the session that `turn` was to resume no longer exists, and the prompt is for a new one. */
export function buildTurnPrompt(context: Context, turn: Turn, { isSessionLost = false } = {}): string {
  const { sql } = context.record;
  const { prompt } = getCausePolicy(turn.cause);
  const buildWithTask = (task?: string) => buildConversationPrompt(context, turn, isSessionLost, task);
  switch (prompt) {
    case 'posts':
      return buildWithTask(findApprovalTask(sql, turn));
    case 'thread_summary':
      return buildWithTask(summaryTask);
    case 'look':
    case 'idle_look':
      return buildWithTask(formatLookTask(prompt === 'idle_look', isBetweenPeople(sql, turn.mood)));
    case 'compaction':
      return filterMessages(listWakeEvents(sql, turn))[0]?.text.replace(compactCommandPattern, '') ?? '';
    case 'screening':
      return buildScreeningPrompt(sql, turn);
    case 'digest':
      return buildDigestPrompt(context, turn);
    case 'plugin':
      // `buildPluginInput` supplies it. A run resumes no session, so it cannot lose one.
      return '';
  }
}

/** Anyone with a key can post in the plug-in's Mood, so a run receives only the trusted posts that woke it. */
function buildPluginInput(sql: Sql, plugins: PluginLookup, turn: Turn, teamInstructions: string): ModelInput {
  const { instructions = '', prompt = 'There is nothing to do.' } =
    plugins.findPluginForTurn(turn)?.buildPrompt(turn.id) ?? {};
  const requests = filterMessages(listWakeEvents(sql, turn)).map(({ author, text }) => quoteJson({ author, text }));
  return {
    mode: 'run',
    instructions: appendTeamInstructions(instructions, teamInstructions),
    prompt: requests.length > 0 ? `${prompt}\n\nTrusted people of your team ask:\n${requests.join('\n')}` : prompt,
  };
}

function buildModelInput(context: Context, plugins: PluginLookup, turn: Turn): ModelInput {
  const { sql } = context.record;
  const { session, tools, budget } = getCausePolicy(turn.cause);
  const { model, cheapModel, effort, instructions } = resolveSettings(context, turn.agent, turn.mood);
  if (tools === 'plugin') return { ...buildPluginInput(sql, plugins, turn, instructions), model, effort };
  const prompt = buildTurnPrompt(context, turn);
  if (session === 'none') return { mode: 'auxiliary', instructions: auxiliaryInstructions, model: cheapModel, prompt };
  return {
    mode: budget === 'unasked' ? 'quiet' : 'open',
    instructions: buildInstructions(turn.agent, turn.tier, instructions),
    model,
    effort,
    session: session === 'resume' ? selectSession(sql, turn, getHarness(context, turn)) : undefined,
    prompt,
  };
}

export function buildTurnJob(context: Context, plugins: PluginLookup, turn: Turn): TurnJob {
  const { record, moodsDirectory, secret } = context;
  const { agent, tier } = turn;
  const { prompt, callLimit } = getCausePolicy(turn.cause);
  const { key, parent, directory } = getMoodByKey(record.sql, turn.mood);
  return {
    ...buildModelInput(context, plugins, turn),
    turn: turn.id,
    mood: { key, isThread: parent !== null, directory: posix.join(moodsDirectory, directory) },
    moodsDirectory,
    tier,
    harness: getHarness(context, turn),
    action: prompt === 'compaction' ? 'compact' : 'answer',
    callLimit,
    repeatLimit: resolveSettings(context, agent, key).repeatLimit,
    token: deriveKey(secret, { is: 'harness', agent, mood: key, tier }),
  };
}
