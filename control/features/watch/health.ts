// The source for whether a URL responds with a 2xx status. `target` is the URL. The response body is not stored.
import { getErrorCode, getErrorMessage } from '../../../protocol/errors.ts';
import { minute } from '../../clock.ts';
import type { FetchUrl } from './fetch-url.ts';
import type { WatchSource } from './source.ts';

/** The number of consecutive checks that must agree before `up` changes. */
const confirmationCount = 3;

interface HealthReading {
  up: boolean;
  why: string;
  /** The number of consecutive checks that disagreed with `up`. */
  doubts: number;
}

async function probeUrl(fetchUrl: FetchUrl, url: string): Promise<HealthReading> {
  try {
    const { status } = await fetchUrl(url);
    return { up: status >= 200 && status < 300, why: `HTTP ${status}`, doubts: 0 };
  } catch (error) {
    if (getErrorCode(error) !== 'unreachable') throw error;
    return { up: false, why: getErrorMessage(error), doubts: 0 };
  }
}

const formatStatus = ({ up, why }: HealthReading): string => (up ? 'up' : `down: ${why}`);

export const healthSource: WatchSource<HealthReading> = {
  async read({ target }, { fetchUrl }, previous) {
    const probed = await probeUrl(fetchUrl, target);
    const isConfirmed = !previous || previous.up === probed.up || previous.doubts + 1 >= confirmationCount;
    return isConfirmed ? probed : { ...previous, doubts: previous.doubts + 1 };
  },
  formatStatus,
  describeChange: (target, previous, current) =>
    previous.up === current.up ? undefined : `${target} is ${formatStatus(current)}`,
  getNextCheckTime: (_subject, _reading, { now }) => now() + minute,
  buildUrl: (target) => target,
};
