// The client state of one Mood, and its reducers. They preserve the identity of unchanged values, so views can memoize.
import type { MoodState } from '../../protocol/api/core.ts';
import type { Delta, Event, EventOf, Frame } from '../../protocol/events.ts';
import { getThreadInfo, reduceThreadInfo, type ThreadInfo } from '../app/mood-list.ts';

export const pageSize = 200;

/** The maximum number of loaded messages. Steps are not counted, because any number of them collapse into one row. */
export const maxLoadedMessages = 500;

export type OpenMood = Pick<
  MoodState,
  'key' | 'slug' | 'title' | 'directory' | 'archived' | 'participants' | 'turns' | 'holds'
> & { thread: ThreadInfo | undefined };

/** The text received so far for a block that an agent is streaming. */
export type StreamingBlock = Omit<Delta, 'kind' | 'offset'>;

export interface Conversation {
  /** The Mood's current state, whichever range `events` covers. */
  mood: OpenMood;
  /** A contiguous range of the Mood's events, oldest first. It may exclude both the first and the latest event. */
  events: Event[];
  hasOlder: boolean;
  /** The seq of the Mood's latest event, which may not be in `events`. */
  latestSeq: number;
  blocks: StreamingBlock[];
}

/** Creates the initial state. `page` is the last page of events up to `state.seq`. */
export function createConversation(state: MoodState, page: Event[]): Conversation {
  const { key, slug, title, directory, archived, participants, turns, holds } = state;
  const mood = { key, slug, title, directory, archived, participants, turns, holds, thread: getThreadInfo(state) };
  return { mood, events: page, hasOlder: page.length === pageSize, latestSeq: page.at(-1)?.seq ?? 0, blocks: [] };
}

export const hasNewer = ({ events, latestSeq }: Conversation): boolean => (events.at(-1)?.seq ?? 0) < latestSeq;

const filterMessages = (events: Event[]) => events.filter((event) => event.kind === 'message');

export function prependPage(state: Conversation, page: Event[]): Conversation {
  const events = [...page, ...state.events];
  const firstDropped = filterMessages(events)[maxLoadedMessages];
  return {
    ...state,
    events: firstDropped ? events.slice(0, events.indexOf(firstDropped)) : events,
    hasOlder: page.length === pageSize,
  };
}

/**
 * Drops the oldest events, leaving `maxLoadedMessages` messages. Use it when the viewport is at the end of the range.
 */
export function trimOldestEvents(state: Conversation): Conversation {
  const lastDropped = filterMessages(state.events).at(-maxLoadedMessages - 1);
  return lastDropped
    ? { ...state, events: state.events.slice(state.events.indexOf(lastDropped) + 1), hasOlder: true }
    : state;
}

/** Appends `page` up to `state.latestSeq`. The socket delivers later events. */
export function appendPage(state: Conversation, page: Event[]): Conversation {
  const lastLoadedSeq = state.events.at(-1)?.seq ?? 0;
  const newerEvents = page.filter(({ seq }) => seq > lastLoadedSeq && seq <= state.latestSeq);
  return trimOldestEvents({ ...state, events: [...state.events, ...newerEvents] });
}

/**
 * Returns the id of the first message after `readSeq` that is not by `userName`, if the loaded range includes
 * `readSeq`.
 */
export function findFirstUnreadId(
  { events, hasOlder }: Conversation,
  readSeq: number,
  userName: string,
): string | undefined {
  if (hasOlder && (events[0]?.seq ?? 0) > readSeq) return undefined;
  return filterMessages(events).find(({ seq, author, erased }) => seq > readSeq && author !== userName && !erased)?.id;
}

/** Replaces the loaded range with `page`, which must have been fetched with `before`. */
export const replaceWithPage = (state: Conversation, page: Event[]): Conversation =>
  appendPage({ ...state, events: [], hasOlder: page.length === pageSize }, page);

