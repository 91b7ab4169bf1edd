import type { Agent } from '../protocol/config/config.ts';
import { getErrorMessage } from '../protocol/errors.ts';
import { type ControlConnection, connectToControl } from '../protocol/link/connect.ts';
import { Link } from '../protocol/link/link.ts';
import { runnerJobs, runnerReports } from '../protocol/link/runner.ts';
import { SecretStore } from '../redaction/secret-store.ts';
import { buildMarkerPrefix } from '../system/process-tree.ts';
import type { LaunchOptions } from './harness/harness.ts';
import { SessionPool } from './harness/session-pool.ts';
import { deleteTranscripts } from './harness/transcripts.ts';
import type { TurnContext } from './turn/context.ts';
import { getSessionKey, Turn } from './turn/turn.ts';

export interface RunnerSettings extends Pick<LaunchOptions, 'sandbox' | 'owner'> {
  /** Its `env` is resolved, and is the harness's whole environment. */
  agent: Agent;
  /** The exact values to redact. */
  secrets: string[];
}

export interface RunnerOptions extends ControlConnection, RunnerSettings {
  /** Not shared with any other runner. */
  stateDirectory: string;
}

export interface Runner {
  /** Takes effect from the next turn. */
  reconfigure(settings: RunnerSettings): void;
  /** Interrupts the running turns. Control resumes them on the next runner. */
  close(): Promise<void>;
}

/** Starts the worker that takes one agent's turns. */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  const { server, key, log, stateDirectory } = options;
  const sessions = new SessionPool(buildMarkerPrefix(stateDirectory));
  const turns = new Map<string, Turn>();
  const secretStore = new SecretStore(log);

  function applySettings({
    agent,
    secrets,
    sandbox,
    owner,
  }: RunnerSettings): Pick<TurnContext, 'agent' | 'secrets' | 'sandbox' | 'owner'> {
    secretStore.addConfiguredValues([key, ...secrets]);
    return { agent, sandbox, owner, secrets: secretStore };
  }
  let settings = applySettings(options);

  const link: TurnContext['link'] = new Link(runnerReports, runnerJobs, {
    start_turn(job) {
      if (turns.has(job.turn)) return;
      // A preempted look may still hold the session that this turn needs.
      const predecessors = [...turns.values()]
        .filter(({ sessionKey }) => sessionKey === getSessionKey(job))
        .map(({ released }) => released);
      const turn = new Turn(job, { ...settings, link, sessions, server, stateDirectory, log });
      turns.set(job.turn, turn);
      turn
        .run(Promise.all(predecessors))
        .catch((error) => log.warn(`The end of a turn was refused: ${getErrorMessage(error)}`))
        .finally(() => turns.delete(job.turn));
    },
    stop_turn: ({ turn }) => turns.get(turn)?.stop(),
    async kill_harnesses() {
      for (const turn of turns.values()) turn.stop();
      await sessions.closeAll(true);
    },
    async delete_session({ session }) {
      await sessions.release(session);
      await deleteTranscripts(session, settings, stateDirectory, { includeMemory: true });
    },
  });

  await sessions.closeAll();
  const disconnect = connectToControl(options, link);
  return {
    reconfigure(nextSettings) {
      settings = applySettings(nextSettings);
    },
    async close() {
      disconnect();
      await sessions.closeAll();
    },
  };
}
