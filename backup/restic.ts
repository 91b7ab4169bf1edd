// restic reads its password and the repository's credentials from its own environment variables.

import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { getBackoffMs } from '../protocol/backoff.ts';
import type { CatalogEntry } from './catalog.ts';
import { createProgramError, runProgram } from './programs.ts';

const productTag = 'magenta';
const serverTagPrefix = 'magenta-';
const partialTag = 'partial';
const retentionArgs = ['--keep-last', '3', '--keep-daily', '7', '--keep-weekly', '4', '--keep-monthly', '6'];
const lockTimeoutMs = 60 * 60_000;
const maxRetryDelayMs = 60_000;

const Snapshots = z.array(z.object({ short_id: z.string(), time: z.string(), tags: z.array(z.string()) })).nullable();

/** Resolves with the standard output, or with undefined if another process holds a conflicting lock. */
async function runRestic(repository: string, args: string[], cwd?: string): Promise<string | undefined> {
  const location = /^\w+:/.test(repository) ? repository : resolve(repository);
  const stdin = process.stdin.isTTY ? 'inherit' : 'ignore';
  const result = await runProgram('restic', ['--quiet', '--repo', location, ...args], { cwd, stdin });
  if (!result.hasFailed) return result.stdout;
  if (result.errorLines.some((line) => line.includes('repository is already locked'))) return undefined;
  throw createProgramError('restic', result.errorLines);
}

/** Resolves with false if a running restic holds a conflicting lock. `restic unlock` removes only stale locks. */
async function runWithLock(repository: string, args: string[], cwd?: string): Promise<boolean> {
  if ((await runRestic(repository, args, cwd)) !== undefined) return true;
  await runRestic(repository, ['unlock']);
  return (await runRestic(repository, args, cwd)) !== undefined;
}

/** Uploads `directory`, then applies the retention policy to the snapshots of `serverId`. Partial ones are counted apart. */
export async function uploadSnapshot(
  repository: string,
  { directory, serverId, isComplete }: { directory: string; serverId: string; isComplete: boolean },
  warn: (message: string) => void,
): Promise<void> {
  const tagArgs = ['--tag', `${productTag},${serverTagPrefix}${serverId}`];
  const backupArgs = ['backup', ...tagArgs, ...(isComplete ? [] : ['--tag', partialTag]), '.'];
  const deadline = Date.now() + lockTimeoutMs;
  for (let attempt = 0; !(await runWithLock(repository, backupArgs, directory)); attempt++) {
    if (Date.now() > deadline)
      throw createProgramError('restic', [
        `Another process kept the repository locked for ${lockTimeoutMs / 60_000} minutes.`,
      ]);
    if (attempt === 0) warn('Another process has locked the restic repository. Waiting for it.');
    await delay(getBackoffMs(attempt, 1000, maxRetryDelayMs));
  }
  if (!(await runWithLock(repository, ['forget', ...tagArgs, '--group-by', 'tags', ...retentionArgs, '--prune'])))
    warn(
      'The snapshot is stored. Another process is using the restic repository, so the next backup removes old snapshots.',
    );
}

/** The snapshots of all servers in `repository`, newest first. */
export async function listSnapshots(repository: string): Promise<CatalogEntry[]> {
  const output = await runRestic(repository, ['snapshots', '--no-lock', '--json', '--tag', productTag]);
  return (Snapshots.parse(JSON.parse(output ?? 'null')) ?? [])
    .map(({ short_id, time, tags }) => ({
      source: short_id,
      serverId: tags.find((tag) => tag.startsWith(serverTagPrefix))?.slice(serverTagPrefix.length) ?? '',
      createdAt: new Date(time).toISOString(),
      isComplete: !tags.includes(partialTag),
    }))
    .sort((first, second) => second.createdAt.localeCompare(first.createdAt));
}

/** Takes no lock, so that the lock of a lost server cannot block a restore. The caller verifies the checksums. */
export async function downloadSnapshot(repository: string, snapshotId: string, outputDirectory: string): Promise<void> {
  await runRestic(repository, ['restore', '--no-lock', '--target', outputDirectory, '--', snapshotId]);
}
