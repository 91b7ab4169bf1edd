/** Runs `task` with the locks of all `keys`. Lock threads before clones. The locks are not reentrant. */
export type WithLocks = <T>(keys: string[], task: () => Promise<T>) => Promise<T>;

export function createLocks(): WithLocks {
  const queueTails = new Map<string, Promise<void>>();
  return async (keys, task) => {
    const { promise, resolve } = Promise.withResolvers<void>();
    // Enqueuing on all keys synchronously gives the holders one total order, so two sets of keys cannot deadlock.
    const predecessors = keys.map((key) => queueTails.get(key));
    for (const key of keys) queueTails.set(key, promise);
    try {
      await Promise.all(predecessors);
      return await task();
    } finally {
      for (const key of keys) if (queueTails.get(key) === promise) queueTails.delete(key);
      resolve();
    }
  };
}

/** Like `Promise.all`, but rejects only once every promise has settled, so that no task outlives the caller's lock. */
export async function waitForAll<const T extends unknown[]>(task: T) {
  await Promise.allSettled(task);
  return Promise.all(task);
}
