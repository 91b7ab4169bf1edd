import { glob, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runProcess } from '../../system/run-process.ts';
import { getAccess } from '../../system/sandbox/sandbox.ts';
import type { ProgramOptions } from './harness.ts';

/** The absolute paths under `directory` that match `patterns`. */
export const findMatchingPaths = (directory: string, patterns: string[]): Promise<string[]> =>
  Array.fromAsync(glob(patterns, { cwd: directory }), (path) => join(directory, path));

/**
 * Deletes `paths` recursively. With `sandbox`, whose processes can plant a symlink in any of them, it deletes only
 * what those processes could delete themselves.
 */
export async function deletePaths(
  paths: string[],
  { sandbox, env }: Partial<Pick<ProgramOptions, 'sandbox' | 'env'>> = {},
): Promise<void> {
  const allowedPaths = paths.filter((path) => !sandbox || getAccess(sandbox, dirname(path)) === 'write');
  if (allowedPaths.length === 0) return;
  // A running sandboxed process could replace a directory after that check.
  if (sandbox && !sandbox.unavailableReason) await runProcess('rm', ['-rf', '--', ...allowedPaths], { sandbox, env });
  else for (const path of allowedPaths) await rm(path, { recursive: true, force: true });
}
