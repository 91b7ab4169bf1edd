// Reads process statistics from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { sum } from './rows.ts';

const readThreadFiles = (pid, file) =>
  readdirSync(`/proc/${pid}/task`).map((thread) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, 'utf8'));
export const listChildPids = (pid) => readThreadFiles(pid, 'children').flatMap((list) => list.match(/\d+/g) ?? []);

/** The times in `stat` have a resolution of 10 ms, but unlike the finer counters they include exited threads. */
export function getCpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return sum(fields.slice(11, 15).map(Number)) * 10;
}

function readMemoryMegabytes(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6;
}

export const getRssMegabytes = (pid) => readMemoryMegabytes(pid, 'VmRSS');

/** Returns 0 if the process has exited. */
export function getPeakMegabytes(pid) {
  try {
    return readMemoryMegabytes(pid, 'VmHWM');
  } catch {
    return 0;
  }
}
