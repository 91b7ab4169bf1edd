import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from '../protocol/errors.ts';

/** keys.sh writes one session file here for each connection, named after the pid of its sshd. */
export const sessionsDirectory = '/run/sessions';

/** Returns the start time in `stat`, from /proc/<pid>/stat. It distinguishes processes that reuse a pid. */
const parseStartTime = (stat = ''): string | undefined => stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19];

/** Ends each connection whose key is not in `authorizedKeys`, and removes the session files of closed connections. */
export function endRevokedSessions(authorizedKeys: string): void {
  const keys = new Set(authorizedKeys.match(/\S+$/gm));
  for (const pid of readdirSync(sessionsDirectory)) {
    const sessionFile = join(sessionsDirectory, pid);
    const [key = '', recordedStat] = readFileSync(sessionFile, 'utf8').split('\n');
    try {
      // An empty session file belongs to a connection that has not read the keys yet.
      if (!recordedStat && existsSync(`/proc/${pid}`)) continue;
      if (parseStartTime(recordedStat) !== parseStartTime(readFileSync(`/proc/${pid}/stat`, 'utf8')))
        rmSync(sessionFile);
      else if (!keys.has(key)) process.kill(Number(pid));
    } catch (error) {
      if (getErrorCode(error) !== 'ENOENT' && getErrorCode(error) !== 'ESRCH') throw error;
      rmSync(sessionFile);
    }
  }
}
