import type { ChildProcess } from 'node:child_process';
import { extname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { pickBaseEnvironment } from '../../system/environment.ts';
import { spawnProcess } from '../../system/spawn-process.ts';
import { superviseProcess } from '../../system/supervisor.ts';
import type { WorkerSettings } from './worker.ts';

const entry = join(import.meta.dirname, `worker${extname(import.meta.url)}`);
/** `node:ffi` would print a warning at each start. */
const nodeFlags = ['--optimize-for-size', '--disable-warning=ExperimentalWarning'];

/** One worker's process, which is restarted whenever it exits. */
export class SupervisedWorker {
  readonly #stopController = new AbortController();
  readonly #supervision: Promise<void>;
  #child: ChildProcess | undefined;
  #settings: WorkerSettings | undefined;

  constructor(role: 'runner' | 'keeper', name: string) {
    this.#supervision = superviseProcess(() => this.#startProcess(role, name), {
      signal: this.#stopController.signal,
      maxRestartDelayMs: 30_000,
      killTimeoutMs: 15_000,
      onExit: (reason) => console.error(`The ${role} process "${name}" ended (${reason}). Starting it again.`),
    });
  }

  /** The worker waits for its first settings. */
  configure(settings: WorkerSettings): void {
    if (isDeepStrictEqual(settings, this.#settings)) return;
    this.#settings = settings;
    this.#sendSettings();
  }

  stop(): Promise<void> {
    this.#stopController.abort();
    return this.#supervision;
  }

  #startProcess(role: string, name: string): ChildProcess {
    // In its own process group, so that Ctrl+C reaches only `magenta up`, which stops everything in order.
    const child = spawnProcess(process.execPath, [...nodeFlags, entry, role, name], {
      env: pickBaseEnvironment(process.env),
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    this.#child = child;
    this.#sendSettings();
    return child;
  }

  /** A send to a process that has just exited fails. Its replacement gets the settings when it starts. */
  #sendSettings(): void {
    if (this.#settings && this.#child?.connected) this.#child.send(this.#settings, () => {});
  }
}
