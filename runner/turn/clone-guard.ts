// In a thread, work belongs in the thread's worktrees and not in the Mood's own clones.

import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import { type Fingerprint, RepoName } from '../../protocol/work/work.ts';
import type { TurnContext } from './context.ts';

export interface CloneGuard {
  /** Refuses an edit of a clone, and names the same file in the worktree. */
  beforeChange(file: string | undefined): Promise<string | undefined>;
  /** Has control post a notice in the thread if a shell command changed a clone. */
  afterTurn(): Promise<void>;
}

/** Resolves symlinks in `path`, which need not exist yet. */
const resolveSymlinks = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(resolveSymlinks(dirname(path)), basename(path));

export function createCloneGuard(
  { turn, mood }: TurnJob,
  { link, log }: Pick<TurnContext, 'link' | 'log'>,
): CloneGuard {
  const logFailure = (error: unknown) =>
    void log.warn(`The Mood's clones could not be compared: ${getErrorMessage(error)}`);
  let initialFingerprint: Promise<{ fingerprint: Fingerprint } | undefined> | undefined;

  return {
    async beforeChange(file) {
      if (file === undefined) {
        initialFingerprint ??= link.call('read_fingerprint', { turn }).catch(logFailure);
        await initialFingerprint;
        return undefined;
      }
      const [repo = '', ...pathSegments] = relative(
        resolveSymlinks(mood.directory),
        resolveSymlinks(resolve(mood.directory, file)),
      ).split(sep);
      if (!RepoName.safeParse(repo).success || !existsSync(join(mood.directory, repo, '.git'))) return undefined;
      const refusal = "That file is in the Mood's own clone, and a thread works on its own branch.";
      return link.call('open_worktree', { turn, repo }).then(
        ({ path }) =>
          `${refusal} Its worktree is ready. Read and edit ${join(path, ...pathSegments)} instead, and run commands in ${path}.`,
        (error) => `${refusal} Its worktree could not be made: ${getErrorMessage(error)}`,
      );
    },

    async afterTurn() {
      const baseline = await initialFingerprint;
      if (baseline) await link.call('compare_clones', { turn, ...baseline }).catch(logFailure);
    },
  };
}
