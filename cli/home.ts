import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { getErrorCode } from '../protocol/errors.ts';
import { writeFileAtomicallySync } from '../system/atomic-write.ts';

export const defaultPort = 2600;

/** Returns the paths in the home directory `homeOption`, by default ~/.magenta. */
export function resolveHome(homeOption: string | undefined) {
  const directory = resolve(homeOption || join(homedir(), '.magenta'));
  return {
    directory,
    config: join(directory, 'magenta.yaml'),
    record: join(directory, 'record.db'),
    moods: join(directory, 'moods'),
    keeper: join(directory, 'keeper'),
    getRunnerDirectory: (agent: string) => join(directory, 'runners', agent),
    /** HOME of the keeper's and of each agent's sandbox. */
    keeperHome: join(directory, 'sandbox', 'keeper'),
    getAgentHome: (agent: string) => join(directory, 'sandbox', 'agents', agent),
    sandboxGitConfig: join(directory, 'sandbox', 'git', 'config'),
    controlKey: join(directory, 'control.key'),
    /** Held by `magenta up`, by a host's worker, and during a restore. */
    lock: join(directory, 'up.lock'),
    /** While `magenta up` runs: its address, and the token of the account that runs it. */
    serverInfo: join(directory, 'server.json'),
    /** The CLI's tokens for other servers. */
    credentials: join(directory, 'credentials.json'),
  };
}
export type Home = ReturnType<typeof resolveHome>;

export function readFileIfExists(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Replaces `file` atomically, with mode 0600. */
export function writePrivateFile(file: string, content: string): void {
  writeFileAtomicallySync(file, content, { mode: 0o600, flush: true });
}
