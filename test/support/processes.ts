import { readFileSync, readlinkSync } from 'node:fs';
import { execaSync } from 'execa';
import { requirePrograms } from './programs.ts';

function runPs() {
  requirePrograms('ps');
  return execaSync('ps', ['-Aww', '-o', 'pid=,ppid=,stat=,command=']).stdout;
}

/** Lists all processes except zombies, as `{ pid, parent, command }`. */
export const listProcesses = () =>
  [...runPs().matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));

export const isProcessAlive = (pid) => listProcesses().some((candidate) => candidate.pid === pid);

const listChildren = (pid) => listProcesses().filter(({ parent }) => parent === pid);

/** Returns the pid of the worker `name`, which is 'keeper' or an agent's name. */
export const findWorkerPid = (magenta, name) =>
  listChildren(magenta.server.child.pid).find(({ command }) => command.endsWith(` ${name}`))?.pid;

/** Lists the Claude Code pids of `agent`. In a sandbox, each is two levels below the runner's `bwrap` child. */
export function listHarnessPids(magenta, agent = 'magent') {
  const processes = listProcesses();
  const listHarnesses = (parentPid) =>
    processes
      .filter(({ parent }) => parent === parentPid)
      .flatMap(({ pid, command }) => {
        if (/^\S*\/bwrap /.test(command)) return listHarnesses(pid);
        return command.includes('/claude ') ? [pid] : [];
      });
  return listHarnesses(findWorkerPid(magenta, agent));
}

/** Returns the host pid of the process whose cwd is `directory` and whose pid in its namespace is `sandboxPid`. */
export function getHostPid(sandboxPid, directory) {
  if (process.platform !== 'linux') return sandboxPid;
  const hostProcess = listProcesses().find(({ pid }) => {
    try {
      const isSameId = new RegExp(`^NSpid:.*\\s${sandboxPid}$`, 'm').test(readFileSync(`/proc/${pid}/status`, 'utf8'));
      return isSameId && readlinkSync(`/proc/${pid}/cwd`) === directory;
    } catch {
      // It has exited, or belongs to another user.
      return false;
    }
  });
  if (!hostProcess) throw new Error(`No process in ${directory} has the sandbox pid ${sandboxPid}.`);
  return hostProcess.pid;
}
