import type { Agent } from '../../protocol/config/config.ts';
import type { WarningLogger } from '../../protocol/link/connect.ts';
import type { Link } from '../../protocol/link/link.ts';
import type { runnerJobs, runnerReports } from '../../protocol/link/runner.ts';
import type { SecretStore } from '../../redaction/secret-store.ts';
import type { LaunchOptions } from '../harness/harness.ts';
import type { SessionPool } from '../harness/session-pool.ts';

/** The runner's services and settings, as of a turn's start. */
export interface TurnContext extends Pick<LaunchOptions, 'sandbox' | 'owner'> {
  link: Link<typeof runnerReports, typeof runnerJobs>;
  sessions: SessionPool;
  /** Its `env` is resolved, and is the harness's whole environment. */
  agent: Agent;
  secrets: SecretStore;
  server: string;
  stateDirectory: string;
  log: WarningLogger;
}
