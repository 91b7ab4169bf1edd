// A step can arrive after the text in it was erased. These checks run before the step is stored.
import { getCausePolicy } from '../../protocol/causes.ts';
import type { Step } from '../../protocol/link/runner.ts';
import type { Sql } from '../record/database.ts';
import type { RecordStore, Transaction } from '../record/record.ts';
import { transformStrings } from '../record/secret-fingerprints.ts';
import type { Turn } from '../record/turns.ts';
import { isTainted, taintSession } from './session-invalidation.ts';

type TextStep = Exclude<Step, { kind: 'heap_started' }>;

/** Whether `step` is a copy or a summary of an event that was erased or edited while `turn` was running. */
export function isCopyOfErasedEvent(sql: Sql, turn: Turn, step: TextStep): boolean {
  if (step.kind === 'message')
    return getCausePolicy(turn.cause).onEnd === 'deliver_summary' && turn.stoppedBy !== null && isTainted(sql, turn);
  if (step.kind !== 'tool_result') return false;
  return sql
    .all<{ seq: number }>('SELECT seq FROM stale_reads WHERE turn = ?', turn.seq)
    .some(({ seq }) => step.text.includes(`"seq":${seq},`));
}

/** Returns `step` without the secrets on the erasure list. If it had one, so does the turn's session, which is tainted. */
export function redactErasedSecrets(
  { erasedSecrets }: RecordStore,
  tx: Transaction,
  turn: Turn,
  step: TextStep,
): TextStep {
  if (erasedSecrets.isEmpty) return step;
  let hasSecret = false;
  const redactedStep = transformStrings(step, (text) => {
    const output = erasedSecrets.redactText(text);
    hasSecret ||= output !== text;
    return output;
  });
  if (hasSecret) taintSession(tx, turn);
  const isTruncated = step.kind === 'tool_result' ? step.truncated : turn.stoppedBy !== null;
  return isTruncated ? { ...redactedStep, text: erasedSecrets.redactTruncatedText(step.text) } : redactedStep;
}
