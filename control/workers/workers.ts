import { EventEmitter } from 'node:events';
import type { WebSocket } from 'ws';
import type { keeperReports } from '../../protocol/link/keeper.ts';
import type { CallHandlers } from '../../protocol/link/link.ts';
import type { runnerReports } from '../../protocol/link/runner.ts';
import type { Context } from '../context.ts';
import { Keeper } from './keeper.ts';
import { Runner } from './runner.ts';

/** The handlers of the workers' reports. They belong to lower layers, which depend on this one. */
interface ReportHandlers {
  keeper: CallHandlers<typeof keeperReports>;
  createRunnerHandlers(agent: string): CallHandlers<typeof runnerReports>;
}

interface WorkerEvents {
  runnerConnected: [agent: string, instance: string, socket: WebSocket];
  runnerDisconnected: [agent: string];
}

/** For code that needs only the keeper of a Mood. */
export type KeeperLookup = Pick<Workers, 'getKeeper'>;

/**
 * The only way to reach a keeper or a runner. A server has one keeper and one runner for each agent, so every Mood
 * resolves to the same ones. Callers must not rely on that.
 */
export class Workers extends EventEmitter<WorkerEvents> {
  readonly #keeper: Keeper;
  readonly #runners = new Map<string, Runner>();
  readonly #handlers: ReportHandlers;

  constructor(context: Context, handlers: ReportHandlers) {
    super();
    this.#keeper = new Keeper(context, handlers.keeper);
    this.#handlers = handlers;
  }

  /** The keeper of the directory of the Mood whose key is `mood`. With `'new'`, of a Mood that is about to be created. */
  getKeeper(_mood: number | 'new'): Keeper {
    return this.#keeper;
  }

  /** The runner that takes the turns of `agent` in `mood`, whether or not it is connected. */
  getRunner(_mood: number, agent: string): Runner {
    return this.#getOrCreateRunner(agent);
  }

  /** For work that concerns the whole server. */
  listKeepers(): Keeper[] {
    return [this.#keeper];
  }

  /** The runners that have connected or been sent a call since control started. */
  listRunners(): Runner[] {
    return [...this.#runners.values()];
  }

  /** The id of the runner process of `agent`, while it is connected. */
  findRunnerInstance(agent: string): string | undefined {
    const runner = this.#runners.get(agent);
    return runner?.link.online ? runner.lastInstance : undefined;
  }

  connectKeeper(socket: WebSocket): void {
    this.#keeper.connect(socket);
  }

  /** If `instance` differs from the previous one, the pending calls to the previous process are rejected. */
  connectRunner(agent: string, instance: string, socket: WebSocket): void {
    const runner = this.#getOrCreateRunner(agent);
    if (runner.lastInstance !== instance) runner.link.reset('The runner was restarted.');
    runner.lastInstance = instance;
    runner.link.attach(socket);
    socket.on('close', () => {
      if (!runner.link.online) this.emit('runnerDisconnected', agent);
    });
    this.emit('runnerConnected', agent, instance, socket);
  }

  close(): void {
    this.removeAllListeners();
    for (const { link } of [...this.listRunners(), ...this.listKeepers()]) link.reset('Control is stopping.');
  }

  #getOrCreateRunner(agent: string): Runner {
    return this.#runners.getOrInsertComputed(
      agent,
      () => new Runner(agent, this.#handlers.createRunnerHandlers(agent)),
    );
  }
}
