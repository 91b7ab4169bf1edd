// The dependencies of the keeper's jobs. A function takes the narrowest context that it needs.
import type { WarningLogger } from '../../protocol/link/connect.ts';
import type { keeperJobs } from '../../protocol/link/keeper.ts';
import type { CallInput, CallOutput } from '../../protocol/link/link.ts';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import type { SecretStore } from '../../redaction/secret-store.ts';
import type { Environment } from '../../system/environment.ts';
import type { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { GitContext } from '../git/git.ts';
import type { Transport } from '../transport/transport.ts';
import type { WithLocks } from './locks.ts';

/** For work on the Moods' directories that needs no remote, no set-up command and no redactor. */
export interface MoodsContext extends GitContext {
  /** Has no symlink in it. */
  moodsDirectory: string;
  /** Keyed by the path of a thread's directory or of a clone. */
  withLocks: WithLocks;
  log: WarningLogger;
  now(): number;
}

export interface KeeperContext extends MoodsContext {
  transport: Transport;
  /** For set-up commands and previews. The environment lacks the keeper's credential. */
  environment: Environment;
  sandbox: Sandbox | undefined;
  /** Call `scanSecrets` before it redacts text that came from a Mood's files or commands. */
  redactor: Redactor;
  secrets: SecretStore;
  /** Tells control which clones the thread at `workspace` has worktrees of. */
  reportWorktrees(workspace: WorkspaceRef): Promise<void>;
}

export type JobInput<K extends keyof typeof keeperJobs> = CallInput<typeof keeperJobs, K>;
export type JobResult<K extends keyof typeof keeperJobs> = Promise<CallOutput<typeof keeperJobs, K>>;
