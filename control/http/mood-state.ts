// The state that the page loads with a Mood, in addition to its events.
import type { Hold, Member, MoodState } from '../../protocol/api/core.ts';
import { portsPerMood } from '../../protocol/limits.ts';
import { formatIsoTime } from '../clock.ts';
import type { Context } from '../context.ts';
import { describeMood, listRepoNames, type MoodRow } from '../moods/moods.ts';
import { getLastSeq } from '../record/events.ts';
import { listRunningTurnsInMood } from '../record/turns.ts';
import { resolveSettings } from '../settings/settings.ts';

function buildAgentState(context: Context, name: string, mood: number): MoodState['agents'][number] {
  const { listening, listeningUntil } = resolveSettings(context, name, mood);
  const query =
    'SELECT usedTokens, windowTokens FROM sessions WHERE mood = ? AND agent = ? AND usedTokens IS NOT NULL ORDER BY seen DESC';
  return {
    name,
    listening,
    until: listeningUntil ? formatIsoTime(listeningUntil) : undefined,
    context: context.record.sql.get(query, mood, name),
  };
}

export function buildMoodState(context: Context, mood: MoodRow, readMark: number): MoodState {
  const { sql } = context.record;
  const turns = listRunningTurnsInMood(sql, mood.key);
  const agents = context.config().agents.map(({ name }): Member => ({ name, is: 'agent' }));
  const authors = sql.all<Member>('SELECT name, "is" FROM participants WHERE mood = ?', mood.key);
  const holds = sql.all<Omit<Hold, 'until' | 'unasked'> & { until: string | null; unasked: number }>(
    'SELECT agent, reason, text, until, unasked FROM holds WHERE mood = ?',
    mood.key,
  );
  return {
    ...describeMood(context, mood, turns),
    participants: [...authors.filter((author) => !agents.some(({ name }) => name === author.name)), ...agents],
    agents: agents.map(({ name }) => buildAgentState(context, name, mood.key)),
    turns: turns.map(({ id, agent, tier, cause, startedAt }) => ({
      id,
      agent,
      tier,
      cause,
      startedAt: formatIsoTime(startedAt),
    })),
    holds: holds.map((hold) => ({ ...hold, until: hold.until ?? undefined, unasked: hold.unasked === 1 || undefined })),
    ports: [mood.firstPort, mood.firstPort + portsPerMood - 1],
    read: readMark,
    repos: listRepoNames(sql, mood.root),
    worktrees: mood.parent === null ? [] : listRepoNames(sql, mood.key),
    seq: getLastSeq(sql),
  };
}
