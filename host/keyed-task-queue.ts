import { getBackoffMs } from '../protocol/backoff.ts';
import { getErrorMessage } from '../protocol/errors.ts';

interface KeyState {
  pendingTask?: () => unknown;
  drainPromise?: Promise<void>;
  retry?: NodeJS.Timeout;
  failures: number;
  problem?: string;
}

/**
 * Runs tasks by key. Different keys run concurrently, so that a long build delays no other work. The tasks of one key
 * run serially, only the latest pending one is kept, and a failed one is retried with exponential backoff.
 */
export class KeyedTaskQueue {
  readonly #states = new Map<string, KeyState>();
  readonly #onTaskEnd: (newProblem: string | undefined) => void;
  #isClosed = false;

  constructor(onTaskEnd: (newProblem: string | undefined) => void) {
    this.#onTaskEnd = onTaskEnd;
  }

  /** The error message of each key whose last task failed. */
  get problems(): string[] {
    return [...this.#states.values()].flatMap(({ problem }) => problem ?? []);
  }

  enqueue(key: string, task: () => unknown): void {
    const state = this.#states.get(key) ?? { failures: 0 };
    this.#states.set(key, state);
    state.pendingTask = task;
    state.drainPromise ??= Promise.resolve().then(() => this.#drainKey(key, state));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#states.values()].map(({ drainPromise }) => drainPromise));
  }

  async #drainKey(key: string, state: KeyState): Promise<void> {
    while (state.pendingTask && !this.#isClosed) {
      const { pendingTask: task, problem: previousProblem } = state;
      state.pendingTask = undefined;
      clearTimeout(state.retry);
      try {
        await task();
        state.problem = undefined;
        state.failures = 0;
      } catch (error) {
        state.problem = getErrorMessage(error);
        state.retry = setTimeout(() => this.enqueue(key, task), getBackoffMs(state.failures++, 500, 60_000)).unref();
      }
      this.#onTaskEnd(state.problem === previousProblem ? undefined : state.problem);
    }
    state.drainPromise = undefined;
  }
}
