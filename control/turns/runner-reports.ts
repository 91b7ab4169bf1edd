// Handles a runner's reports on its turns.
import { MagentaError } from '../../protocol/errors.ts';
import type { CallHandlers } from '../../protocol/link/link.ts';
import type { runnerReports } from '../../protocol/link/runner.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import { findEventById } from '../record/events.ts';
import type { Transaction } from '../record/record.ts';
import { findTurnById, listRecentTurns, type Turn } from '../record/turns.ts';
import { findOverspendMessage } from '../settings/budgets.ts';
import { resolveSettings } from '../settings/settings.ts';
import { buildTurnPrompt } from './job.ts';
import type { DeltaStreams } from './streams.ts';
import { endTurn, getTurnState, readCostBeforeResume } from './turn-lifecycle.ts';
import { appendStep, rotateLargeSession } from './turn-steps.ts';
import type { TurnSupervisor } from './turn-supervisor.ts';

type TurnReportHandlers = Pick<
  CallHandlers<typeof runnerReports>,
  'delta' | 'step' | 'cost_updated' | 'session_lost' | 'turn_ended'
>;

/** A running turn's cost is stored each time it has grown by this amount. */
const costStepUsd = 0.25;

/** Throws unless `turnId` is a turn of `agent`: a runner may report only on its own agent's turns. */
export function getAgentTurn(sql: Sql, agent: string, turnId: string): Turn {
  const turn = findTurnById(sql, turnId);
  if (turn?.agent !== agent) throw new MagentaError('forbidden', `Agent "${agent}" has no turn with this id.`);
  return turn;
}

/** Stores the cost `usd` of the running `turn`. Returns the stop message if the turn has exceeded its budget. */
function meterCost(context: Context, tx: Transaction, turn: Turn, usd: number): string | undefined {
  if (usd < turn.reservedUsd + costStepUsd) return undefined;
  tx.append(turn.mood, { kind: 'turn_spent', author: turn.agent, turn: turn.id, text: '', usd });
  return findOverspendMessage(
    {
      getSettings: (agent, mood) => resolveSettings(context, agent, mood),
      listRecentTurns: (agent) => listRecentTurns(tx, agent, context.clock.now()),
    },
    turn,
  );
}

export function createTurnReportHandlers(
  context: Context,
  agent: string,
  { streams, turns }: { streams: Pick<DeltaStreams, 'appendChunk'>; turns: Pick<TurnSupervisor, 'sendStop'> },
): TurnReportHandlers {
  const { record } = context;
  const getTurn = (turnId: string) => getAgentTurn(record.sql, agent, turnId);

  /** Runs `command` unless the turn has ended, in which case its runner is told to stop it. */
  const writeUnlessEnded = (turnId: string, command: (tx: Transaction, turn: Turn) => void): Promise<void> =>
    record.write((tx) => {
      const turn = getTurn(turnId);
      if (getTurnState(turn) === 'ended') tx.afterCommit(() => turns.sendStop(turn));
      else command(tx, turn);
    });

  return {
    delta({ turn: turnId, ...chunk }) {
      const turn = getTurn(turnId);
      if (getTurnState(turn) !== 'ended') streams.appendChunk(turn, chunk);
    },
    step: ({ turn: turnId, step }, eventId) =>
      writeUnlessEnded(turnId, (tx, turn) => {
        if (!findEventById(tx, eventId)) appendStep(context, tx, turn, eventId, step);
      }),
    cost_updated: ({ turn: turnId, usd }) =>
      record.write((tx) => {
        const turn = getTurn(turnId);
        if (getTurnState(turn) === 'ended') return {};
        return { stop: meterCost(context, tx, turn, readCostBeforeResume(tx, turn) + usd) };
      }),
    session_lost: ({ turn }) => ({ prompt: buildTurnPrompt(context, getTurn(turn), { isSessionLost: true }) }),
    turn_ended: ({ turn: turnId, ...end }) =>
      writeUnlessEnded(turnId, (tx, turn) => {
        endTurn(tx, turn, end);
        rotateLargeSession(context, tx, turn);
      }),
  };
}
