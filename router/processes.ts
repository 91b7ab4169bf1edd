// Everyone in the workbench has one uid, so a process is attributed to a person by the MAGENTA_PERSON of their login.
import { readdirSync, readFileSync } from 'node:fs';
import { getErrorCode } from '../protocol/errors.ts';

export interface UnixUser {
  uid: number;
  gid: number;
}

interface ProcessInfo {
  parentPid: number;
  person: string | undefined;
}

/** Bounds the time spent on processes that fork as fast as they are killed. */
const maxRounds = 100;

/** Returns an empty string if the process has exited, or if the effective user may not read `file`. */
function readProcessFile(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES'].includes(getErrorCode(error) ?? '')) return '';
    throw error;
  }
}

/** Root has no CAP_SYS_PTRACE in a container, so it can read a process's environment only with that user's ids. */
function readProcesses({ uid, gid }: UnixUser): Map<number, ProcessInfo> {
  const processes = new Map<number, ProcessInfo>();
  process.setegid?.(gid);
  process.seteuid?.(uid);
  try {
    for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
      const parentPid = /^PPid:\s+(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1];
      const person = /(?:^|\0)MAGENTA_PERSON=([^\0]+)/.exec(readProcessFile(pid, 'environ'))?.[1];
      if (parentPid) processes.set(Number(pid), { parentPid: Number(parentPid), person });
    }
  } finally {
    process.seteuid?.(0);
    process.setegid?.(0);
  }
  return processes;
}

/**
 * Selects each process that names a `revoked` person, and its descendants that name nobody. A process that has a child
 * of an `authorized` person, as a shared tmux server does, is not selected.
 */
function selectPids(processes: Map<number, ProcessInfo>, revoked: Set<string>, authorized: Set<string>): Set<number> {
  const children = Map.groupBy(processes, ([, { parentPid }]) => parentPid);
  const isShared = (pid: number) => children.get(pid)?.some(([, { person = '' }]) => authorized.has(person));
  const selected = new Set<number>();
  for (const [pid, { person = '' }] of processes) if (revoked.has(person) && !isShared(pid)) selected.add(pid);
  for (const pid of selected)
    for (const [child, { person }] of children.get(pid) ?? []) if (!person) selected.add(child);
  return selected;
}

/** Kills the processes of `user` that belong to the `revoked` people. The caller must be root. */
export function killRevokedProcesses(user: UnixUser, revoked: Set<string>, authorized: Set<string>): void {
  let killed = new Set<number>();
  for (let round = 0; revoked.size > 0 && round < maxRounds; round++) {
    const pids = selectPids(readProcesses(user), revoked, authorized).difference(killed);
    if (pids.size === 0) return;
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (getErrorCode(error) !== 'ESRCH') throw error;
      }
    }
    killed = killed.union(pids);
  }
}
