import { MagentaError } from '../protocol/errors.ts';
import { type RunOptions, runProcess } from '../system/run-process.ts';

/** Runs `program` to its end. `hasExited` is false if a signal ended it. Throws only if it is not installed. */
export async function runProgram(program: string, args: string[], options: RunOptions = {}) {
  const { failed, code, exitCode, signal, stdout, stderr } = await runProcess(program, args, {
    reject: false,
    ...options,
  });
  if (code === 'ENOENT')
    throw new MagentaError('bad_request', `${program} is not installed. Install it, and try again.`);
  const errorLines = `${stderr ?? ''}`.split('\n').filter(Boolean);
  if (signal) errorLines.unshift(`Terminated by ${signal}.`);
  return { hasFailed: failed, hasExited: exitCode !== undefined, stdout: `${stdout}`, errorLines };
}

export const createProgramError = (program: string, errorLines: string[]): MagentaError =>
  new MagentaError('storage_failed', `${program} failed:\n${errorLines.slice(0, 10).join('\n')}`);

export async function changeOwner(path: string, uid: number, gid: number): Promise<void> {
  const { hasFailed, errorLines } = await runProgram('chown', ['-hRP', `${uid}:${gid}`, path]);
  if (hasFailed) throw createProgramError('chown', errorLines);
}
