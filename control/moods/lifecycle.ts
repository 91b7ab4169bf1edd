// Creating, renaming and archiving Moods.

import { MagentaError } from '../../protocol/errors.ts';
import { limits, portsPerMood } from '../../protocol/limits.ts';
import { findUnusedName } from '../../protocol/work/work.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import type { Transaction } from '../record/record.ts';
import { findMood, getMoodByKey, getMoodBySlug, listDescendantThreads, type MoodRow } from './moods.ts';
import { allocateMoodSlug, maxThreadSegmentLength, slugifyTitle } from './slug.ts';

/** The part of the keeper's link that this layer needs. */
interface DirectoryReconciler {
  waitUntilConnected(): Promise<void>;
  reconcile(roots: number[]): Promise<void>;
}

export function normalizeTitle({ record }: Context, input: string): string {
  const title = record.redactor
    .redactText(input)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (!title) throw new MagentaError('bad_request', 'A title cannot be empty.');
  return title;
}

export function requireCapacity(sql: Sql, resource: 'moods' | 'threads'): void {
  const query = `SELECT count(*) count FROM moods WHERE origin IS ${resource === 'moods' ? '' : 'NOT'} NULL`;
  if ((sql.get<{ count: number }>(query)?.count ?? 0) >= limits[resource]) {
    throw new MagentaError(
      'too_large',
      `A server holds at most ${limits[resource]} ${resource === 'moods' ? 'Moods' : resource}.`,
    );
  }
}

function allocatePortRange({ config }: Context, sql: Sql): number {
  const highestFirstPort = sql.get<{ port: number | null }>('SELECT max(firstPort) port FROM moods')?.port ?? 0;
  const firstPort = Math.max(config().previews.firstPort, highestFirstPort + portsPerMood);
  if (firstPort + portsPerMood > 65_536)
    throw new MagentaError(
      'too_large',
      `Another Mood needs ${portsPerMood} ports from ${firstPort}, which exceeds port 65535.`,
    );
  return firstPort;
}

/** Returns a predicate: whether `slug` is a current or former slug of a Mood other than `ownKey`. */
export const createSlugConflictCheck = (sql: Sql, ownKey?: number) => (slug: string) =>
  (findMood(sql, slug)?.key ?? ownKey) !== ownKey;

/** Returns an unused slug under `parent`. `segment` defaults to the last segment of the thread's current slug. */
export const allocateThreadSlug = (
  sql: Sql,
  parent: number,
  { key, slug }: MoodRow,
  segment = slug.split('.').at(-1),
): string => findUnusedName(`${getMoodByKey(sql, parent).slug}.${segment}`, createSlugConflictCheck(sql, key));

/** The slug is derived from `name`. The keeper creates the directory at its next reconciliation. */
export function insertMood(context: Context, tx: Transaction, author: string, text: string, name: string): MoodRow {
  requireCapacity(tx, 'moods');
  const slug = allocateMoodSlug(name, createSlugConflictCheck(tx));
  const firstPort = allocatePortRange(context, tx);
  return getMoodByKey(tx, tx.append('new', { kind: 'mood_created', author, text, slug, firstPort }).seq);
}

export async function createMood(
  context: Context,
  workers: { getKeeper(mood: number | 'new'): DirectoryReconciler },
  author: string,
  input: string,
): Promise<MoodRow> {
  const title = normalizeTitle(context, input);
  const name = await slugifyTitle(title);
  await workers.getKeeper('new').waitUntilConnected();
  const mood = await context.record.write((tx) => insertMood(context, tx, author, title, name));
  await workers.getKeeper(mood.key).reconcile([mood.key]);
  return mood;
}

/** The slugs of its threads change with it. No file moves, and no branch is renamed. */
export async function renameMood(
  context: Context,
  workers: { getKeeper(mood: number | 'new'): DirectoryReconciler },
  author: string,
  currentSlug: string,
  input: string,
): Promise<MoodRow> {
  const title = normalizeTitle(context, input);
  const { key, parent } = getMoodBySlug(context.record.sql, currentSlug);
  const isThread = parent !== null;
  const segment = await slugifyTitle(title, isThread ? maxThreadSegmentLength : undefined);
  await workers.getKeeper(key).waitUntilConnected();
  const renamed = await context.record.write((tx) => {
    const mood = getMoodBySlug(tx, currentSlug);
    const slug =
      mood.parent === null
        ? allocateMoodSlug(segment, createSlugConflictCheck(tx, mood.key))
        : allocateThreadSlug(tx, mood.parent, mood, segment);
    if (slug !== mood.slug || title !== mood.title)
      tx.append(mood.key, { kind: 'mood_renamed', author, text: title, slug });
    for (const thread of slug === mood.slug ? [] : listDescendantThreads(tx, mood)) {
      tx.append(thread.key, {
        kind: 'mood_renamed',
        author,
        text: thread.title,
        slug: allocateThreadSlug(tx, thread.parent, thread),
      });
    }
    return getMoodByKey(tx, mood.key);
  });
  await workers.getKeeper(key).reconcile([renamed.root]);
  return renamed;
}

/** An archived Mood can be read and searched, and keeps its directory, but rejects posts. */
export function setMoodArchived(
  { record }: Context,
  author: string,
  slug: string,
  archived: boolean,
): Promise<MoodRow> {
  return record.write((tx) => {
    const mood = getMoodBySlug(tx, slug);
    if (mood.archived !== Number(archived)) tx.append(mood.key, { kind: 'mood_archived', author, text: '', archived });
    return getMoodByKey(tx, mood.key);
  });
}
