import type { WebSocket } from 'ws';
import { getErrorCode } from '../../protocol/errors.ts';
import type { StopReason } from '../../protocol/events.ts';
import { minute } from '../clock.ts';
import { type Context, runInBackground } from '../context.ts';
import type { Plugins } from '../plugins/plugins.ts';
import type { Sql } from '../record/database.ts';
import type { Transaction } from '../record/record.ts';
import { findTurnById, listRunningTurns, listRunningTurnsInMood, type Turn } from '../record/turns.ts';
import type { Runner } from '../workers/runner.ts';
import type { Workers } from '../workers/workers.ts';
import { buildTurnJob } from './job.ts';
import { reportDeletionFailure } from './session-invalidation.ts';
import { endTurn, getTurnState, recoverTurn, requestStop } from './turn-lifecycle.ts';

/** The turns of a runner that is disconnected for this long fail, so that they do not block their Moods indefinitely. */
const disconnectTimeoutMinutes = 10;

const listAgentTurns = (sql: Sql, agent: string): Turn[] =>
  listRunningTurns(sql).filter((turn) => turn.agent === agent);

/** Sends jobs and stops to the runners, and recovers or fails the turns of a runner that restarts or disconnects. */
export class TurnSupervisor {
  readonly #context: Context;
  readonly #workers: Workers;
  readonly #plugins: Pick<Plugins, 'findPluginForTurn'>;
  /** The function that cancels each timer, by the timer's purpose and agent. */
  readonly #timers = new Map<string, () => void>();

  constructor(context: Context, workers: Workers, plugins: Pick<Plugins, 'findPluginForTurn'>) {
    this.#context = context;
    this.#workers = workers;
    this.#plugins = plugins;
    workers.on('runnerConnected', (agent, instance, socket) => this.#recoverTurns(agent, instance, socket));
    workers.on('runnerDisconnected', (agent) => this.#startDisconnectTimer(agent));
    for (const { agent } of listRunningTurns(context.record.sql)) this.#startDisconnectTimer(agent);
  }

  /** The call's id identifies the attempt, so a runner that already has the job does not run it twice. */
  sendJob(turnId: string): void {
    const turn = findTurnById(this.#context.record.sql, turnId);
    if (!turn || getTurnState(turn) === 'ended') return;
    const job = buildTurnJob(this.#context, this.#plugins, turn);
    const { link } = this.#workers.getRunner(turn.mood, turn.agent);
    runInBackground(this.#context, link.call('start_turn', job, `${turnId} ${turn.resumed}`));
    if (getTurnState(turn) === 'stopping') this.sendStop(turn);
  }

  sendStop({ mood, agent, id }: Turn): void {
    runInBackground(
      this.#context,
      this.#workers.getRunner(mood, agent).link.call('stop_turn', { turn: id }, `stop ${id}`),
    );
  }

  /** Requests a stop of `turn`. If its runner is disconnected, the turn ends in `tx`. */
  stopTurn(tx: Transaction, turn: Turn, author: string, reason: StopReason): void {
    const stoppingTurn = requestStop(tx, turn, author, reason);
    if (!this.#workers.getRunner(turn.mood, turn.agent).link.online)
      endTurn(tx, stoppingTurn, { outcome: 'stop', text: '' });
    tx.afterCommit(() => this.sendStop(turn));
  }

  /** Stops the turn of `agent` in `mood`, or all turns there. Resolves with their agents once the request is stored. */
  stopTurnsInMood(author: string, mood: number, agent?: string): Promise<string[]> {
    return this.#context.record.write((tx) => {
      const turns = listRunningTurnsInMood(tx, mood).filter((turn) => agent === undefined || turn.agent === agent);
      for (const turn of turns) this.stopTurn(tx, turn, author, 'requested');
      return turns.map((turn) => turn.agent);
    });
  }

  /** Terminates every harness process of the connected runners. */
  haltRunners(): void {
    for (const { link } of this.#workers.listRunners())
      if (link.online) runInBackground(this.#context, link.call('kill_harnesses', {}));
  }

  /** Deletes the transcripts of `agent` that contain erased text. A failure is reported once, and retried each minute. */
  deleteTranscripts(agent: string): void {
    const query = 'SELECT session FROM to_forget WHERE agent = ?';
    const runners = this.#workers.listRunners().filter((runner) => runner.agent === agent);
    for (const { session } of this.#context.record.sql.all<{ session: string }>(query, agent))
      for (const runner of runners) runInBackground(this.#context, this.#deleteTranscript(runner, session));
  }

  /** Disconnects the runners of agents that are no longer in the config, and fails their turns. */
  handleConfigChange(): void {
    const { agents } = this.#context.config();
    const configuredAgents = new Set(agents.map(({ name }) => name));
    for (const { agent, link } of this.#workers.listRunners())
      if (!configuredAgents.has(agent)) link.reset('The agent was removed.');
    const busyAgents = new Set(listRunningTurns(this.#context.record.sql).map(({ agent }) => agent));
    for (const agent of busyAgents.difference(configuredAgents))
      this.#failTurns(agent, 'The agent was removed from magenta.yaml during this turn.');
  }

  close(): void {
    for (const cancel of this.#timers.values()) cancel();
  }

  async #deleteTranscript({ agent, link }: Runner, session: string): Promise<void> {
    const { record } = this.#context;
    try {
      await link.call('delete_session', { session }, `forget ${session}`);
    } catch (error) {
      // After a link reset, the runner's next connection sends the call again.
      if (getErrorCode(error) === 'worker_offline') return;
      this.#setTimer(`delete ${agent}`, minute, () => this.deleteTranscripts(agent));
      await record.write((tx) => reportDeletionFailure(tx, agent, session));
      throw error;
    }
    await record.write((tx) => tx.run('DELETE FROM to_forget WHERE session = ?', session));
  }

  #recoverTurns(agent: string, instance: string, socket: WebSocket): void {
    this.#timers.get(`disconnect ${agent}`)?.();
    this.deleteTranscripts(agent);
    const recovery = this.#context.record.write((tx) => {
      for (const turn of listAgentTurns(tx, agent)) {
        if (turn.runner !== instance) recoverTurn(tx, turn, instance);
        tx.afterCommit(() => this.sendJob(turn.id));
      }
    });
    // If the write fails, the next connection repeats it.
    recovery.catch(() => socket.terminate());
    runInBackground(this.#context, recovery);
  }

  #startDisconnectTimer(agent: string): void {
    const text = `The runner was away for ${disconnectTimeoutMinutes} minutes, so this turn was given up. Run \`magenta doctor\`.`;
    this.#setTimer(`disconnect ${agent}`, disconnectTimeoutMinutes * minute, () => this.#failTurns(agent, text));
  }

  /** Replaces the timer that has the same `key`. */
  #setTimer(key: string, delayMs: number, task: () => void): void {
    this.#timers.get(key)?.();
    this.#timers.set(key, this.#context.clock.after(delayMs, task));
  }

  #failTurns(agent: string, text: string): void {
    const write = this.#context.record.write((tx) => {
      for (const turn of listAgentTurns(tx, agent)) {
        endTurn(tx, turn, { outcome: 'failure', text });
        tx.afterCommit(() => this.sendStop(turn));
      }
    });
    runInBackground(this.#context, write);
  }
}
