// Opens threads, and has the checks and events that the other thread commands share.

import type { NewThread } from '../../protocol/api/threads.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { findUnusedName, type RestoredWork, type ThreadRef } from '../../protocol/work/work.ts';
import type { Context } from '../context.ts';
import { createSlugConflictCheck, normalizeTitle, requireCapacity } from '../moods/lifecycle.ts';
import { getMoodByKey, getMoodBySlug, type MoodRow, requireOpenMood, type ThreadRow } from '../moods/moods.ts';
import { maxThreadSegmentLength, slugifyTitle } from '../moods/slug.ts';
import type { Sql } from '../record/database.ts';
import { findEventById, getLastSeq } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import type { KeeperLookup } from '../workers/workers.ts';
import { formatRestoreResult } from './notice-text.ts';

/** Directory and branch names have length limits, so a longer name of a nested thread loses its leading characters. */
const maxNameLength = 120;

export function requireThread(mood: MoodRow): ThreadRow {
  if (mood.parent !== null) return mood;
  throw new MagentaError(
    'bad_request',
    `${mood.slug} is not a thread. \`magenta thread open ${mood.slug} <title>\` opens one.`,
  );
}

export function requireUnlocked({ lockedBy, title }: MoodRow): void {
  if (lockedBy)
    throw new MagentaError('conflict', `"${title}" is being closed, reopened or moved. Try again when that is done.`);
}

export const getDepth = ({ slug }: MoodRow): number => slug.split('.').length - 1;

export function requireDepth(depth: number): void {
  if (depth > limits.threadDepth) {
    throw new MagentaError(
      'too_large',
      `Threads nest ${limits.threadDepth} deep at most. Use a Mood or a thread higher up.`,
    );
  }
}

/** A directory name under threads/ of `root` that is not in `reservedNames`, and that no thread but `ownKey` has had. */
export function findFreeDirectoryName(
  sql: Sql,
  root: number,
  segments: string[],
  ownKey?: number,
  reservedNames: string[] = [],
): string {
  const baseName = segments.join('.').slice(-maxNameLength).replace(/^[.-]/, '');
  const findOwnerKey = (name: string) =>
    sql.get<{ mood: number }>('SELECT mood FROM thread_names WHERE root = ? AND name = ?', root, name)?.mood;
  return findUnusedName(baseName, (name) => reservedNames.includes(name) || (findOwnerKey(name) ?? ownKey) !== ownKey);
}

/** Identifies a thread to the keeper. */
export function getThreadRef(sql: Sql, { directory, name, branch, parent }: ThreadRow): ThreadRef {
  const parentMood = getMoodByKey(sql, parent);
  return {
    mood: directory,
    thread: name,
    branch,
    parentBranch: parentMood.parent === null ? undefined : parentMood.branch,
  };
}

export async function openThread(
  context: Context,
  workers: KeeperLookup,
  author: string,
  slug: string,
  request: NewThread,
): Promise<MoodRow> {
  const title = normalizeTitle(context, request.title);
  const segment = await slugifyTitle(title, maxThreadSegmentLength);
  const keeper = workers.getKeeper(getMoodBySlug(context.record.sql, slug).key);
  await keeper.waitUntilConnected();
  const row = await context.record.write((tx) => {
    const parent = getMoodBySlug(tx, slug);
    requireOpenMood(parent);
    requireUnlocked(parent);
    requireDepth(getDepth(parent) + 1);
    requireCapacity(tx, 'threads');
    const sourceEvent = request.from === undefined ? undefined : findEventById(tx, request.from);
    if (request.from !== undefined && sourceEvent?.mood !== parent.slug) {
      throw new MagentaError('not_found', `${parent.slug} has no message with the id in "from".`);
    }
    const threadSlug = findUnusedName(`${parent.slug}.${segment}`, createSlugConflictCheck(tx));
    const name = findFreeDirectoryName(tx, parent.root, threadSlug.split('.').slice(1));
    // The name includes the Mood's directory, so two Moods that share a remote never push to the same branch.
    const branch = `thread/${parent.directory}--${name.replaceAll('.', '_')}`;
    const forkAt = request.fresh ? undefined : (sourceEvent?.seq ?? getLastSeq(tx));
    const thread = { parent: parent.key, name, branch, forkAt };
    const { seq: key } = tx.append('new', { kind: 'mood_created', author, text: title, slug: threadSlug, thread });
    tx.append(parent.key, { kind: 'thread_opened', author, text: title, thread: key, from: sourceEvent?.id });
    return getMoodByKey(tx, key);
  });
  await keeper.reconcile([row.root]);
  return row;
}

/** Appends nothing if `thread` is open, unless the event is needed to end the operation whose id is `operation`. */
export function appendReopened(tx: Transaction, thread: MoodRow, author: string, operation?: string): void {
  if (operation || getMoodByKey(tx, thread.key).closed)
    tx.append(thread.key, { kind: 'thread_reopened', author, text: `${author} reopened this thread.`, operation });
}

export function appendRestored(tx: Transaction, mood: MoodRow, author: string, restored: RestoredWork): void {
  const text = formatRestoreResult(restored);
  tx.append(
    mood.key,
    restored.thread ? { kind: 'worktree_made', author, text, repo: restored.repo } : { kind: 'notice', author, text },
  );
}
