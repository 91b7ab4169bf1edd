import { createHash, randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import type { keeperReports } from '../../protocol/link/keeper.ts';
import type { CallInput } from '../../protocol/link/link.ts';
import { type Repo, RepoName } from '../../protocol/work/work.ts';
import { findRealPath, isWithin } from '../../system/paths.ts';
import type { FileSystem } from '../files/file-system.ts';
import { type GitFactory, readCurrentBranch } from '../git/git.ts';
import { getRemoteKey, getRepoPath, listRemotes, requireRemote } from '../git/remotes.ts';
import type { JobInput, JobResult, KeeperContext } from '../moods/context.ts';
import { createWorkspaceDirectory } from '../moods/directories.ts';
import { buildClone, type Checkout } from './checkouts.ts';

/** Without HOME, git has no credential helper, no .netrc and no URL rewriting to SSH. */
const anonymousEnvironment = {
  HOME: '/dev/null',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'credential.helper',
  GIT_CONFIG_VALUE_0: '',
};

/** The URL of every remote of every Mood's clones. */
export async function listRemoteUrls(fs: FileSystem, moodsDirectory: string, createGit: GitFactory): Promise<string[]> {
  const urls: string[] = [];
  for (const gitDirectory of await fs.listMatches(moodsDirectory, ['*/*/.git'])) {
    const remotes = await listRemotes(createGit(join(moodsDirectory, gitDirectory, '..'))).catch(() => []);
    urls.push(...remotes.map(({ url }) => url));
  }
  return urls;
}

export async function describeRepo(context: KeeperContext, { repo, path }: Checkout): Promise<Repo> {
  const git = context.git(path);
  // A corrupt or incomplete clone is listed with only its name and path.
  const [remotes, branch] = await Promise.all([listRemotes(git), readCurrentBranch(git)]).catch(() => []);
  return { name: repo, path, remote: remotes?.[0]?.url, branch: branch || undefined };
}

/** Calls `populate` with a hidden temporary path, and renames that to `path`, so that no partial clone is visible. */
export async function createCloneAtomically(
  fs: FileSystem,
  { path, repo }: Checkout,
  populate: (temporaryPath: string) => Promise<unknown>,
): Promise<void> {
  const directory = join(path, '..');
  const prefix = `.magenta-cloning-${createHash('sha256').update(repo).digest('hex').slice(0, 12)}.`;
  for (const name of await fs.listNames(directory)) {
    if (name.slice(0, -36) === prefix) await fs.removeTree(join(directory, name));
  }
  const temporaryPath = join(directory, prefix + randomUUID());
  try {
    await populate(temporaryPath);
    await fs.renameDurably(temporaryPath, path);
  } finally {
    await fs.removeTree(temporaryPath);
  }
}

export async function cloneRepo(
  context: KeeperContext,
  job: JobInput<'clone'>,
  reportProgress: (progress: CallInput<typeof keeperReports, 'clone_progress'>) => void,
): JobResult<'clone'> {
  const { mood, confirmed } = job;
  const url = job.url.trim();
  const remote = requireRemote(url);
  const isLocal = remote.scheme === 'file';
  // For a path that does not exist, git reports the error.
  if (isLocal && isWithin(context.stateDirectory, findRealPath(remote.path) ?? remote.path)) {
    throw new MagentaError('forbidden', 'That path is the keeper\'s own storage. Use "magenta restore" instead.');
  }
  const name = job.name ?? basename(getRepoPath(remote)).replace(/^[.-]+/, '');
  if (!RepoName.safeParse(name).success) {
    throw new MagentaError('bad_request', 'The URL does not end in a name that a clone can have. Give it a name.');
  }
  await createWorkspaceDirectory(context, { mood });
  const clone = buildClone(context, mood, name);

  return context.withLocks([clone.path], async () => {
    if (await context.fs.findStats(clone.path)) {
      const repo = await describeRepo(context, clone);
      const remotes = (await context.fs.isDirectory(clone.gitDirectory))
        ? await listRemotes(context.git(clone.path)).catch(() => [])
        : [];
      if (remotes.some((other) => getRemoteKey(other.url) === getRemoteKey(url))) {
        await context.transport.approve(url);
        return { outcome: 'cloned', repo, existed: true };
      }
      throw new MagentaError(
        'conflict',
        `This Mood already has something named "${name}". Give the clone another name.`,
      );
    }

    let lastProgress = { phase: '', at: 0 };
    const onStderr = (text: string) => {
      const [, phase, percent] = [...text.matchAll(/([A-Z][a-z]+ [a-z]+): +(\d+)%/g)].at(-1) ?? [];
      if (!phase || (phase === lastProgress.phase && percent !== '100' && performance.now() - lastProgress.at < 250))
        return;
      lastProgress = { phase, at: performance.now() };
      reportProgress({ mood, name, phase, percent: Number(percent) });
    };
    const checkAccess = (environment = {}) => context.transport.checkAccess(url, environment);

    try {
      const isAllowed =
        isLocal ||
        confirmed ||
        (remote.scheme !== 'ssh' &&
          (await checkAccess(anonymousEnvironment).then(
            () => true,
            () => false,
          )));
      if (!isAllowed) {
        // Confirmation is requested only for a repo that the credential can read.
        await checkAccess();
        return { outcome: 'needs_confirmation' };
      }
      await context.transport.approve(url);
      await createCloneAtomically(context.fs, clone, (temporaryPath) =>
        context.transport.clone(url, temporaryPath, onStderr),
      );
    } catch (error) {
      const hint = isLocal
        ? 'Check the path.'
        : 'Check the URL. A private repo needs a git token or deploy key for the keeper.';
      throw new MagentaError('bad_request', `${getErrorMessage(error)}\n${hint}`);
    }
    return { outcome: 'cloned', repo: await describeRepo(context, clone), existed: false };
  });
}
