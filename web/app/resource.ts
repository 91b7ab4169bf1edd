import { signal } from '@preact/signals';
import { getErrorMessage } from '../../protocol/errors.ts';
import { createMutex } from '../../protocol/mutex.ts';

/** Serializes runs of `task`. All calls made during a run share one further run. Rejections are ignored. */
export function coalesceCalls(task: () => Promise<unknown>): () => void {
  const runCoalesced = coalesceRequests<void, unknown>(task);
  return () => void runCoalesced().catch(() => {});
}

/**
 * Serializes calls of `sendRequest`. All calls made during a request resolve with the result for the latest `input`.
 */
export function coalesceRequests<Input, Output>(sendRequest: (input: Input) => Promise<Output>) {
  const runExclusive = createMutex();
  let queued: Promise<Output> | undefined;
  let latestInput: Input;
  return (input: Input): Promise<Output> => {
    latestInput = input;
    queued ??= runExclusive(() => {
      queued = undefined;
      return sendRequest(latestInput);
    });
    return queued;
  };
}

/**
 * Caches the result of `load` in `data`. `refresh` reloads it. A failed load sets `failure` and keeps the previous
 * `data`.
 */
export function createResource<T>(load: () => Promise<T>) {
  const data = signal<T>();
  const failure = signal<string>();
  const refresh = coalesceCalls(async () => {
    try {
      data.value = await load();
      failure.value = undefined;
    } catch (error) {
      failure.value = getErrorMessage(error);
    }
  });
  return { data, failure, refresh };
}
