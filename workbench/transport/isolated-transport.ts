// Reaches remotes for sandboxed repos. Hooks and a repo's configuration run in the sandbox, without credentials. The
// transfer itself runs with credentials, in a transfer repo.
import { randomUUID } from 'node:crypto';
import { mkdtempDisposable } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { isWithin } from '../../system/paths.ts';
import { getAccess, type Sandbox } from '../../system/sandbox/sandbox.ts';
import type { FileSystem } from '../files/file-system.ts';
import { type Git, GitError, type GitFactory, resolveCommit, splitLines } from '../git/git.ts';
import { findRemote } from '../git/remotes.ts';
import type { ApprovedRemotes } from './approved-remotes.ts';
import { createTransferRepo } from './transfer-repo.ts';
import { createDirectTransport, type PushRequest, pushLfsObjects, type Transport } from './transport.ts';

interface IsolatedTransportOptions {
  /** The sandbox of a Mood's repos. It can read `transfersDirectory`. */
  sandbox: Sandbox;
  fs: FileSystem;
  transfersDirectory: string;
  approvedRemotes: ApprovedRemotes;
  /** Runs outside the sandbox, with the owner's git configuration and the keeper's credential. */
  ownerGit: GitFactory;
  /** Runs in a sandbox that can write to `directory`, with the keeper's credential or with none. */
  createConfinedGit(directory: string, hasCredential: boolean): GitFactory;
}

/** Runs the hook as git does. git 2.39's own `hook run` cannot give it input. */
const prePushAlias =
  'alias.pre-push=!f() { hook=$(git rev-parse --git-path hooks/pre-push); test ! -x "$hook" || exec "$hook" "$@"; }; f';

/** The hooks of a remote on this disk inherit git's environment, so only a network URL may meet a credential. */
const isNetworkUrl = (url: string): boolean =>
  /^https?:\/\//.test(url) || (findRemote(url)?.scheme ?? 'file') !== 'file';

/** The LFS servers that the `.lfsconfig` of `commit` names. */
async function listLfsUrls(git: Git, commit: string): Promise<string[]> {
  const args = ['config', '--blob', `${commit}:.lfsconfig`, '--get-regexp', '^(lfs\\.|remote\\..*\\.lfs)(push)?url$'];
  return splitLines(await git(args, { optional: true })).map((line) => line.slice(line.indexOf(' ') + 1));
}

