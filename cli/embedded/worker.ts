// The entry of an embedded worker's process. Its settings come over IPC, so no key is in its arguments or environment.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import type { WarningLogger } from '../../protocol/link/connect.ts';
import type { RunnerOptions } from '../../runner/runner.ts';
import type { KeeperOptions } from '../../workbench/keeper.ts';
import { scheduleExit, waitForStopSignal } from '../exit.ts';
import { acquireLock } from '../lock.ts';

export type WorkerSettings = Omit<RunnerOptions, 'log'> | Omit<KeeperOptions, 'log'>;

interface Worker<Settings> {
  reconfigure?(settings: Settings): void;
  close(): Promise<void>;
}

const [role, name] = process.argv.slice(2);
const log: WarningLogger = { warn: (message) => console.error(`${name}: ${message}`) };

/** Referenced until the process exits, so that garbage collection does not release the lock. */
let workerLock: unknown;

/**
 * Waits for the lock on `stateDirectory`. After `magenta up` is killed and restarted, a previous worker may still hold
 * it.
 */
async function acquireWorkerLock(stateDirectory: string): Promise<void> {
  mkdirSync(stateDirectory, { recursive: true, mode: 0o700 });
  for (let tries = 1; !workerLock; tries++) {
    try {
      workerLock = acquireLock(join(stateDirectory, 'worker.lock'), () => 'Waiting for its earlier process to end.');
    } catch (error) {
      if (getErrorCode(error) !== 'conflict') throw error;
      if (tries === 20) log.warn(getErrorMessage(error));
      await sleep(50);
    }
  }
}

/** `starterPromise` is a promise so that the worker's modules load while control starts. */
async function runWorker<Settings extends WorkerSettings>(
  starterPromise: Promise<(options: Settings & { log: WarningLogger }) => Promise<Worker<Settings>>>,
) {
  let worker: Promise<Worker<Settings>> | undefined;
  process.on('message', (message) => {
    const settings = message as Settings;
    // A worker without `reconfigure` exits, and is restarted with the new settings.
    if (worker)
      void worker.then((instance) =>
        instance.reconfigure ? instance.reconfigure(settings) : process.kill(process.pid),
      );
    else
      worker = Promise.all([starterPromise, acquireWorkerLock(settings.stateDirectory)]).then(([start]) =>
        start({ ...settings, log }),
      );
  });
  // The IPC channel closes whenever `magenta up` exits, so no worker or harness outlives it.
  if (process.connected) await Promise.race([once(process, 'disconnect'), waitForStopSignal()]);
  await (await worker)?.close();
  if (process.connected) process.disconnect?.();
  scheduleExit();
}

if (process.platform === 'linux') (await import('../../system/sandbox/abstract-sockets.ts')).denyAbstractSockets();

if (role === 'runner')
  await runWorker<Omit<RunnerOptions, 'log'>>(import('../../runner/runner.ts').then(({ startRunner }) => startRunner));
else
  await runWorker<Omit<KeeperOptions, 'log'>>(
    import('../../workbench/keeper.ts').then(({ startKeeper }) => startKeeper),
  );
