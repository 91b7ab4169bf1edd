import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { getBackoffMs } from '../protocol/backoff.ts';

const initialRestartDelayMs = 50;
/** A process that ran for this long resets the backoff. */
const stableUptimeMs = 60_000;

interface SupervisorOptions {
  /** Aborting it sends SIGTERM to the process, and ends the supervision. */
  signal: AbortSignal;
  maxRestartDelayMs: number;
  /** The time from SIGTERM to SIGKILL. Without it, the process is never killed. */
  killTimeoutMs?: number;
  /** Called before each restart, with the signal, `status <code>`, or the code of the spawn error. */
  onExit(reason: string): void;
}

/** Calls `startProcess` at once, and again whenever the process exits. Resolves after the abort, once it has exited. */
export async function superviseProcess(
  startProcess: () => ChildProcess,
  { signal, maxRestartDelayMs, killTimeoutMs, onExit }: SupervisorOptions,
): Promise<void> {
  for (let retryIndex = 0; !signal.aborted; retryIndex++) {
    const startedAt = performance.now();
    const child = startProcess();
    let killTimer: NodeJS.Timeout | undefined;
    function terminateChild(): void {
      child.kill();
      if (killTimeoutMs !== undefined) killTimer = setTimeout(() => child.kill('SIGKILL'), killTimeoutMs);
    }
    signal.addEventListener('abort', terminateChild);
    // The spawn fails while the user or the container is at its process limit.
    const reason = await once(child, 'exit').then(
      ([exitCode, exitSignal]) => exitSignal ?? `status ${exitCode}`,
      (error) => error.code,
    );
    signal.removeEventListener('abort', terminateChild);
    clearTimeout(killTimer);
    if (signal.aborted) return;
    if (performance.now() - startedAt > stableUptimeMs) retryIndex = 0;
    onExit(reason);
    const delayMs = getBackoffMs(retryIndex, initialRestartDelayMs, maxRestartDelayMs);
    await delay(delayMs, undefined, { signal }).catch(() => {});
  }
}