export function createIsolatedTransport(options: IsolatedTransportOptions): Transport {
  const { sandbox, fs, transfersDirectory, approvedRemotes, ownerGit, createConfinedGit } = options;

  /** A repo that sandboxed code can write to has hooks and a configuration that must not run outside the sandbox. */
  function isOutsideSandbox(url: string): boolean {
    const remote = findRemote(url);
    if (remote?.scheme !== 'file') return remote !== undefined;
    // git also tries the path with these suffixes.
    return ['', '/.git', '.git', '.git/.git'].every((suffix) => {
      const path = resolve(remote.path) + suffix;
      return !sandbox.writePaths.some((root) => isWithin(root, path)) && getAccess(sandbox, path) !== 'write';
    });
  }

  /** Runs `task` in a new directory, with the git that is right for `url`. */
  async function withTransferDirectory<T>(
    url: string,
    isApproved: boolean,
    task: (createGit: GitFactory, directory: string) => Promise<T>,
  ): Promise<T> {
    await using directory = await mkdtempDisposable(join(transfersDirectory, 'transfer-'));
    const isOutside = isOutsideSandbox(url);
    if (isOutside && isApproved) return await task(ownerGit, directory.path);
    try {
      return await task(createConfinedGit(directory.path, isNetworkUrl(url)), directory.path);
    } catch (error) {
      if (!isOutside) throw error;
      const hint =
        "Nobody has added this remote to Magenta, so it was reached without the git credentials of the server's account. " +
        "To allow them, run `magenta repo add` with the remote's URL and the clone's name.";
      throw new MagentaError('conflict', `${getErrorMessage(error)}\n${hint}`);
    }
  }

  async function readUrl(git: Git, remote: string, flags: string[]): Promise<string> {
    const url = await git(['remote', 'get-url', ...flags, '--', remote]);
    return url.startsWith('.') ? resolve(await git(['rev-parse', '--show-toplevel']), url) : url;
  }

  const withTransferRepo = (
    git: Git,
    url: string,
    refPatterns: string[],
    task: (transferGit: Git, directory: string) => Promise<unknown>,
  ) =>
    withTransferDirectory(url, approvedRemotes.has(url), async (createGit, directory) => {
      const transferGit = createGit(directory, { GIT_DIR: directory });
      await createTransferRepo(directory, transferGit, { fs: fs.extend(directory), git, refPatterns });
      await transferGit(['config', '--', 'remote.origin.url', url]);
      return task(transferGit, directory);
    });

  async function pushBranch({ git, remote, branch, hasLfsObjects, onStderr }: PushRequest): Promise<void> {
    const [ref, trackingRef] = [`refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`];
    const [url, commit, pushedCommit] = await Promise.all([
      readUrl(git, remote, ['--push']),
      resolveCommit(git, ref),
      resolveCommit(git, trackingRef),
    ]);
    await git(['-c', prePushAlias, 'pre-push', remote, url], {
      input: `${ref} ${commit} ${ref} ${pushedCommit || '0'.repeat(commit.length)}\n`,
      environment: { GIT_LFS_SKIP_PUSH: '1' },
      hooks: true,
      timeoutMinutes: 30,
      onStderr,
    }).catch((error) => {
      throw error instanceof GitError ? new GitError('push', error.exitCode, error.stderr) : error;
    });
    const lfsUrls = hasLfsObjects ? await listLfsUrls(git, commit) : [];
    const withBranchRepo = (task: (transferGit: Git, directory: string) => Promise<unknown>) =>
      withTransferRepo(git, url, [`refs/remotes/${remote}`], async (transferGit, directory) => {
        await transferGit(['update-ref', ref, commit]);
        // git-lfs reads `.lfsconfig` from HEAD, and would take the owner's credentials to the server that it names.
        await transferGit(['symbolic-ref', 'HEAD', `refs/heads/${randomUUID()}`]);
        return task(transferGit, directory);
      });
    // In a transfer repo of its own, since the owner's git must not run in one that a sandbox could write to.
    if (lfsUrls.length > 0) {
      await withBranchRepo(async (_, directory) => {
        const lfsGit = createConfinedGit(directory, lfsUrls.every(isNetworkUrl))(directory, { GIT_DIR: directory });
        await lfsGit(['symbolic-ref', 'HEAD', ref]);
        await pushLfsObjects(lfsGit, 'origin', branch);
      });
    }
    const request = { remote: 'origin', branch, hasLfsObjects: hasLfsObjects && lfsUrls.length === 0, onStderr };
    await withBranchRepo((transferGit) => direct.pushBranch({ ...request, git: transferGit }));
    await git(['update-ref', '-m', 'update by push', trackingRef, commit]);
  }

  const direct = createDirectTransport(ownerGit, transfersDirectory);
  return {
    approve: approvedRemotes.add,
    checkAccess: (url, environment) =>
      withTransferDirectory(url, true, (createGit, directory) =>
        createDirectTransport(createGit, directory).checkAccess(url, environment),
      ),
    clone: (url, destination, onStderr) =>
      withTransferDirectory(url, true, async (createGit, directory) => {
        await createDirectTransport(createGit, directory).clone(url, join(directory, 'clone'), onStderr);
        await fs.extend(directory).moveTree(join(directory, 'clone'), destination);
      }),
    async fetchBranches(git, remote, prefix) {
      // The copied refs tell the remote which objects it need not send.
      await withTransferRepo(git, await readUrl(git, remote, []), ['refs/remotes'], async (transferGit, directory) => {
        await direct.fetchBranches(transferGit, 'origin', 'refs/heads');
        await direct.fetchBranches(git, directory, prefix);
      });
    },
    pushBranch,
  };
}
