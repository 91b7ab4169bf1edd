// A turn's states, and the transitions between them. No other file appends these events.
//
//   (none)              startTurn    turn_started     running
//   running             recoverTurn  turn_resumed     running, at most once
//   running             requestStop  stop_requested   stopping
//   running, stopping   endTurn      turn_ended       ended
import { type CausePolicy, getCausePolicy, isUnasked } from '../../protocol/causes.ts';
import { type StopReason, systemAuthor } from '../../protocol/events.ts';
import type { TurnEnd } from '../../protocol/link/runner.ts';
import type { Sql } from '../record/database.ts';
import { selectEvents } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { findSession, type Turn } from '../record/turns.ts';
import { storeDigest, storeScreening } from './auxiliary-turns.ts';
import { deliverSummary } from './summary-reply.ts';

export type TurnState = 'running' | 'stopping' | 'ended';

export interface NewTurn extends Pick<Turn, 'agent' | 'mood' | 'tier' | 'cause' | 'reservedUsd'> {
  /** The seq of each post or errand that the turn answers. */
  posts: number[];
}

export function getTurnState({ outcome, stoppedBy }: Turn): TurnState {
  if (outcome) return 'ended';
  return stoppedBy ? 'stopping' : 'running';
}

/** Starts a turn on the process `runner`, and returns the turn's id. */
export const startTurn = (tx: Transaction, { agent, mood, ...fields }: NewTurn, runner: string): string =>
  tx.append(mood, { kind: 'turn_started', author: agent, text: '', runner, ...fields }).id;

/** Stores the first request to stop `turn`, and ignores later ones. Returns the turn in its new state. */
export function requestStop(tx: Transaction, turn: Turn, author: string, reason: StopReason): Turn {
  if (getTurnState(turn) !== 'running') return turn;
  tx.append(turn.mood, { kind: 'stop_requested', author, turn: turn.id, text: '', reason });
  return { ...turn, stoppedBy: author, stopReason: reason };
}

/** The text of `turn_ended` when Magenta itself requested the stop. */
const systemStopMessages: Partial<Record<StopReason, string>> = {
  preempted: 'It gave way to a mention.',
  az5: 'Stopped by AZ5.',
  erasure: 'Stopped, because text that it had read was erased.',
};

function formatStopMessage({ stoppedBy, stopReason }: Turn): string {
  const systemMessage = stoppedBy === systemAuthor && stopReason ? systemStopMessages[stopReason] : undefined;
  return systemMessage ?? `Stopped by ${stoppedBy}.`;
}

/** The cost that was metered before the turn was resumed. The new harness process counts from 0. */
export function readCostBeforeResume(sql: Sql, { resumed, mood, seq, id }: Turn): number {
  if (!resumed) return 0;
  const clause =
    "WHERE e.mood = ? AND e.seq > ? AND e.turn = ? AND e.kind IN ('turn_spent', 'turn_resumed') ORDER BY e.seq";
  const events = selectEvents(sql, clause, mood, seq, id);
  const lastBeforeResume = events[events.findIndex(({ kind }) => kind === 'turn_resumed') - 1];
  return lastBeforeResume?.kind === 'turn_spent' ? lastBeforeResume.usd : 0;
}

/** Each stores the reply of an auxiliary turn, which is `end.text`, and returns the end to record. */
const replyHandlers: Partial<Record<CausePolicy['onEnd'], (tx: Transaction, turn: Turn, end: TurnEnd) => TurnEnd>> = {
  store_screening: storeScreening,
  store_digest: storeDigest,
};

function storeReply(tx: Transaction, turn: Turn, end: TurnEnd): TurnEnd {
  const handleReply = replyHandlers[getCausePolicy(turn.cause).onEnd];
  if (!handleReply || end.outcome !== 'reply') return end;
  // The stop may be due to the erasure of a post in the prompt, so the reply is discarded.
  return turn.stoppedBy ? { ...end, outcome: 'stop' } : handleReply(tx, turn, end);
}

/** Ends `turn`, and applies the `onEnd` and `session` policies of its cause. */
export function endTurn(tx: Transaction, turn: Turn, reportedEnd: TurnEnd): void {
  const { agent: author, mood, tier } = turn;
  const { session, onEnd } = getCausePolicy(turn.cause);
  const end = storeReply(tx, turn, reportedEnd);
  const text = end.outcome === 'stop' && turn.stoppedBy ? formatStopMessage(turn) : end.text;
  const heap = session === 'none' ? undefined : findSession(tx, turn)?.heap;
  const usage = end.usage && { ...end.usage };
  if (usage && usage.costUsd !== null) usage.costUsd += readCostBeforeResume(tx, turn);
  tx.append(mood, { ...end, kind: 'turn_ended', author, turn: turn.id, heap, text, usage });
  if (session === 'fresh' && heap) tx.append(mood, { kind: 'session_dropped', author, text: '', tier });
  if (onEnd === 'deliver_summary') deliverSummary(tx, turn, end.outcome);
}

/** Handles a turn whose runner process has been replaced by `runner`. A requested turn is resumed once, and others end. */
export function recoverTurn(tx: Transaction, turn: Turn, runner: string): void {
  if (getTurnState(turn) === 'stopping') {
    endTurn(tx, turn, { outcome: 'stop', text: '' });
  } else if (isUnasked(turn.cause)) {
    endTurn(tx, turn, { outcome: 'stop', text: 'The runner went down during this look.' });
  } else if (turn.resumed > 0) {
    const text = 'The runner went down twice during this turn, so it was given up. Mention the agent to try again.';
    endTurn(tx, turn, { outcome: 'failure', text });
  } else {
    const text = 'The runner went down during this turn, and is taking it up again.';
    tx.append(turn.mood, { kind: 'turn_resumed', author: turn.agent, turn: turn.id, text, runner });
  }
}
