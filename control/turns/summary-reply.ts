import { systemAuthor, type TurnOutcome } from '../../protocol/events.ts';
import { getMoodByKey } from '../moods/moods.ts';
import { selectEvents } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { listWakeEvents, type Turn } from '../record/turns.ts';

/** Posts the reply of a summary turn in each Mood of its errand's `deliverTo`, or a notice if it has no reply. */
export function deliverSummary(tx: Transaction, turn: Turn, outcome: TurnOutcome): void {
  const [errand] = listWakeEvents(tx, turn);
  const lastMessageClause =
    "WHERE e.mood = ? AND e.seq > ? AND e.kind = 'message' AND e.turn = ? ORDER BY e.seq DESC LIMIT 1";
  const [reply] = outcome === 'reply' ? selectEvents(tx, lastMessageClause, turn.mood, turn.seq, turn.id) : [];
  for (const mood of (errand?.kind === 'errand' && errand.deliverTo) || []) {
    if (reply?.kind === 'message' && !reply.erased) {
      const { author, text, by, trusted, mentions, links, heap } = reply;
      tx.append(mood, { kind: 'message', author, text, by, trusted, mentions, links, heap, summaryOf: turn.mood });
    } else {
      const text = `${turn.agent} gave no summary of ${getMoodByKey(tx, turn.mood).slug}. The thread says why.`;
      tx.append(mood, { kind: 'notice', author: systemAuthor, text });
    }
  }
}
