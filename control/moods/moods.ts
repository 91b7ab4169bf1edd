// Finding and describing Moods.

import { posix } from 'node:path';
import type { Mood, MoodList } from '../../protocol/api/core.ts';
import { isUnasked } from '../../protocol/causes.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Operation } from '../../protocol/events.ts';
import { formatIsoTime } from '../clock.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import { getLastSeq } from '../record/events.ts';
import { listRunningTurns, listRunningTurnsInMood, type Turn } from '../record/turns.ts';

interface BaseMoodRow {
  key: number;
  slug: string;
  title: string;
  /** The key of its top-level ancestor, or its own if it is not a thread. */
  root: number;
  /** The name of its root's directory, which is that Mood's first slug. */
  directory: string;
  /** The first of its root's ten preview ports. */
  firstPort: number;
  archived: number;
  closed: number;
  createdAt: number;
  lastAt: number;
  /** The id of the pending close or move operation. */
  lockedBy: string | null;
}

export interface ThreadRow extends BaseMoodRow {
  parent: number;
  /** The name of its directory, under its root's threads/. */
  name: string;
  branch: string;
  /** The key of the Mood that it was opened in. A move changes `parent`, but not `origin`. */
  origin: number;
  forkAt: number | null;
}

export type MoodRow = ThreadRow | (BaseMoodRow & { parent: null });

export const findMood = (sql: Sql, slug: string): MoodRow | undefined =>
  sql.get('SELECT m.* FROM slugs s JOIN moods m ON m.key = s.mood WHERE s.slug = ?', slug.toLowerCase());

export function getMoodBySlug(sql: Sql, slug: string): MoodRow {
  const mood = findMood(sql, slug);
  if (!mood) throw new MagentaError('not_found', `There is no Mood "${slug}". \`magenta mood list\` shows them all.`);
  return mood;
}

export function getMoodByKey(sql: Sql, key: number): MoodRow {
  const mood = sql.get<MoodRow>('SELECT * FROM moods WHERE key = ?', key);
  if (!mood) throw new MagentaError('not_found', `No Mood has the key ${key}.`);
  return mood;
}

export function requireOpenMood({ archived, closed, title }: MoodRow): void {
  if (archived) throw new MagentaError('mood_archived', `"${title}" is archived. Unarchive it first.`);
  if (closed) throw new MagentaError('thread_closed', `The thread "${title}" is closed. Reopen it first.`);
}

/** Returns the path that users see. After a rename, it goes through the symlink with the new slug. */
export function getMoodDirectory({ moodsDirectory, record }: Context, mood: MoodRow): string {
  if (mood.parent === null) return posix.join(moodsDirectory, mood.slug);
  return posix.join(moodsDirectory, getMoodByKey(record.sql, mood.root).slug, 'threads', mood.name);
}

/** A root's clones, or a thread's worktrees. */
export const listRepoNames = (sql: Sql, mood: number): string[] =>
  sql.all<{ name: string }>('SELECT name FROM repos WHERE mood = ?', mood).map(({ name }) => name);

/** Lists the threads under `mood`, at any depth, in pre-order. */
export function listDescendantThreads(sql: Sql, mood: MoodRow): ThreadRow[] {
  const threads = sql.all<ThreadRow>('SELECT * FROM moods WHERE root = ? AND parent IS NOT NULL', mood.root);
  const childrenByParent = Map.groupBy(threads, ({ parent }) => parent);
  const collectDescendants = (key: number): ThreadRow[] =>
    (childrenByParent.get(key) ?? []).flatMap((child) => [child, ...collectDescendants(child.key)]);
  return collectDescendants(mood.key);
}

function describeThread(sql: Sql, { parent, root, branch, closed, lockedBy }: ThreadRow): Mood['thread'] {
  const operation = lockedBy && sql.get<{ is: Operation['is'] }>('SELECT "is" FROM operations WHERE id = ?', lockedBy);
  return { parent, root, branch, closed: closed === 1, busy: operation ? operation.is : undefined };
}

export function describeMood(
  context: Context,
  mood: MoodRow,
  turns = listRunningTurnsInMood(context.record.sql, mood.key),
): Mood {
  return {
    key: mood.key,
    slug: mood.slug,
    title: mood.title,
    directory: getMoodDirectory(context, mood),
    archived: mood.archived === 1,
    thread: mood.parent === null ? undefined : describeThread(context.record.sql, mood),
    createdAt: formatIsoTime(mood.createdAt),
    lastAt: formatIsoTime(mood.lastAt),
    working: turns.filter(({ cause }) => !isUnasked(cause)).map(({ agent }) => agent),
  };
}

/** Every Mood, the most recently active first. */
export function listMoods(context: Context): MoodList {
  const { sql } = context.record;
  const turnsByMood: Map<number, Turn[]> = Map.groupBy(listRunningTurns(sql), ({ mood }) => mood);
  const rows = sql.all<MoodRow>('SELECT * FROM moods ORDER BY lastAt DESC, key DESC');
  return {
    moods: rows.map((mood) => describeMood(context, mood, turnsByMood.get(mood.key) ?? [])),
    seq: getLastSeq(sql),
  };
}
