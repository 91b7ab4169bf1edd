// A look-tier turn requests the full tier, and a trusted person approves it for that one request.
import { MagentaError } from '../../protocol/errors.ts';
import { getMoodBySlug, requireOpenMood } from '../moods/moods.ts';
import { findEventById } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { findSession, type Turn } from '../record/turns.ts';

export function requestTools(tx: Transaction, turn: Turn, text: string): void {
  const previousRequestQuery =
    "SELECT 1 FROM events WHERE mood = ? AND seq > ? AND turn = ? AND kind = 'tools_requested'";
  if (tx.get(previousRequestQuery, turn.mood, turn.seq, turn.id))
    throw new MagentaError('conflict', 'You have asked already. End your turn.');
  tx.append(turn.mood, {
    kind: 'tools_requested',
    author: turn.agent,
    turn: turn.id,
    heap: findSession(tx, turn)?.heap,
    text,
  });
}

/** Approves the text of the `tools_requested` event `id`, which nobody can edit. Idempotent. */
export function approveToolRequest(tx: Transaction, author: string, id: string): void {
  const request = findEventById(tx, id);
  if (request?.kind !== 'tools_requested' || request.erased)
    throw new MagentaError('not_found', 'No request for tools has this id. It may have been deleted.');
  if (tx.get('SELECT 1 FROM approvals WHERE seq = ?', request.seq)) return;
  const mood = getMoodBySlug(tx, request.mood);
  requireOpenMood(mood);
  tx.append(mood.key, { kind: 'tools_approved', author, text: '', target: request.seq, agent: request.author });
}
