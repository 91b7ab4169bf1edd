// Adding, listing and removing a Mood's watches.
import type { z } from 'zod';
import { type NewWatch, type Watch, watchLimits } from '../../../protocol/api/watches.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { formatIsoTime } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { getMoodByKey, requireOpenMood } from '../../moods/moods.ts';
import type { Sql } from '../../record/database.ts';
import { sanitizeLine } from './check.ts';
import { isPullRequest } from './issues.ts';
import { parseWatchTarget } from './parse-target.ts';
import type { SourceClients, WatchContext } from './source.ts';
import { findWatchById, listMoodWatches, listOpenWatches, saveWatchState, type WatchRow } from './watches.ts';

export function describeWatch(
  { config, sources }: WatchContext,
  { state, mood: _, nextAt, open, ...watch }: WatchRow,
): Watch {
  const source = sources[watch.source];
  return {
    ...watch,
    url: source.buildUrl(watch.target, config()),
    status: state.reading === undefined ? 'not checked yet' : sanitizeLine(source.formatStatus(state.reading)),
    problem: state.failure?.why,
    checkedAt: state.checkedAt === undefined ? undefined : formatIsoTime(state.checkedAt),
    nextAt: open ? formatIsoTime(nextAt) : undefined,
  };
}

/** Compares `owner/repo#12` case-insensitively, like GitHub. Branches and paths are case-sensitive. */
const isSameTarget = (left: string, right: string): boolean =>
  left === right || (/^[^\s:]+#\d+$/.test(left) && left.toLowerCase() === right.toLowerCase());

function requireAddable(sql: Sql, mood: number, target: string): void {
  requireOpenMood(getMoodByKey(sql, mood));
  const moodWatches = listMoodWatches(sql, mood);
  const createLimitError = (scope: string, limit: number) =>
    new MagentaError('too_large', `${scope} has ${limit} watches, which is the limit. Remove one first.`);
  if (moodWatches.some((watch) => isSameTarget(watch.target, target)))
    throw new MagentaError('conflict', `This Mood already watches ${target}. To change how, remove it first.`);
  if (moodWatches.length >= watchLimits.perMood) throw createLimitError('This Mood', watchLimits.perMood);
  if (listOpenWatches(sql).length >= watchLimits.total) throw createLimitError('This server', watchLimits.total);
}

/** Takes the first reading before it stores the watch, so that an unreadable target is an error for the caller. */
export async function addWatch(
  context: WatchContext,
  clients: SourceClients,
  mood: number,
  author: string,
  { what: input, timeZone, useToken, wakes }: z.output<typeof NewWatch>,
): Promise<Watch> {
  const { record, clock, sources } = context;
  const { watch, wiki } = context.config();
  const parsed = parseWatchTarget(input, {
    github: watch.github.url,
    articles: wiki?.api && wiki.url,
    timeZone,
    now: clock.now(),
  });
  const subject = { target: parsed.target, useToken };
  if (record.redactor.redactText(parsed.target) !== parsed.target)
    throw new MagentaError(
      'bad_request',
      'That seems to hold a secret, and all who read the Mood would see it. Take it out.',
    );
  if (useToken && parsed.source !== 'issue' && parsed.source !== 'branch')
    throw new MagentaError('bad_request', 'The token is only for issues, pull requests and branches on GitHub.');
  requireAddable(record.sql, mood, parsed.target);

  const source = parsed.source === 'issue' && (await isPullRequest(subject, clients)) ? 'pull' : parsed.source;
  const reading = record.redactor.redactValue(await sources[source].read(subject, clients, undefined));
  return record.write((tx) => {
    requireAddable(tx, mood, parsed.target);
    const { id } = tx.append(mood, { kind: 'watch_added', author, text: parsed.target, source, useToken, wakes });
    const state = { reading, checkedAt: clock.now() };
    const nextAt = sources[source].getNextCheckTime(subject, reading, clients);
    saveWatchState(tx, id, state, nextAt);
    return describeWatch(context, { ...subject, id, mood, source, wakes, author, state, nextAt, open: true });
  });
}

export function removeWatch({ record }: Context, mood: number, author: string, id: string): Promise<void> {
  return record.write((tx) => {
    const watch = findWatchById(tx, id);
    if (watch?.mood !== mood)
      throw new MagentaError('not_found', 'This Mood has no such watch. `magenta watch list` shows them all.');
    tx.append(mood, { kind: 'watch_removed', author, text: watch.target, watch: id });
    tx.run('DELETE FROM watch_states WHERE id = ?', id);
  });
}
