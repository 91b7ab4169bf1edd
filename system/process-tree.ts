// Finds and terminates the descendants of a harness or a preview. Its process group is not enough: Claude Code starts a
// session for each shell command. So it gets a marker in its environment, which its descendants inherit.
import { hash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

export const markerVariable = 'MAGENTA_MARK';

interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  megabytes: number;
  environment: string;
}

async function readProcEntry(pid: string): Promise<ProcessInfo[]> {
  // Reading fails for a process that has just exited, and for another user's.
  const readProcFile = (file: string) => readFile(`/proc/${pid}/${file}`, 'latin1').catch(() => '');
  const [status, environment] = await Promise.all([readProcFile('status'), readProcFile('environ')]);
  const getField = (name: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)?.[1] ?? 0);
  if (!status || /^State:\s+Z/m.test(status)) return [];
  return [
    {
      pid: Number(pid),
      parent: getField('PPid'),
      group: getField('NSpgid'),
      megabytes: getField('VmRSS') / 1024,
      environment,
    },
  ];
}

/** Each process takes two file descriptors, and one that failed with EMFILE would be missed. */
const readConcurrency = 16;

async function listProcesses(): Promise<ProcessInfo[]> {
  if (process.platform === 'linux') {
    const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
    const processes: ProcessInfo[] = [];
    while (pids.length > 0)
      processes.push(...(await Promise.all(pids.splice(0, readConcurrency).map(readProcEntry))).flat());
    return processes;
  }
  const { runProcess } = await import('./run-process.ts');
  const { stdout } = await runProcess('ps', ['-xEww', '-o', 'pid=,ppid=,pgid=,rss=,command=']);
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +([1-9]\d*) (.*)$/gm)].map(
    ([, pid, parent, group, rss, environment = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      megabytes: Number(rss) / 1024,
      environment,
    }),
  );
}

/** The processes whose marker starts with `marker`, and `knownProcesses`, with their descendants and process groups. */
export async function findProcessTree(marker: string, knownProcesses: ProcessInfo[] = []): Promise<ProcessInfo[]> {
  const processes = await listProcesses();
  const isRoot = ({ pid, environment }: ProcessInfo) =>
    environment.includes(`${markerVariable}=${marker}`) || knownProcesses.some((member) => member.pid === pid);
  const members = new Set(processes.filter(isRoot));
  // A direct child may share this process's group.
  const ownGroup = processes.find(({ pid }) => pid === process.pid)?.group;
  for (const { pid, group } of members) {
    for (const other of processes)
      if (other.parent === pid || (group > 1 && group !== ownGroup && other.group === group)) members.add(other);
  }
  return [...members];
}

/** Stable across restarts of the worker that owns `stateDirectory`, and never a prefix of another worker's. */
export const buildMarkerPrefix = (stateDirectory: string): string => `${hash('sha256', stateDirectory).slice(0, 16)}-`;

export const measureMemoryMb = async (marker: string): Promise<number> =>
  (await findProcessTree(marker)).reduce((sum, { megabytes }) => sum + megabytes, 0);

/** The time from SIGTERM to SIGKILL, in which a harness flushes its transcript. */
const killDelayMs = 400;
const terminationTimeoutMs = 10_000;

/**
 * Resolves once no process whose marker starts with `marker` is left. `beforeTerminate` runs first, and a process that
 * it orphans is still found. `force` skips SIGTERM.
 */
export async function terminateProcessTree(
  marker: string,
  { beforeTerminate, force = false }: { beforeTerminate?: () => Promise<unknown>; force?: boolean } = {},
): Promise<void> {
  const knownProcesses = beforeTerminate && (await findProcessTree(marker));
  await beforeTerminate?.();
  const startedAt = performance.now();
  let signal: NodeJS.Signals | undefined = force ? 'SIGKILL' : 'SIGTERM';
  for (
    let remaining = await findProcessTree(marker, knownProcesses);
    remaining.length > 0;
    remaining = await findProcessTree(marker, remaining)
  ) {
    for (const { pid } of signal ? remaining : []) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has already exited.
      }
    }
    await sleep(25);
    const elapsedMs = performance.now() - startedAt;
    if (elapsedMs > terminationTimeoutMs) return;
    signal = force || elapsedMs > killDelayMs ? 'SIGKILL' : undefined;
  }
}
