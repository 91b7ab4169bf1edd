/** Exponential backoff: `initialMs` for `retryIndex` 0, doubled for each further retry, and at most `maxMs`. */
export const getBackoffMs = (retryIndex: number, initialMs: number, maxMs = Infinity): number =>
  Math.min(maxMs, initialMs * 2 ** retryIndex);
