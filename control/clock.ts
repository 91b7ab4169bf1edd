/** The source of time and timers. Tests inject their own. */
export interface Clock {
  now(): number;
  /** Calls `task` once, after `ms` milliseconds. Returns a function that cancels the timer. */
  after(ms: number, task: () => void): () => void;
}

export const systemClock: Clock = {
  now: Date.now,
  after(ms, task) {
    const timer = setTimeout(task, ms).unref();
    return () => clearTimeout(timer);
  },
};

export const minute = 60_000;
export const hour = 60 * minute;
export const day = 24 * hour;

export const formatIsoTime = (time: number): string => new Date(time).toISOString();
