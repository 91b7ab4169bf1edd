import { getCausePolicy } from '../../protocol/causes.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Event, EventKind } from '../../protocol/events.ts';
import type { Caller } from '../access/callers.ts';
import { getPersonName, hasPermission, isOwnPost } from '../access/permissions.ts';
import type { MediaStore } from '../chat/media.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { insertErasure } from '../record/erasure-list.ts';
import { findEventById, selectEvents } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import {
  buildCauseCondition,
  listRunningTurns,
  listRunningTurnsInMood,
  listWakeEvents,
  type Turn,
} from '../record/turns.ts';
import { eraseBody, isTainted, taintSessions } from '../turns/session-invalidation.ts';
import type { TurnSupervisor } from '../turns/turn-supervisor.ts';

interface ErasureContext extends Context {
  turns: TurnSupervisor;
  media: MediaStore;
}

const erasableKinds = new Set<EventKind>([
  'message',
  'thought',
  'tool_call',
  'tool_result',
  'silence',
  'notice',
  'summary',
  'watch_changed',
  'tools_requested',
]);

/** The results of the tools that showed an event to a turn. */
const findToolResults = (sql: Sql, seq: number): Event[] =>
  selectEvents(
    sql,
    `JOIN served s ON s.seq = ? JOIN turns t ON t.seq = s.turn
     WHERE e.mood = t.mood AND e.seq > t.seq AND e.seq < coalesce(t.endedSeq, e.seq + 1) AND e.turn = t.id
       AND e.kind = 'tool_result' AND instr(b.text, '"seq":' || s.seq || ',') > 0`,
    seq,
  );

/** The rolling summaries that cover an event, and what the sessions that saw it wrote of their threads for a move. */
const findSummaries = (sql: Sql, { mood, seq, kind }: Event): Event[] => [
  // Each rolling summary is written from the previous one.
  ...selectEvents(
    sql,
    `WHERE e.seq IN (SELECT seq FROM summaries WHERE mood = ? AND ${kind === 'summary' ? 'seq' : 'last'} >= ?)`,
    getMoodBySlug(sql, mood).key,
    seq,
  ),
  ...selectEvents(
    sql,
    `WHERE e.seq IN (
       SELECT made.seq FROM tainted s
       CROSS JOIN turns t ON (t.mood, t.agent, t.tier) = (s.mood, s.agent, s.tier) AND t.seq > ?
         AND ${buildCauseCondition(({ onEnd }) => onEnd === 'deliver_summary')}
       CROSS JOIN events made ON made.seq > t.seq AND made.seq <= t.endedSeq + 2
       WHERE +made.kind = 'message' AND (made.turn = t.id OR made.facts ->> 'summaryOf' = t.mood))`,
    seq,
  ),
];

/** Erases the tool results and summaries that contain `source`, and those that contain these in turn. */
function eraseCopies(tx: Transaction, author: string, source: Event): void {
  tx.run('DELETE FROM stale_reads WHERE (SELECT outcome FROM turns WHERE seq = turn) IS NOT NULL');
  const queue = [source];
  for (const event of queue) {
    const { seq } = event;
    tx.run(
      `INSERT OR IGNORE INTO stale_reads
       SELECT s.turn, s.seq FROM served s JOIN turns t ON t.seq = s.turn WHERE s.seq = ? AND t.outcome IS NULL`,
      seq,
    );
    // A summary in the queue was found together with all the later ones.
    const hasSummaries = event === source || event.kind !== 'summary';
    for (const copy of [...findToolResults(tx, seq), ...(hasSummaries ? findSummaries(tx, event) : [])]) {
      if (tx.get('SELECT 1 FROM erased WHERE seq = ?', copy.seq)) continue;
      eraseBody(tx, author, copy);
      queue.push(copy);
    }
  }
}

/** Erases `event` and what Magenta derived from it. Returns the hashes of its attachments. */
export function eraseWithCopies(tx: Transaction, author: string, event: Event): string[] {
  if (event.erased) return [];
  eraseBody(tx, author, event);
  eraseCopies(tx, author, event);
  return ((event.kind === 'message' && event.attachments) || []).map(({ hash }) => hash);
}

/** The running turns that are writing a summary from text that was just erased in `mood`. */
const listSummarizingTurns = (sql: Sql, mood: number): Turn[] =>
  listRunningTurns(sql).filter((turn) => {
    const { onEnd } = getCausePolicy(turn.cause);
    if (onEnd === 'deliver_summary') return turn.mood === mood || isTainted(sql, turn);
    return onEnd === 'store_digest' && turn.mood === mood;
  });

/** Erases the text that `edit` has replaced in `original` from tool results, summaries and sessions. */
export function eraseReplacedText(tx: Transaction, turns: TurnSupervisor, original: Event, edit: Event): void {
  const { id, author, text } = edit;
  const { key } = getMoodBySlug(tx, original.mood);
  // An edit that only adds text removes nothing, so the sessions are kept.
  const removesText = !text.includes(original.text);
  if (removesText) {
    insertErasure(tx, { id, kind: 'event', author, target: original.id });
    taintSessions(tx, key, original.seq);
  }
  eraseCopies(tx, author, original);
  if (removesText) for (const turn of listSummarizingTurns(tx, key)) turns.stopTurn(tx, turn, author, 'erasure');
}

/** Erases an event's body from the record, with its media and its copies. The sessions that received it are replaced. */
export async function eraseEvent(
  { record, config, turns, media }: ErasureContext,
  caller: Caller,
  id: string,
): Promise<void> {
  const name = getPersonName(caller);
  const attachmentHashes = await record.write((tx) => {
    const event = findEventById(tx, id);
    if (!event) throw new MagentaError('not_found', `Event "${id}" does not exist.`);
    if (!erasableKinds.has(event.kind))
      throw new MagentaError('not_found', `Event "${id}" has kind "${event.kind}", which cannot be erased.`);
    if (!isOwnPost(caller, event) && !hasPermission(caller, 'moderate', config()))
      throw new MagentaError('forbidden', "Only an admin can delete someone else's post.");
    if (event.erased) return [];
    const { key } = getMoodBySlug(tx, event.mood);
    const hashes = eraseWithCopies(tx, name, event);
    for (const turn of listRunningTurnsInMood(tx, key)) {
      const posts = listWakeEvents(tx, turn);
      const isObsolete =
        posts.length > 0 &&
        posts.every((post) => post.erased || (post.kind === 'tools_approved' && post.target === event.seq));
      if (isObsolete) turns.stopTurn(tx, turn, name, 'erasure');
    }
    for (const turn of listSummarizingTurns(tx, key)) turns.stopTurn(tx, turn, name, 'erasure');
    return hashes;
  });
  await media.removeUnused(attachmentHashes);
}
