// Appends the steps that a runner reports to the record.
import { getMaxTextLength } from '../../protocol/api/import-limits.ts';
import { getCausePolicy } from '../../protocol/causes.ts';
import { systemAuthor } from '../../protocol/events.ts';
import { truncateText } from '../../protocol/limits.ts';
import type { Step } from '../../protocol/link/runner.ts';
import { parseMessage } from '../chat/messages.ts';
import type { Context } from '../context.ts';
import { findEventById } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { findRunningTurn, findSession, hasSessionCondition, type Turn } from '../record/turns.ts';
import { resolveSettings } from '../settings/settings.ts';
import { findForkPoint } from './prompt-history.ts';
import { eraseBody } from './session-invalidation.ts';
import { isCopyOfErasedEvent, redactErasedSecrets } from './step-erasure.ts';

/** The notice for a new session, if `turn` could have been expected to resume or fork an earlier one. */
function findNewSessionNotice(tx: Transaction, turn: Turn, harness: string | undefined): string | undefined {
  const { agent, mood, tier, seq } = turn;
  const previousHarness = findSession(tx, turn)?.harness;
  if (previousHarness && previousHarness !== harness)
    return `${agent} now runs on ${harness} here, and catches up from the record.`;
  const earlierTurnQuery = `SELECT 1 FROM turns WHERE mood = ? AND agent = ? AND tier = ? AND seq < ? AND ${hasSessionCondition}`;
  return (tx.get(earlierTurnQuery, mood, agent, tier, seq) ?? findForkPoint(tx, turn, harness))
    ? `${agent} has no earlier session to go on with here, so it starts afresh from the record.`
    : undefined;
}

function startHeap(tx: Transaction, turn: Turn, id: string, step: Extract<Step, { kind: 'heap_started' }>): void {
  const isUnexpected = step.start === 'new' && getCausePolicy(turn.cause).session !== 'fresh';
  const text = isUnexpected && findNewSessionNotice(tx, turn, step.harness);
  if (text) tx.append(turn.mood, { kind: 'notice', author: systemAuthor, turn: turn.id, text });
  tx.append(turn.mood, { ...step, id, author: turn.agent, turn: turn.id, heap: id, tier: turn.tier, text: '' });
}

function appendMessage(
  context: Context,
  tx: Transaction,
  turn: Turn,
  envelope: { id: string; heap?: string },
  text: string,
): void {
  const { agent: author, mood, tier, cause } = turn;
  const message = parseMessage(context, text);
  const mentionedAgents = context
    .config()
    .agents.map(({ name }) => name)
    .filter((name) => name !== author && message.mentions.includes(name));
  const isHandoff = mentionedAgents.length > 0 && getCausePolicy(cause).canHandOff && !turn.stoppedBy;
  const handoff = isHandoff && {
    wakes: mentionedAgents,
    cause: 'handoff' as const,
    passesTier: tier === 'full' && resolveSettings(context, author, mood).passTier,
  };
  tx.append(mood, {
    kind: 'message',
    ...envelope,
    author,
    turn: turn.id,
    by: 'agent',
    trusted: tier === 'full',
    ...message,
    ...handoff,
  });
}

export function appendStep(context: Context, tx: Transaction, turn: Turn, id: string, reportedStep: Step): void {
  if (reportedStep.kind === 'heap_started') {
    startHeap(tx, turn, id, reportedStep);
    return;
  }
  const envelope = { id, author: turn.agent, turn: turn.id, heap: findSession(tx, turn)?.heap };
  const isErased = isCopyOfErasedEvent(tx, turn, reportedStep);
  const step = isErased ? { ...reportedStep, text: '' } : redactErasedSecrets(context.record, tx, turn, reportedStep);
  // The runner has already redacted and truncated the text, but control does not trust it to.
  const text = truncateText(context.record.redactor.redactText(step.text), getMaxTextLength(step.kind));
  if (step.kind === 'message') appendMessage(context, tx, turn, envelope, text);
  else tx.append(turn.mood, { ...step, ...envelope, text });
  const emptyEvent = isErased && findEventById(tx, id);
  if (emptyEvent) eraseBody(tx, systemAuthor, emptyEvent);
}

/** Drops the session of `turn` if it exceeds `rotateTokens`. The next one starts from the summary and the recent posts. */
export function rotateLargeSession(context: Context, tx: Transaction, turn: Turn): void {
  const { agent, mood, tier } = turn;
  const usedTokens = findSession(tx, turn)?.usedTokens ?? 0;
  if (usedTokens <= resolveSettings(context, agent, mood).rotateTokens || findRunningTurn(tx, turn)) return;
  tx.append(mood, { kind: 'session_dropped', author: agent, text: '', tier });
}
