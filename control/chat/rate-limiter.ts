import { MagentaError } from '../../protocol/errors.ts';
import { type Clock, minute } from '../clock.ts';

/**
 * Returns a function that records one action by `name`, or throws `rate_limited` if that would exceed `getLimit()` per
 * minute.
 */
export function createRateLimiter(clock: Clock, actionLabel: string, getLimit: () => number): (name: string) => void {
  const timestampsByName = new Map<string, number[]>();
  return (name) => {
    const now = clock.now();
    const timestamps = timestampsByName.get(name) ?? [];
    timestampsByName.set(name, timestamps);
    // A time in the future means that the clock was set back.
    while (timestamps[0] !== undefined && (timestamps[0] <= now - minute || timestamps[0] > now)) timestamps.shift();
    const oldestCounted = timestamps.at(-getLimit());
    if (oldestCounted !== undefined) {
      const retryAfterSeconds = Math.ceil((oldestCounted + minute - now) / 1000);
      throw new MagentaError(
        'rate_limited',
        `Rate limit exceeded: more than ${getLimit()} ${actionLabel} in a minute. Try again in ${retryAfterSeconds} s.`,
        retryAfterSeconds,
      );
    }
    timestamps.push(now);
  };
}
