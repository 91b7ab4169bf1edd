import type { HeapList } from '../../protocol/api/agents.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Event, EventOf } from '../../protocol/events.ts';
import { getMoodBySlug } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { findEventById, selectEvents } from '../record/events.ts';

/** A Mood's newest heaps, newest first. */
export function listHeaps(sql: Sql, moodKey: number): HeapList {
  const events = selectEvents(
    sql,
    "WHERE e.mood = ? AND e.kind = 'heap_started' ORDER BY e.seq DESC LIMIT 1000",
    moodKey,
  );
  return {
    heaps: events
      .filter((event) => event.kind === 'heap_started')
      .map(({ id, seq, mood, author, tier, start, at }) => ({ id, seq, mood, agent: author, tier, start, at })),
  };
}

/** `id` is the id of the heap, or of any event in it. */
export function getHeapById(sql: Sql, id: string): EventOf<'heap_started'> {
  const heap = findEventById(sql, findEventById(sql, id)?.heap ?? id);
  if (heap?.kind !== 'heap_started')
    throw new MagentaError('not_found', `"${id}" is not the id of a heap, or of an agent's event in one.`);
  return heap;
}

/** Reads the events of `heap`, which is one context window, oldest first. */
export const readHeapEvents = (sql: Sql, heap: Event, after: number | undefined, limit: number): Event[] =>
  selectEvents(
    sql,
    'WHERE e.mood = ? AND e.seq > ? AND e.seq <= (SELECT last FROM heaps WHERE id = ?) AND e.heap = ? ORDER BY e.seq LIMIT ?',
    ...[getMoodBySlug(sql, heap.mood).key, Math.max(after ?? 0, heap.seq), heap.id, heap.id, limit],
  );
