import type { Logger } from 'pino';
import type { Config } from '../protocol/config/config.ts';
import { getErrorCode } from '../protocol/errors.ts';
import type { HttpClient } from '../protocol/plugin/http-client.ts';
import type { AccountProvider } from './account-provider.ts';
import type { Clock } from './clock.ts';
import type { RecordStore } from './record/record.ts';

/** The restrictions that apply to turns under `magenta up`. */
export interface Restrictions {
  /** Why no sandbox can start, with the fix. */
  sandboxFailure?: string;
  /** The agents whose Claude Code has no credential but the owner's login. */
  agentsOnOwnerLogin: string[];
}

/** The dependencies that all of control shares. */
export interface Context {
  record: RecordStore;
  /** Returns the current configuration. Do not cache it: it is reloaded while control runs. */
  config(): Config;
  restrictions?(): Restrictions;
  externalAccounts: AccountProvider;
  clock: Clock;
  log: Logger;
  /** Control's own secret. The keys of workers and harnesses are derived from it. */
  secret: string;
  /** The parent of the Moods' directories, as a path on the workers. Control never opens it. */
  moodsDirectory: string;
  /** The HTTP client for user-supplied URLs. */
  httpClient: HttpClient;
}

/**
 * Logs a rejection of the promise, which no caller awaits. `worker_offline` is ignored: a reset link drops its jobs,
 * and they are recreated from the record.
 */
export function runInBackground({ log }: Context, work: Promise<unknown>): void {
  work.catch((error) => {
    if (getErrorCode(error) !== 'worker_offline') log.error(error);
  });
}
