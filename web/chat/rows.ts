// Converts events to timeline rows. The steps of each turn are grouped into one row.
import { isAuxiliary } from '../../protocol/causes.ts';
import type { Event, EventOf, systemAuthor } from '../../protocol/events.ts';
import { isUnaskedTurn } from '../app/unasked-turn.ts';
import type { StreamingBlock } from './conversation.ts';

export interface Step {
  event: EventOf<'thought' | 'tool_call' | 'turn_resumed'>;
  result?: EventOf<'tool_result'>;
}

export interface Turn {
  id: string;
  /** Undefined if the turn started before the oldest loaded event. */
  started?: EventOf<'turn_started'>;
  ended?: EventOf<'turn_ended'>;
  steps: Step[];
  /** The authors of the loaded posts that woke the turn. */
  wokenBy: string[];
  /** The block height of the reply that shares the turn's header. */
  height?: number;
}

/** A turn with no message. `event` is its `silence`, or the `turn_ended` of a stopped or failed unasked turn. */
export interface SilentTurn {
  event: EventOf<'silence' | 'turn_ended'>;
  turn?: Turn;
}

/** An event about the Mood, its settings, watches, repos or previews. */
export type SystemEvent = EventOf<
  | 'notice'
  | 'chain_stopped'
  | 'setting_changed'
  | 'watch_added'
  | 'watch_removed'
  | 'watch_changed'
  | 'mood_archived'
  | 'mood_renamed'
  | 'thread_opened'
  | 'thread_closed'
  | 'thread_reopened'
  | 'operation_started'
  | 'operation_failed'
  | 'repos_changed'
  | 'worktree_made'
  | 'worktree_removed'
  | 'branch_pushed'
  | 'preview_started'
  | 'preview_ready'
  | 'preview_ended'
>;

/** `event` is the row's first event. A row with `isContinuation` shares the header of the previous row. */
export type Row = { key: string; isContinuation: boolean } & (
  | { type: 'day'; event: Event }
  | { type: 'message'; event: EventOf<'message'>; isStreaming?: true }
  | { type: 'turn'; event: Event; turn: Turn }
  | { type: 'silent-turns'; event: Event; silentTurns: SilentTurn[] }
  | { type: 'request'; event: EventOf<'tools_requested'>; approvedBy?: string }
  | { type: 'card'; event: EventOf<'card'>; settlement?: EventOf<'card_settled'> }
  | { type: 'turn-end'; event: EventOf<'turn_ended'> }
  | { type: 'system-event'; event: SystemEvent }
  | { type: 'unread'; event: Event }
);

const groupingWindowMs = 5 * 60_000;

/** Returns the origin of a message that was not posted directly in the chat. */
export function getOrigin(event: Event): 'terminal' | 'imported' | 'via wiki' | undefined {
  if (event.kind !== 'message') return undefined;
  if (event.terminal) return 'terminal';
  if (event.via) return 'via wiki';
  return event.imported ? 'imported' : undefined;
}

/** Whether `next` shares the header of `previous`: the same turn, or the same person within `groupingWindowMs`. */
export function isRowContinuation(
  previous: Row | undefined,
  next: { author: string; turn?: string; at?: string },
): boolean {
  if (previous?.type !== 'message' && previous?.type !== 'turn') return false;
  if (previous.event.author !== next.author) return false;
  if (previous.type === 'turn') return previous.turn.id === next.turn;
  if (next.turn || !next.at) return previous.event.turn === next.turn;
  return Date.parse(next.at) - Date.parse(previous.event.at) < groupingWindowMs;
}

/** Whether the turn is a screening or a digest, neither of which posts a message. */
const isMaintenanceTurn = ({ started }: Turn): boolean => started !== undefined && isAuxiliary(started.cause);

/** The author of a preemption. An old `stop_requested` event has no `reason`, so only its author identifies one. */
const systemAuthorName: typeof systemAuthor = 'magenta';

