// The git operations that reach a remote.

import type { Environment } from '../../system/environment.ts';
import type { Git, GitFactory } from '../git/git.ts';

export interface PushRequest {
  /** Runs in the worktree. */
  git: Git;
  remote: string;
  branch: string;
  hasLfsObjects: boolean;
  onStderr(text: string): void;
}

export interface Transport {
  /** Records that a person has added `url`, so that the owner's git credentials may be used for it. */
  approve(url: string): Promise<void>;
  /** Rejects unless the repo at `url` can be read. `environment` overrides the credentials. */
  checkAccess(url: string, environment?: Environment): Promise<unknown>;
  clone(url: string, destination: string, onStderr: (text: string) => void): Promise<unknown>;
  /** Makes the refs under `prefix` exactly the branches that `remote` has now. */
  fetchBranches(git: Git, remote: string, prefix: string): Promise<unknown>;
  /** Runs the pre-push hook, pushes the branch, and updates its remote-tracking ref. */
  pushBranch(request: PushRequest): Promise<unknown>;
}

export const fetchFlags = [
  '--quiet',
  '--no-tags',
  '--no-prune-tags',
  '--no-recurse-submodules',
  '--no-write-fetch-head',
];

export const pushLfsObjects = (git: Git, remote: string, branch: string): Promise<string> =>
  git(['lfs', 'push', '--', remote, branch], { timeoutMinutes: 60 });

/** Runs each operation in the repo itself. For a container, and for `sandbox: false`. `cwd` is in no repo. */
export const createDirectTransport = (createGit: GitFactory, cwd: string): Transport => ({
  approve: async () => {},
  checkAccess: (url, environment) =>
    createGit(cwd, environment)(['ls-remote', '--', url, 'HEAD'], { timeoutMinutes: 1 }),
  clone: (url, destination, onStderr) =>
    createGit(cwd)(['clone', '--progress', '--no-local', '--origin=origin', '--', url, destination], {
      timeoutMinutes: 60,
      onStderr,
    }),
  fetchBranches: (git, remote, prefix) =>
    git(['fetch', ...fetchFlags, '--prune', '--refmap=', '--', remote, `+refs/heads/*:${prefix}/*`], {
      timeoutMinutes: 5,
    }),
  async pushBranch({ git, remote, branch, hasLfsObjects, onStderr }) {
    // LFS uploads from a hook, which a clone that only the keeper has worked in does not have.
    if (hasLfsObjects) await pushLfsObjects(git, remote, branch);
    await git(['push', '--', remote, `refs/heads/${branch}:refs/heads/${branch}`], {
      timeoutMinutes: 30,
      hooks: true,
      onStderr,
    });
  },
});
