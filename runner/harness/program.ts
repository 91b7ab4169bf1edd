// Starts and queries a harness's program, for any driver.

import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import { findExitSignal } from '../../system/exit-status.ts';
import { runProcess } from '../../system/run-process.ts';
import { isMissingInSandbox } from '../../system/sandbox/failures.ts';
import { spawnProcess } from '../../system/spawn-process.ts';
import type { ProgramOptions } from './harness.ts';

export interface RunningProgram {
  stdin: Writable;
  stdout: Readable;
  /** Resolves with the cause once the program has exited or has failed to start. */
  exited: Promise<string>;
}

export const formatNotInstalledMessage = (program: string) =>
  `${program} was not found. Install it where this agent runs, or correct the agent's \`command\` in magenta.yaml.`;

const maxStderrCharacters = 2000;
/** A descendant may keep the program's output open indefinitely. */
const outputDrainTimeoutMs = 200;

/** Starts a program as the leader of a new process group. */
export function startProgram(
  [program = '', ...args]: string[],
  { cwd, env, sandbox, signal }: ProgramOptions,
): RunningProgram {
  signal.throwIfAborted();
  const child = spawnProcess(program, args, { cwd, env, sandbox, signal, detached: true });
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-maxStderrCharacters);
  });
  // Writing fails only after the program has exited, which `exited` reports.
  child.stdin.on('error', () => {});
  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = once(child, 'exit').then(
    async ([code, exitSignal]) => {
      await Promise.race([closed, sleep(outputDrainTimeoutMs)]);
      if (isMissingInSandbox(stderr)) return formatNotInstalledMessage(program);
      return `${program} ended (${findExitSignal(code, exitSignal) ?? `status ${code}`}).\n${stripVTControlCharacters(stderr)}`.trim();
    },
    (error) =>
      getErrorCode(error) === 'ENOENT'
        ? formatNotInstalledMessage(program)
        : `${program} does not run: ${getErrorMessage(error)}`,
  );
  return { stdin: child.stdin, stdout: child.stdout, exited };
}

/** Pi and ACP agents parse a prompt that starts with a slash as a command, and have no literal mode. */
export const escapeSlashCommand = (prompt: string): string => (/^\s*\//.test(prompt) ? `Message: ${prompt}` : prompt);

/** Runs `command` to its end, and does not reject on a non-zero exit code. */
export const runCommand = ([program = '', ...args]: string[], { cwd, env, sandbox, signal }: ProgramOptions) =>
  runProcess(program, args, { cwd, env, sandbox, reject: false, stdin: 'ignore', cancelSignal: signal });

/** The version that `command --version` prints, or '0'. Throws if the program is missing or fails. */
export async function readVersion(command: string[], options: ProgramOptions): Promise<string> {
  const { failed, code, stdout, stderr, shortMessage } = await runCommand([...command, '--version'], options);
  if (code === 'ENOENT' || isMissingInSandbox(stderr)) throw new Error(formatNotInstalledMessage(command[0] ?? ''));
  if (failed) throw new Error(`The harness does not run (${shortMessage}). Install it again.`);
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? '0';
}