function reduceMood(mood: OpenMood, event: Event): OpenMood {
  const agent = event.author;
  const getOtherHolds = () => mood.holds.filter((hold) => hold.agent !== agent);
  switch (event.kind) {
    case 'mood_archived':
      return { ...mood, archived: event.archived };
    case 'message':
      if (mood.participants.some(({ name }) => name === event.author)) return mood;
      return { ...mood, participants: [...mood.participants, { name: event.author, is: event.by }] };
    case 'turn_started': {
      const turn = { id: event.id, agent, tier: event.tier, cause: event.cause, startedAt: event.at };
      return { ...mood, turns: [...mood.turns, turn], holds: getOtherHolds() };
    }
    case 'turn_ended':
      return { ...mood, turns: mood.turns.filter(({ id }) => id !== event.turn) };
    case 'hold':
      return {
        ...mood,
        holds: [
          ...getOtherHolds(),
          { agent, reason: event.reason, text: event.text, until: event.until, unasked: event.unasked },
        ],
      };
    case 'hold_lifted':
      return { ...mood, holds: getOtherHolds() };
    case 'mood_renamed':
      return { ...mood, slug: event.slug, title: event.text };
    case 'thread_moved':
    case 'thread_closed':
    case 'thread_reopened':
      return { ...mood, slug: event.mood, thread: reduceThreadInfo(mood.thread, event) };
    default:
      return mood;
  }
}

/** An event that modifies an earlier event. */
export type ChangeEvent = EventOf<'erasure' | 'edit' | 'reaction'>;

export const isChangeEvent = (item: Frame[number]): item is ChangeEvent =>
  item.kind === 'erasure' || item.kind === 'edit' || item.kind === 'reaction';

/** Applies `change` to `event`. Idempotent, because a fetched event may already include `change`. */
function applyChange(event: Event, change: ChangeEvent): Event {
  if (change.kind === 'erasure') return { ...event, text: '', erased: true };
  if (event.kind !== 'message' || event.erased || change.erased) return event;
  if (change.kind === 'edit') return { ...event, text: change.text, mentions: change.mentions, editedAt: change.at };
  const previousNames = event.reactions?.[change.emoji] ?? [];
  const names = change.on
    ? [...new Set([...previousNames, change.author])]
    : previousNames.filter((name) => name !== change.author);
  const reactions = Object.entries({ ...event.reactions, [change.emoji]: names }).filter(
    ([, reactors]) => reactors.length > 0,
  );
  return { ...event, reactions: Object.fromEntries(reactions) };
}

export const applyChangeToEvents = (events: Event[], change: ChangeEvent): Event[] =>
  events.map((event) => (event.seq === change.target ? applyChange(event, change) : event));

/** Sets the block heights of loaded events. `heights` is keyed by seq. */
export const applyHeights = (state: Conversation, heights: Record<string, number>): Conversation => ({
  ...state,
  events: state.events.map((event) => (event.seq in heights ? { ...event, height: heights[event.seq] } : event)),
});

function applyEvent(state: Conversation, event: Event): Conversation {
  const events = isChangeEvent(event) ? applyChangeToEvents(state.events, event) : state.events;
  // If the user has scrolled far back, keep the loaded range. Scrolling down fetches the newer events.
  const skipsAppend = hasNewer(state) || filterMessages(events).length >= 2 * maxLoadedMessages;
  // A resumed turn runs in a new process, which never completes the previous process's blocks.
  const dropsTurnBlocks = event.kind === 'turn_ended' || event.kind === 'turn_resumed';
  return {
    ...state,
    mood: reduceMood(state.mood, event),
    events: skipsAppend ? events : [...events, event],
    latestSeq: event.seq,
    blocks: state.blocks.filter(({ block, turn }) => block !== event.id && !(dropsTurnBlocks && turn === event.turn)),
  };
}

function applyDelta(state: Conversation, { kind: _kind, offset, ...delta }: Delta): Conversation {
  const existingBlock = state.blocks.find(({ block }) => block === delta.block);
  const previousText = existingBlock?.text ?? '';
  // Ignore a delta whose `offset` leaves a gap. The complete block still arrives as an event.
  if (offset > previousText.length || !state.mood.turns.some(({ id }) => id === delta.turn)) return state;
  const updatedBlock = { ...delta, text: previousText.slice(0, offset) + delta.text };
  return {
    ...state,
    blocks: existingBlock
      ? state.blocks.map((block) => (block === existingBlock ? updatedBlock : block))
      : [...state.blocks, updatedBlock],
  };
}

export const applyFrame = (state: Conversation, frame: Frame): Conversation =>
  frame.reduce((next, item) => (item.kind === 'delta' ? applyDelta(next, item) : applyEvent(next, item)), state);
