import { basename } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { withEdits } from '../git/edits.ts';
import { readCurrentBranch } from '../git/git.ts';
import { usesLfs } from '../git/objects.ts';
import { findPullRequestUrl, listRemotes } from '../git/remotes.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { findWorktreeAt } from './checkouts.ts';
import { findWorktree } from './managed-checkouts.ts';

/** Locks the thread throughout, and the clone only to set the upstream: the transfer can take 90 minutes. */
export function pushBranch(context: KeeperContext, job: JobInput<'push'>): JobResult<'push'> {
  return context.withLocks([getWorkspaceDirectory(context, job)], async () => {
    const worktree = (await findWorktree(context, job, job.repo)) ?? (await findWorktreeAt(context, job, job.repo));
    if (!worktree) throw new MagentaError('not_found', `This thread has no worktree of "${job.repo}" to push.`);
    const git = context.git(worktree.path);
    const [branch, [remote]] = await Promise.all([readCurrentBranch(git), listRemotes(git)]);
    if (!branch) throw new MagentaError('conflict', 'The worktree is on no branch. Switch to one, then push.');
    if (!remote) throw new MagentaError('conflict', 'This repo has no remote. Add one with "git remote add".');
    let pushOutput = '';
    await context.transport.pushBranch({
      git,
      remote: remote.name,
      branch,
      hasLfsObjects: await usesLfs(context, worktree.gitDirectory),
      onStderr: (text) => {
        pushOutput = (pushOutput + text).slice(-20_000);
      },
    });
    await context.withLocks([worktree.clone], async () => {
      await git(['config', `branch.${branch}.remote`, remote.name]);
      await git(['config', '--replace-all', `branch.${branch}.merge`, `refs/heads/${branch}`]);
    });
    // A redacted URL is invalid, so one that has a secret outside the branch's name is omitted.
    const pullRequestUrl = findPullRequestUrl(remote.url, branch, pushOutput);
    const urlWithoutBranch = pullRequestUrl?.replaceAll(basename(branch), 'branch') ?? '';
    return {
      branch,
      remote: remote.url,
      pullRequest: context.redactor.redactText(urlWithoutBranch) === urlWithoutBranch ? pullRequestUrl : undefined,
      unsaved: await withEdits(context, worktree, ({ paths }) => summarizeFiles(paths)),
    };
  });
}
