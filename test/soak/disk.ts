// A small tmpfs in a private mount namespace, so filling it affects nothing else. The mount also identifies the
// processes that the server has started, including orphans and sandboxed processes.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, rmSync, statfsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { listProcesses } from '../support/processes.ts';

/** A sandbox has its own mount namespace, but its bind mounts of directories on the tmpfs keep the tmpfs's `source`. */
function hasMount(pid, source) {
  try {
    return readFileSync(`/proc/${pid}/mountinfo`, 'utf8').includes(` - tmpfs ${source} `);
  } catch {
    // The process has exited.
    return false;
  }
}

/** Sends SIGKILL to `pid`, which may already have exited. */
export function killProcess(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Calls `write`. Returns false if it fails with ENOSPC. */
export function ignoreDiskFull(write) {
  try {
    write();
    return true;
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
    return false;
  }
}

export async function mountDisk(path) {
  mkdirSync(path);
  const [unshareUserArgs, nsenterUserArgs] =
    process.getuid() === 0 ? [[], []] : [['--map-root-user'], ['--user', '--preserve-credentials']];
  const source = `soak-${randomUUID()}`;
  const script = `mount -t tmpfs -o size=512m ${source} "$0" && echo mounted && exec cat`;
  const holder = spawn('unshare', [...unshareUserArgs, '--mount', 'sh', '-c', script, path], {
    stdio: ['pipe', 'pipe', 2],
  });
  await Promise.race([once(holder.stdout, 'data'), once(holder, 'close')]);
  if (holder.exitCode !== null)
    throw new Error(`Could not mount a tmpfs at ${path} in a new mount namespace: exit code ${holder.exitCode}.`);

  const disk = {
    path,
    /** The arguments with which `nsenter` runs a program in the disk's mount namespace. */
    enter: [`--target=${holder.pid}`, ...nsenterUserArgs, '--mount'],
    /** Translates `mountedPath` to a path that is valid outside the namespace. */
    reach: (mountedPath) => `/proc/${holder.pid}/root${mountedPath}`,
    processes: () => listProcesses().filter(({ pid }) => pid !== holder.pid && hasMount(pid, source)),
    /** Allocates all free space except `spareBytes`, so that a later write fails partway. */
    async fill(spareBytes) {
      const { bavail, bsize } = statfsSync(disk.reach(path));
      // Other processes write concurrently, and fallocate is all-or-nothing, so the last 16 MiB are appended.
      const bulkBytes = bavail * bsize - 16 * 2 ** 20;
      if (bulkBytes > 0) await execa`fallocate --length ${bulkBytes} ${fillerFile}`;
      ignoreDiskFull(() => appendFileSync(fillerFile, Buffer.alloc(32 * 2 ** 20)));
      truncateSync(fillerFile, statSync(fillerFile).size - spareBytes);
    },
    /** Grows the disk to fit verify's two copies of the record. */
    enlarge: () => execa('nsenter', [...disk.enter, 'mount', '-o', 'remount,size=4g', path]),
    free: () => rmSync(fillerFile, { force: true }),
  };
  const fillerFile = disk.reach(join(path, 'filler'));
  onTestFinished(() => {
    for (const { pid } of disk.processes()) killProcess(pid);
    holder.stdin.end();
  });
  return disk;
}
