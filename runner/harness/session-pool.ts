import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { TurnJob } from '../../protocol/link/runner.ts';
import { markerVariable, measureMemoryMb, terminateProcessTree } from '../../system/process-tree.ts';
import type { HarnessSession, LaunchOptions } from './harness.ts';

/** A running harness. There is at most one for each Mood and tier. */
export interface PooledSession {
  readonly key: string;
  readonly launch: LaunchOptions;
  readonly harness: HarnessSession;
  readonly marker: string;
  /** Undefined until the harness emits its `session` event. */
  id: string | undefined;
}

const idleTimeoutMs = 30 * 60_000;

/** A runner's harness processes. Idle ones are kept warm, and evicted in LRU order above a memory limit. */
export class SessionPool {
  readonly #markerPrefix: string;
  /** The least recently used comes first. */
  readonly #idleSessions = new Map<string, { session: PooledSession; megabytes: number; timer: NodeJS.Timeout }>();
  /** A session's next process waits for the previous one to exit, because two writers of one transcript lose turns. */
  readonly #pendingCloses = new Map<string, Promise<unknown>>();

  constructor(markerPrefix: string) {
    this.#markerPrefix = markerPrefix;
  }

  /** Terminates every harness of this runner, including those that an earlier runner process left behind. */
  async closeAll(force = false): Promise<void> {
    for (const { session } of this.#idleSessions.values()) this.#evict(session);
    await terminateProcessTree(this.#markerPrefix, { force });
  }

  /** Returns the warm session of `key` if it matches `requested` and `launch`, and otherwise opens a new one. */
  async acquire(
    key: string,
    launch: LaunchOptions,
    requested: TurnJob['session'],
    openSession: (launch: LaunchOptions) => HarnessSession,
  ) {
    const warmSession = this.#removeIdle(key);
    if (
      warmSession &&
      requested &&
      !requested.fork &&
      warmSession.id === requested.id &&
      isDeepStrictEqual(warmSession.launch, launch)
    )
      return warmSession;
    if (warmSession) void this.close(warmSession);
    await this.#pendingCloses.get(key);
    const marker = `${this.#markerPrefix}${randomUUID()}`;
    const harness = openSession({ ...launch, env: { ...launch.env, [markerVariable]: marker } });
    const session: PooledSession = { key, launch, harness, marker, id: undefined };
    void harness.ended.then(() => this.#evict(session));
    return session;
  }

  /** Keeps `session` for its next turn, and evicts the oldest sessions until the rest fit in `maxMemoryMb`. */
  async keepWarm(session: PooledSession, maxMemoryMb: number): Promise<void> {
    const entry = { session, megabytes: 0, timer: setTimeout(() => this.#evict(session), idleTimeoutMs).unref() };
    this.#idleSessions.set(session.key, entry);
    entry.megabytes = await measureMemoryMb(session.marker);
    let totalMb = [...this.#idleSessions.values()].reduce((sum, { megabytes }) => sum + megabytes, 0);
    for (const oldest of this.#idleSessions.values()) {
      if (totalMb <= maxMemoryMb) break;
      totalMb -= oldest.megabytes;
      this.#evict(oldest.session);
    }
  }

  /** Resolves once the harness and all its descendants have exited. */
  async close({ key, marker, harness }: PooledSession, beforeTerminate?: () => Promise<unknown>): Promise<void> {
    const closing = Promise.all([
      this.#pendingCloses.get(key),
      terminateProcessTree(marker, { beforeTerminate }).finally(() => harness.close()),
    ]);
    this.#pendingCloses.set(key, closing);
    try {
      await closing;
    } finally {
      // A rejected promise that stayed in the map would fail every later `release` and `acquire`.
      if (this.#pendingCloses.get(key) === closing) this.#pendingCloses.delete(key);
    }
  }

  /** Resolves once no process is writing the transcript of session `id`, in which no turn may be running. */
  async release(id: string): Promise<void> {
    for (const { session } of this.#idleSessions.values()) if (session.id === id) this.#evict(session);
    await Promise.all(this.#pendingCloses.values());
  }

  #removeIdle(key: string): PooledSession | undefined {
    const entry = this.#idleSessions.get(key);
    clearTimeout(entry?.timer);
    this.#idleSessions.delete(key);
    return entry?.session;
  }

  #evict(session: PooledSession): void {
    if (this.#idleSessions.get(session.key)?.session !== session) return;
    this.#removeIdle(session.key);
    void this.close(session);
  }
}
