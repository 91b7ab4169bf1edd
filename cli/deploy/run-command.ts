// Runs a command with its streams and signals passed through, and copies its output to a sink.

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as osConstants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import { runProcessSync, spawnProcess } from '../../system/spawn-process.ts';

export interface ExitResult {
  /** In the shell's convention: 128 plus the number for a signal, and 126 or 127 if it could not start. */
  exitCode: number;
  /** Completes "The deploy ...". */
  description: string;
}

export interface OutputSink {
  write(chunk: Buffer): void;
  end(): void;
}

/** How long output is still read after the command exits. A daemon that it started may never close the pipe. */
const drainTimeoutMs = 1000;

/** Creates a FIFO. Node's stdio pipes are sockets, on which a script's `> /dev/stderr` fails. */
function openPipe(): { source: Socket; writeFd: number } {
  const directory = mkdtempSync(join(tmpdir(), 'magenta-deploy-'));
  try {
    const path = join(directory, 'pipe');
    runProcessSync('mkfifo', [path]);
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return { source: new Socket({ fd, writable: false }), writeFd: openSync(path, constants.O_WRONLY) };
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/**
 * Copies what is written to `writeFd` to `destination`, with backpressure, and to `output`. An error of `destination`
 * only disables the backpressure.
 */
function relayOutput(destination: NodeJS.WriteStream, output: OutputSink) {
  const { source, writeFd } = openPipe();
  const ended = once(source, 'end');
  let hasBackpressure = true;
  function disableBackpressure(): void {
    hasBackpressure = false;
    source.resume();
  }
  destination.removeAllListeners('error').on('error', disableBackpressure);
  destination.on('drain', () => source.resume());
  source.on('data', (chunk: Buffer) => {
    output.write(chunk);
    if (!destination.write(chunk) && hasBackpressure) source.pause();
  });

  async function closeRelay(): Promise<void> {
    disableBackpressure();
    await Promise.race([ended, setTimeout(drainTimeoutMs, undefined, { ref: false })]);
    // Without a reader, a daemon's next write would raise SIGPIPE.
    if (!source.readableEnded) spawnProcess('cat', [], { stdio: [source, 'ignore', 'ignore'], detached: true }).unref();
    source.destroy();
    output.end();
    await new Promise((resolve) => destination.write('', resolve));
  }
  return { sink: writeFd, finish: closeRelay };
}

async function waitForExit(child: ChildProcess): Promise<ExitResult> {
  try {
    const [code, signal] = (await once(child, 'exit')) as [number, NodeJS.Signals | null];
    if (signal) return { exitCode: 128 + osConstants.signals[signal], description: `was stopped by ${signal}` };
    return { exitCode: code, description: code === 0 ? 'succeeded' : `failed with exit code ${code}` };
  } catch (error) {
    const isMissing = getErrorCode(error) === 'ENOENT';
    const reason = isMissing ? 'there is no such program' : getErrorCode(error);
    console.error(`magenta: ${child.spawnfile} could not start: ${reason}.`);
    return { exitCode: isMissing ? 127 : 126, description: `could not start (${reason})` };
  }
}

/**
 * Relays stdout and stderr, each to its own sink. If the pipes cannot be created, returns none, and the output is not
 * logged.
 */
function relayStandardStreams(createSink: () => OutputSink) {
  try {
    return [process.stdout, process.stderr].map((destination) => relayOutput(destination, createSink()));
  } catch (error) {
    createSink().write(Buffer.from(`The output could not be read: ${getErrorMessage(error)}\n`));
    return [];
  }
}

export async function runCommand([program = '', ...args]: string[], createSink: () => OutputSink): Promise<ExitResult> {
  const relays = relayStandardStreams(createSink);
  const [stdout = 'inherit', stderr = 'inherit'] = relays.map(({ sink: writeFd }): number | 'inherit' => writeFd);
  const child = spawnProcess(program, args, { stdio: ['inherit', stdout, stderr] });
  for (const { sink: writeFd } of relays) closeSync(writeFd);

  // A terminal already sends SIGINT to the command, and many programs abort without cleanup on a second one.
  const isAtTerminal = process.stdin.isTTY || process.stderr.isTTY;
  const forwardSignal = (signal: NodeJS.Signals) => (signal === 'SIGINT' && isAtTerminal) || child.kill(signal);
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.on(signal, forwardSignal);
  const result = await waitForExit(child);
  await Promise.all(relays.map(({ finish: closeRelay }) => closeRelay()));
  for (const signal of signals) process.off(signal, forwardSignal);
  return result;
}
