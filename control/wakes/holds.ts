// Appends the events that tell a Mood why an agent does not take a turn.
import { formatIsoTime } from '../clock.ts';
import type { Transaction } from '../record/record.ts';
import type { DroppedHandoffs, Hold, WakeDecision } from './wake-state.ts';

type HoldRow = Pick<Hold, 'agent' | 'mood' | 'reason' | 'text'> & { until: string | null };

const buildHoldKey = ({ agent, mood }: Pick<Hold, 'agent' | 'mood'>): string => `${agent} ${mood}`;

/** Only the first `chain_stopped` event since a person's last post has text. */
export function appendChainStopped(tx: Transaction, { agent, mood, posts, hopLimit }: DroppedHandoffs): void {
  const isAnnounced = tx.get('SELECT 1 FROM talk WHERE mood = ? AND chainStopped', mood);
  const text = isAnnounced
    ? ''
    : `Agents have woken each other ${hopLimit} times in a row, so they stop here until a person posts.`;
  tx.append(mood, { kind: 'chain_stopped', author: agent, text, posts });
}

/** Appends `hold` for each hold that is new or has changed, and `hold_lifted` for each that no longer applies. */
export function reconcileHolds(tx: Transaction, { holds, nextAtByMood }: WakeDecision): void {
  // The decision covers every request, but unasked turns only in the Moods that were due.
  const rows = tx.all<HoldRow>(
    'SELECT * FROM holds WHERE unasked = 0 UNION SELECT * FROM holds WHERE mood IN (SELECT value FROM json_each(?))',
    JSON.stringify([...nextAtByMood.keys()]),
  );
  const storedHolds = new Map(rows.map((row) => [buildHoldKey(row), row]));
  for (const hold of holds) {
    const { agent, mood, reason, text, unasked } = hold;
    const until = hold.until === undefined ? undefined : formatIsoTime(hold.until);
    const stored = storedHolds.get(buildHoldKey(hold));
    storedHolds.delete(buildHoldKey(hold));
    // The amounts in the text of an unasked budget hold change with each look in any Mood, so they are not compared.
    const isUnchanged =
      stored?.reason === reason &&
      ((reason === 'budget' && unasked) || (stored.text === text && stored.until === (until ?? null)));
    if (!isUnchanged)
      tx.append(mood, { kind: 'hold', author: agent, text, reason, until, unasked: unasked || undefined });
  }
  for (const { agent, mood } of storedHolds.values()) tx.append(mood, { kind: 'hold_lifted', author: agent, text: '' });
}
