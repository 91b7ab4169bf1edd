import { readdir, readlink } from 'node:fs/promises';
import { isWithin } from '../../system/paths.ts';
import { runProcess } from '../../system/run-process.ts';

/** The ids of the visible processes whose working directory, executable or an open file is under `directory`. */
export async function listProcessesUsing(directory: string): Promise<number[]> {
  const pids = await (process.platform === 'linux' ? listPidsFromProc(directory) : listPidsFromLsof(directory));
  return [...new Set(pids)].filter((pid) => pid !== process.pid);
}

async function listPidsFromProc(directory: string): Promise<number[]> {
  const pids: number[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    // The process may have exited, or belong to another user.
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    const links = ['cwd', 'exe', ...descriptors.map((fd) => `fd/${fd}`)];
    const paths = await Promise.all(links.map((link) => readlink(`/proc/${pid}/${link}`).catch(() => '')));
    if (paths.some((path) => isWithin(directory, path))) pids.push(Number(pid));
  }
  return pids;
}

async function listPidsFromLsof(directory: string): Promise<number[]> {
  const { stdout } = await runProcess('lsof', ['-n', '-P', '-w', '-F', 'pn'], { lines: true, reject: false });
  const pids: number[] = [];
  let pid = 0;
  for (const line of stdout) {
    if (line.startsWith('p')) pid = Number(line.slice(1));
    else if (line.startsWith('n') && isWithin(directory, line.slice(1))) pids.push(pid);
  }
  return pids;
}