function groupEvents(events: Event[]): Row[] {
  const rows: Row[] = [];
  const turns = new Map<string, Turn>();
  const authorsBySeq = new Map<number, string>();
  const turnIdsWithOutput = new Set<string | undefined>();
  const collapsedTurns = new Set<Turn>();
  const preemptedTurnIds = new Set<string | undefined>();
  const requests = new Map<number, Extract<Row, { type: 'request' }>>();
  const cards = new Map<number, Extract<Row, { type: 'card' }>>();
  const isHiddenTurn = (turn: Turn) => isUnaskedTurn(turn.started) && !turnIdsWithOutput.has(turn.id);

  // A turn with no output has no row of its own. Its steps are shown when its dot is expanded.
  function addSilentTurn(event: SilentTurn['event'], turn: Turn | undefined): void {
    const collapsedTurn = turnIdsWithOutput.has(event.turn) ? undefined : turn;
    if (collapsedTurn) collapsedTurns.add(collapsedTurn);
    rows.push({
      type: 'silent-turns',
      key: event.id,
      isContinuation: false,
      event,
      silentTurns: [{ event, turn: collapsedTurn }],
    });
  }

  function addTurnEnd(event: EventOf<'turn_ended'>, turn: Turn | undefined): void {
    if (!turn || !isHiddenTurn(turn)) rows.push({ type: 'turn-end', key: event.id, isContinuation: false, event });
    else if (!isMaintenanceTurn(turn) && !preemptedTurnIds.has(turn.id)) addSilentTurn(event, turn);
  }

  function findOrAddTurn(event: Event): Turn | undefined {
    const id = event.kind === 'turn_started' ? event.id : event.turn;
    if (!id || event.kind === 'stop_requested' || event.kind === 'notice') return undefined;
    if (!turns.has(id)) {
      const turn: Turn = { id, steps: [], wokenBy: [] };
      turns.set(id, turn);
      rows.push({ type: 'turn', key: id, isContinuation: false, event, turn });
    }
    return turns.get(id);
  }

  for (const event of events) {
    const turn = findOrAddTurn(event);
    const row = { key: event.id, isContinuation: false };
    switch (event.kind) {
      case 'message':
        authorsBySeq.set(event.seq, event.author);
        turnIdsWithOutput.add(event.turn);
        rows.push({ ...row, type: 'message', event });
        break;
      case 'turn_started': {
        const wokenBy = [...new Set(event.posts.flatMap((seq) => authorsBySeq.get(seq) ?? []))];
        if (turn) Object.assign(turn, { started: event, wokenBy });
        break;
      }
      case 'thought':
      case 'tool_call':
      case 'turn_resumed':
        turn?.steps.push({ event });
        break;
      case 'tool_result': {
        const step = turn?.steps.findLast((step) => step.event.kind === 'tool_call' && step.event.call === event.call);
        if (step) step.result = event;
        break;
      }
      case 'silence':
        addSilentTurn(event, turn);
        break;
      case 'turn_ended':
        if (turn) turn.ended = event;
        if (event.outcome === 'failure' || event.outcome === 'stop') addTurnEnd(event, turn);
        break;
      case 'stop_requested':
        if (event.reason ? event.reason === 'preempted' : event.author === systemAuthorName)
          preemptedTurnIds.add(event.turn);
        break;
      case 'tools_requested': {
        const request = { ...row, type: 'request' as const, event };
        turnIdsWithOutput.add(event.turn);
        requests.set(event.seq, request);
        if (!event.erased) rows.push(request);
        break;
      }
      case 'tools_approved': {
        const request = requests.get(event.target);
        if (request) request.approvedBy = event.author;
        break;
      }
      case 'card': {
        const card = { ...row, type: 'card' as const, event };
        cards.set(event.seq, card);
        if (!event.erased) rows.push(card);
        break;
      }
      case 'card_settled': {
        const card = cards.get(event.target);
        if (card) card.settlement = event;
        break;
      }
      case 'setting_changed':
      case 'mood_archived':
      case 'preview_ready':
        rows.push({ ...row, type: 'system-event', event });
        break;
      case 'notice':
      case 'chain_stopped':
      case 'watch_added':
      case 'watch_removed':
      case 'watch_changed':
      case 'mood_renamed':
      case 'thread_opened':
      case 'thread_closed':
      case 'thread_reopened':
      case 'operation_started':
      case 'operation_failed':
      case 'repos_changed':
      case 'worktree_made':
      case 'worktree_removed':
      case 'branch_pushed':
      case 'preview_started':
      case 'preview_ended':
        if (event.text) rows.push({ ...row, type: 'system-event', event });
        break;
      case 'thread_moved':
      case 'errand':
      case 'summary':
      case 'summary_requested':
      case 'az5':
      case 'ban':
      case 'kick':
      case 'redaction':
      case 'era_named':
      case 'edit':
      case 'reaction':
      case 'turn_spent':
      case 'hold_lifted':
      case 'session_dropped':
      case 'mood_created':
      case 'hold':
      case 'heap_started':
      case 'erasure':
        break;
      default:
        event satisfies never;
    }
  }
  return rows.filter((row) => row.type !== 'turn' || !(collapsedTurns.has(row.turn) || isHiddenTurn(row.turn)));
}

