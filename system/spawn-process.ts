// The only way to start a child process. `runProcess` applies the same rules to a child whose output is collected.
import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  execFileSync,
  type SpawnOptions,
  spawn,
} from 'node:child_process';
import { MagentaError } from '../protocol/errors.ts';
import { buildBubblewrapArguments } from './sandbox/bubblewrap.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import { buildSeatbeltArguments } from './sandbox/seatbelt.ts';

export interface ProcessPolicy {
  /** Required for all code that a Mood can supply, unless a container confines this process or `sandbox` is false. */
  sandbox?: Sandbox;
  /** From 0 to 1000. When memory runs out, Linux kills the process with the highest score first. */
  oomScore?: number;
}

/** The command is "$@", and is never interpolated. */
const setOomScore = '{ echo "$0" > /proc/self/oom_score_adj; } 2>/dev/null; exec "$@"';

/** Wraps `command` in the programs that enforce `policy`. Throws if it requires a sandbox that is unavailable. */
export function buildCommand(command: string[], { sandbox, oomScore }: ProcessPolicy, cwd: string | URL = '/') {
  if (sandbox?.unavailableReason) throw new MagentaError('conflict', sandbox.unavailableReason);
  const sandboxPrefix = sandbox && [
    sandbox.program,
    ...(process.platform === 'darwin' ? buildSeatbeltArguments(sandbox) : buildBubblewrapArguments(sandbox, `${cwd}`)),
  ];
  const oomPrefix = oomScore === undefined ? [] : ['sh', '-c', setOomScore, `${oomScore}`];
  const [program = '', ...args] = [...oomPrefix, ...(sandboxPrefix ?? []), ...command];
  return { program, args };
}

/** Longer than the grace period that `SIGTERM` gives a harness. */
const sandboxLingerMs = 1000;

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // All of its processes have exited.
  }
}

/**
 * Kills the sandbox of `child` if its output is still open `sandboxLingerMs` after its exit. bubblewrap's init process
 * holds the pipes for as long as any descendant lives, so their readers would never see an end.
 */
export function closeSandboxAfterExit(child: ChildProcess): void {
  child.once('exit', () => {
    const timer = setTimeout(() => child.pid && signalGroup(child.pid, 'SIGKILL'), sandboxLingerMs);
    child.once('close', () => clearTimeout(timer));
  });
}

interface Options extends SpawnOptions, ProcessPolicy {
  /** Lets a sandboxed command's background processes run on after it exits. */
  keepsDescendants?: boolean;
}

/**
 * Starts `program`. If `env` is given, it is the child's whole environment. A sandboxed child leads a new session, so
 * it has no controlling terminal to inject input into. Aborting `signal` terminates a `detached` child's whole group.
 */
export function spawnProcess(
  program: string,
  args: string[],
  options: Options & { stdio?: undefined },
): ChildProcessWithoutNullStreams;
export function spawnProcess(program: string, args: string[], options: Options): ChildProcess;
export function spawnProcess(
  program: string,
  args: string[],
  { sandbox, oomScore, keepsDescendants, ...options }: Options,
) {
  const command = buildCommand([program, ...args], { sandbox, oomScore }, options.cwd);
  const detached = options.detached || sandbox !== undefined;
  const child = spawn(command.program, command.args, { ...options, detached });
  if (sandbox && !keepsDescendants) closeSandboxAfterExit(child);
  const { pid } = child;
  if (detached && pid && options.signal) {
    const terminateGroup = () => signalGroup(pid, 'SIGTERM');
    options.signal.addEventListener('abort', terminateGroup, { once: true });
    child.once('exit', () => options.signal?.removeEventListener('abort', terminateGroup));
  }
  return child;
}

/** Blocks until `program` exits, and returns its standard output. Only for a short command of Magenta's own. */
export const runProcessSync = (program: string, args: string[]): string =>
  execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
