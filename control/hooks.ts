// The calls from control's core to its features, and between features. The caller does not know who handles one.
import type { WebSocket } from 'ws';
import type { Viewer } from '../protocol/api/core.ts';
import type { ServerStatus } from '../protocol/api/status.ts';
import type { Transaction } from './record/record.ts';

export interface HookHandlers {
  /** The server has started to answer requests. */
  serverStarted(): void;
  configChanged(): void;
  /** Returns fields for the response of `GET /api/me`. */
  describeServer(permissions: { mayRead: boolean; mayRunCode: boolean }): Partial<Viewer>;

  /** Someone may have lost access. A handler closes the connections that are no longer authorized. */
  accessChanged(): void;
  /** Runs in the transaction that deletes revoked credentials. */
  revokeAccess(tx: Transaction, mayRunCode: (name: string) => boolean): void;
  /** Resolves once the stored bans are in force outside control. */
  confirmBans(): Promise<void>;

  /** Resolves once nothing of the feature runs in these threads, which are about to be closed or moved. */
  releaseThreads(threadKeys: number[], author: string): Promise<void>;

  hostConnected(socket: WebSocket): void;
  keeperConnected(): void;
  maintenanceFinished(): void;
  previewReady(id: string): Promise<void>;
  previewExited(id: string, description: string): Promise<void>;

  /** Sets fields of the response of `GET /api/status`. */
  updateStatus(fields: Partial<Pick<ServerStatus, 'previews' | 'lastBackup'>>): void;
  /** Returns lines for the `problems` of that response. */
  listProblems(): string[];
  statusChanged(): void;
  /** Fields that are derived from these messages, such as their heights, have changed without an event. */
  messagesChanged(seqs: number[]): void;
}

type Arguments<Name extends keyof HookHandlers> = Parameters<HookHandlers[Name]>;
type Result<Name extends keyof HookHandlers> = ReturnType<HookHandlers[Name]>;

export class Hooks {
  readonly #handlerSets: Partial<HookHandlers>[] = [];

  addHandlers(handlers: Partial<HookHandlers>): void {
    this.#handlerSets.push(handlers);
  }

  /** Calls each handler of `name` in the order in which they were added, and returns their results. */
  call<Name extends keyof HookHandlers>(name: Name, ...args: Arguments<Name>): Result<Name>[] {
    return this.#handlerSets
      .map((handlers) => handlers[name])
      .filter((handler) => handler !== undefined)
      .map((handler) => Reflect.apply(handler, undefined, args));
  }

  /** Like `call`, for handlers that return promises. Rejects with the first rejection. */
  async callAsync<Name extends keyof HookHandlers>(name: Name, ...args: Arguments<Name>): Promise<void> {
    await Promise.all(this.call(name, ...args));
  }
}
