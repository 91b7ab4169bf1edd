// Finds the point from which a turn's session forks, and the posts that the session has not received.
import type { Event, EventOf } from '../../protocol/events.ts';
import { findLatestSummary } from '../memory/summaries.ts';
import { getMoodByKey, type MoodRow } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { readEvents } from '../record/events.ts';
import type { Session, Turn } from '../record/turns.ts';
import { isWithheld, listReleasedPosts, type WithholdingContext } from './withheld-posts.ts';

export type Message = EventOf<'message'>;

/** The limits on the history in a prompt, apart from the waking posts. */
const historyLimits = { posts: 200, characters: 60_000 };

export const filterMessages = (events: Event[]): Message[] =>
  events.filter((event) => event.kind === 'message').filter(({ erased }) => !erased);

export const isBetweenPeople = (sql: Sql, mood: number): boolean =>
  sql.get('SELECT 1 FROM talk WHERE mood = ? AND betweenPeople', mood) !== undefined;

/** The events of `mood` between two seqs, both exclusive. */
interface SeqRange {
  mood: number;
  after: number;
  before: number;
}

/** For each ancestor of `mood`, nearest first, the range of events up to the fork. */
function listAncestorRanges(sql: Sql, mood: MoodRow): SeqRange[] {
  if (mood.parent === null || mood.forkAt === null) return [];
  return [
    { mood: mood.origin, after: 0, before: mood.forkAt + 1 },
    ...listAncestorRanges(sql, getMoodByKey(sql, mood.origin)),
  ];
}

export interface ForkPoint {
  session: string;
  checkpoint: string;
  /** `id`, `seq` and `mood` are those of the turn that ended at `checkpoint`. */
  id: string;
  seq: number;
  mood: number;
}

/** The agent's last checkpoint before the thread was opened. If it was opened from the agent's reply, that turn's. */
export function findForkPoint(sql: Sql, { mood, agent, tier }: Turn, harness = ''): ForkPoint | undefined {
  for (const range of listAncestorRanges(sql, getMoodByKey(sql, mood))) {
    const fork = sql.get<ForkPoint>(
      `SELECT session, checkpoint, id, seq, mood FROM turns
       WHERE mood = $mood AND agent = $agent AND tier = $tier AND seq < $before
         AND harness = $harness AND checkpoint IS NOT NULL AND outcome IN ('reply', 'silence')
         AND (endedSeq < $before OR id = (SELECT turn FROM events WHERE seq = $before - 1))
       ORDER BY seq DESC LIMIT 1`,
      { mood: range.mood, agent, tier, harness, before: range.before },
    );
    if (fork) return fork;
  }
  return undefined;
}

/**
 * The posts that `session` has not received, oldest first. Beyond `historyLimits`, the Mood's summary replaces the oldest.
 * `withheldCount` is the number of external accounts' posts that are withheld from a full turn.
 */
export function readUnseenPosts(
  context: WithholdingContext,
  turn: Turn,
  session: Session | undefined,
  fork: ForkPoint | undefined,
) {
  const { sql } = context.record;
  const ranges: SeqRange[] = [{ mood: turn.mood, after: session?.seen ?? 0, before: turn.seq }];
  for (const range of session?.seen ? [] : listAncestorRanges(sql, getMoodByKey(sql, turn.mood))) {
    ranges.push({ ...range, after: fork?.mood === range.mood ? fork.seq : 0 });
    if (fork?.mood === range.mood) break;
  }
  const recentEvents = ranges
    .toReversed()
    .flatMap((range) => readEvents(sql, { ...range, kinds: ['message'], take: 'newest', limit: historyLimits.posts }))
    .slice(-historyLimits.posts);

  const isInSession = (post: Message) =>
    (fork && post.turn === fork.id) ||
    (session &&
      post.turn &&
      post.author === turn.agent &&
      post.seq > session.since &&
      post.trusted === (turn.tier === 'full'));
  const unseenPosts = filterMessages(recentEvents).filter((post) => !isInSession(post));
  const visiblePosts = unseenPosts.filter((post) => turn.tier !== 'full' || !isWithheld(context, post));
  const releasedPosts = turn.tier === 'full' ? filterMessages(listReleasedPosts(context, visiblePosts)) : [];
  const postsBySeq = new Map([...releasedPosts, ...visiblePosts].map((post) => [post.seq, post]));
  const posts = [...postsBySeq.values()].sort((a, b) => a.seq - b.seq);
  let remainingCharacters = historyLimits.characters;
  const overflowIndex = posts.findLastIndex(({ text }) => {
    remainingCharacters -= text.length;
    return remainingCharacters < 0;
  });
  const hasGap = overflowIndex >= 0 || recentEvents.length === historyLimits.posts;
  const summary = hasGap
    ? ranges.map(({ mood, before }) => findLatestSummary(sql, mood, before)).find(Boolean)
    : undefined;
  return {
    posts: posts.slice(overflowIndex + 1),
    hasGap,
    summary: summary?.text,
    withheldCount: unseenPosts.length - visiblePosts.length,
  };
}
