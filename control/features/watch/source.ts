// The interface that each watch source implements.

import type { WatchSourceName } from '../../../protocol/api/watches.ts';
import type { Config } from '../../../protocol/config/config.ts';
import type { WatchConfig } from '../../../protocol/config/watch.ts';
import type { Context } from '../../context.ts';
import type { FetchUrl } from './fetch-url.ts';
import type { GitHubClient } from './github.ts';

export interface WatchSubject {
  /** In the canonical form that `parseWatchTarget` returns. */
  target: string;
  useToken: boolean;
}

/** The only dependencies that a source may use. */
export interface SourceClients {
  fetchUrl: FetchUrl;
  github: GitHubClient;
  getSettings(): WatchConfig;
  now(): number;
}

/** A `Reading` is small, plain JSON. It is stored and passed to the next check, so its field names must not change. */
export interface WatchSource<Reading> {
  /** Rejects if the state cannot be read. The error's message is shown in the Mood. */
  read(subject: WatchSubject, clients: SourceClients, previous: Reading | undefined): Promise<Reading>;
  formatStatus(reading: Reading): string;
  /** Returns the line for the Mood, or undefined if there is no change to report. */
  describeChange(target: string, previous: Reading, current: Reading): string | undefined;
  getNextCheckTime(subject: WatchSubject, reading: Reading, clients: SourceClients): number;
  /** Returns the URL of the target's web page, if it has one. */
  buildUrl(target: string, config: Config): string | undefined;
}

export interface WatchContext extends Context {
  sources: Record<WatchSourceName, WatchSource<unknown>>;
}
