import type { Agent, Config } from '../protocol/config/config.ts';

/** The paths in a server's home directory that backup and restore use. */
export interface HomePaths {
  directory: string;
  config: string;
  record: string;
  moods: string;
  keeper: string;
  getRunnerDirectory(agent: string): string;
  keeperHome: string;
  getAgentHome(agent: string): string;
  controlKey: string;
  lock: string;
  serverInfo: string;
}

/** The dependencies of backup and restore, which `cli/` supplies. */
export interface BackupContext {
  home: HomePaths;
  /** Throws a `conflict` with the result of `getConflictMessage` if another process holds the lock on `file`. */
  acquireLock(file: string, getConflictMessage: () => string): { close(): void };
  findRunningServer(): { url: string; token: string } | undefined;
  readConfig(file: string): Config;
  /** Replaces `file` atomically, with mode 0600. */
  writePrivateFile(file: string, content: string): void;
  /** The owner's Claude Code `projects` directory, which holds the sessions of `agent` when it runs unsandboxed. */
  getOwnerProjectsDirectory(agent: Agent): string;
  warn(message: string): void;
}
