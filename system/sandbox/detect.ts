// Finds the program that starts sandboxes on this machine, and tests it.

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { getErrorMessage } from '../../protocol/errors.ts';
import { spawnProcess } from '../spawn-process.ts';
import type { Sandbox } from './sandbox.ts';
import { systemPaths } from './toolchains.ts';

export type SandboxSupport = Pick<Sandbox, 'program' | 'unavailableReason'>;

const disableHint =
  'Or set `sandbox: false` in magenta.yaml, which gives agents all rights of the account that runs Magenta.';
const installHint = 'Install it, for example with `sudo apt install bubblewrap`.';
const namespaceHint =
  'It needs unprivileged user namespaces. On Ubuntu 24.04 and later, install the packages bubblewrap and apparmor-profiles, ' +
  'and run `sudo apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`. A container must allow them too.';

const findOnPath = (name: string, searchPath = ''): string | undefined =>
  searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((directory) => join(directory, name))
    .find(existsSync);

/** Resolves with the command's error output if it fails. It does not use `runProcess`, which is slow to load. */
async function findFailure(program: string, args: string[], sandbox?: Sandbox): Promise<string | undefined> {
  const child = spawnProcess(program, args, { sandbox });
  child.stdin.end();
  child.stdout.resume();
  return Promise.all([text(child.stderr), once(child, 'exit')]).then(
    ([stderr, [exitCode]]) => (exitCode === 0 ? undefined : stderr.trim().slice(-300) || `exit code ${exitCode}`),
    getErrorMessage,
  );
}

const getCachedProgram = (cacheDirectory: string) => join(cacheDirectory, 'bin', 'bwrap');
const getCompletionMarker = (cacheDirectory: string) => join(cacheDirectory, '.complete');

function findSandboxProgram(cacheDirectory: string): string | undefined {
  if (process.platform === 'darwin') return '/usr/bin/sandbox-exec';
  const cached = existsSync(getCompletionMarker(cacheDirectory)) ? getCachedProgram(cacheDirectory) : undefined;
  return findOnPath('bwrap', process.env.PATH) ?? cached;
}

/** Installs bubblewrap into `cacheDirectory` if it is missing and micromamba is on PATH. Reports progress to `log`. */
export async function installBubblewrap(cacheDirectory: string, log: (line: string) => void): Promise<void> {
  const micromamba = findOnPath('micromamba', process.env.PATH);
  if (!micromamba || findSandboxProgram(cacheDirectory)) return;
  log(`Fetching bubblewrap into ${cacheDirectory} ...`);
  await rm(cacheDirectory, { recursive: true, force: true });
  const failure = await findFailure(micromamba, [
    ...['create', '--yes', '--quiet', '--prefix', cacheDirectory],
    ...['--override-channels', '--channel', 'conda-forge', 'bubblewrap'],
  ]);
  if (failure) log(`bubblewrap could not be fetched: ${failure}`);
  else await writeFile(getCompletionMarker(cacheDirectory), '');
}

/** Starts one sandbox. If that fails, `unavailableReason` gives the cause and the fix. */
export async function detectSandbox(cacheDirectory: string): Promise<SandboxSupport> {
  const program = findSandboxProgram(cacheDirectory);
  const buildUnavailable = (cause: string) => ({
    program: '',
    unavailableReason: `No sandbox can start: ${cause} ${disableHint}`,
  });
  if (!program) return buildUnavailable(`bubblewrap is not installed. ${installHint}`);
  const probe = { program, readPaths: systemPaths, writePaths: [], hiddenPaths: [] };
  const failure = await findFailure('/bin/sh', ['-c', ':'], probe);
  if (!failure) return { program };
  return buildUnavailable(`${program} failed (${failure}).${process.platform === 'linux' ? ` ${namespaceHint}` : ''}`);
}