/** A reply or a thread summary has a context line above its header, so it never continues a row. */
const needsOwnHeader = (event: Event): boolean => event.kind === 'message' && !!(event.replyTo || event.summaryOf);

/** Builds the rows of `events`, with day dividers, and the unread divider above the message `firstUnreadId`. */
export function buildRows(events: Event[], firstUnreadId?: string): Row[] {
  const rows: Row[] = [];
  let lastDay = '';
  const groupedRows = groupEvents(events);
  const unreadRow = groupedRows.find(({ key }) => key === firstUnreadId);
  // Keep a reply with its turn's row: the divider goes above both.
  const rowBeforeUnread = unreadRow && groupedRows[groupedRows.indexOf(unreadRow) - 1];
  const rowBelowDivider =
    rowBeforeUnread?.type === 'turn' && rowBeforeUnread.key === unreadRow?.event.turn ? rowBeforeUnread : unreadRow;
  for (const row of groupedRows) {
    const day = new Date(row.event.at).toDateString();
    if (day !== lastDay) rows.push({ type: 'day', key: `day-${row.key}`, isContinuation: false, event: row.event });
    lastDay = day;
    if (row === rowBelowDivider) rows.push({ type: 'unread', key: 'unread', isContinuation: false, event: row.event });
    const lastRow = rows.at(-1);
    if (row.type === 'silent-turns' && lastRow?.type === 'silent-turns') {
      lastRow.silentTurns.push(...row.silentTurns);
      continue;
    }
    const isTextRow = row.type === 'message' || row.type === 'turn-end';
    const hasSameOrigin = !!lastRow && getOrigin(lastRow.event) === getOrigin(row.event);
    row.isContinuation =
      isTextRow && hasSameOrigin && !needsOwnHeader(row.event) && isRowContinuation(lastRow, row.event);
    if (row.isContinuation && row.type === 'message' && lastRow?.type === 'turn')
      lastRow.turn.height = row.event.height;
    rows.push(row);
  }
  return rows;
}

/**
 * Builds the rows of streaming replies, with empty text. Each has the key and shape of its final message, so its DOM
 * nodes are reused when the message arrives.
 */
export const buildStreamingRows = (blocks: StreamingBlock[], previous: Row | undefined): Row[] =>
  blocks.map(({ block: id, mood, author, turn }, index) => ({
    type: 'message',
    key: id,
    isStreaming: true,
    isContinuation: index === 0 && isRowContinuation(previous, { author, turn }),
    event: { kind: 'message', seq: 0, id, mood, author, turn, at: '', text: '', by: 'agent', trusted: false },
  }));
