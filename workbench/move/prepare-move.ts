// The first phase of a move. It only adds refs and files, so that a rollback loses nothing.
import { basename, join } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import { findUnusedName, workLimits } from '../../protocol/work/work.ts';
import { backUpEdits } from '../backups/backups.ts';
import { copyIndex, type Edits, listOversizedFiles, setIndexFlag, stageEdits, withEdits } from '../git/edits.ts';
import {
  durableWriteOptions,
  keeperIdentityOptions,
  listBranches,
  listStashes,
  readCurrentBranch,
  resolveCommit,
  splitLines,
} from '../git/git.ts';
import { checkOutWithSetup, readLocalSetup } from '../git/local-setup.ts';
import { fetchFromDisk, initRepoCopy } from '../git/objects.ts';
import { listPrivateChanges } from '../git/private-changes.ts';
import { getRemoteKey, listRemotes } from '../git/remotes.ts';
import { listSubmodules } from '../git/submodules.ts';
import type { JobInput, MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { waitForAll } from '../moods/locks.ts';
import { buildClone, type Checkout, listCheckouts, listClones } from '../repos/checkouts.ts';
import { createCloneAtomically } from '../repos/clone.ts';
import { lockReason } from '../repos/managed-checkouts.ts';
import { findOperationInProgress, listAbandonedTips } from '../worktrees/removal-blockers.ts';
import { getStartCommitKey } from '../worktrees/worktrees.ts';
import { copyIgnoreRules, keepLooseFilesIgnored } from './ignore-rules.ts';
import type { MovePlan } from './journal-schema.ts';
import {
  type ClonePair,
  hasPreCommitHook,
  requireCloneProtections,
  transferCheckoutProtections,
} from './protections.ts';

/** Pairs each clone of `from` with the clone of the same remote in `to`, or with an unused name there. */
export async function pairClones(context: MoodsContext, { from, to }: JobInput<'move'>): Promise<ClonePair[]> {
  const listKeyedClones = async (mood: string) =>
    Promise.all(
      (await listClones(context, mood)).map(async (clone) => {
        const [remote] = await listRemotes(context.git(clone.path)).catch(() => []);
        return { clone, key: remote ? getRemoteKey(remote.url) : `only here: ${clone.repo}` };
      }),
    );
  const [sources, targets] = await Promise.all([listKeyedClones(from), listKeyedClones(to)]);
  const names = new Set(
    (await context.fs.listNames(getWorkspaceDirectory(context, { mood: to }))).map((name) => name.toLowerCase()),
  );
  const usedTargets = new Set<Checkout>();
  return sources.map(({ clone: source, key }) => {
    const matchingClones = targets
      .filter((other) => other.key === key && !usedTargets.has(other.clone))
      .map(({ clone }) => clone);
    // The name of another source clone is reserved for that clone's worktree.
    const isOtherCloneName = (name: string) => name !== source.repo && sources.some(({ clone }) => clone.repo === name);
    const target =
      matchingClones.find(({ repo }) => repo === source.repo) ??
      matchingClones.find(({ repo }) => !isOtherCloneName(repo)) ??
      buildClone(
        context,
        to,
        findUnusedName(source.repo, (name) => names.has(name.toLowerCase()) || isOtherCloneName(name)),
      );
    usedTargets.add(target);
    names.add(target.repo.toLowerCase());
    return { source, target };
  });
}

const parseSettings = (output: string): [key: string, value: string][] =>
  splitLines(output).map((line) => {
    const [key = '', value = ''] = line.split(/ (.*)/);
    return [key, value];
  });

/** Creates `target` as a clone of the remote of `source`, with its local setup and without the network. */
function cloneFromDisk(context: MoodsContext, { source, target }: ClonePair): Promise<void> {
  return createCloneAtomically(context.fs, target, async (temporaryPath) => {
    await initRepoCopy(context, source.gitDirectory, temporaryPath, []);
    const git = context.git(temporaryPath);
    const remotes = await listRemotes(context.git(source.path));
    for (const { name, url } of remotes) await git(['remote', 'add', '--', name, url]);
    const refspecs = remotes.length > 0 ? ['refs/remotes/*:refs/remotes/*', '^refs/remotes/*/HEAD'] : [];
    await fetchFromDisk(context, source.gitDirectory, join(temporaryPath, '.git'), refspecs);
    const sourceGit = context.git(source.path);
    const remote = `refs/remotes/${remotes[0]?.name}/`;
    const defaultBranchRef = await sourceGit(['symbolic-ref', '--quiet', `${remote}HEAD`], { optional: true });
    const upstream = defaultBranchRef || remote + (await readCurrentBranch(git));
    const setup = await readLocalSetup(context.fs, sourceGit, source.gitDirectory);
    await checkOutWithSetup(
      context.fs,
      git,
      setup,
      { temporaryPath, finalPath: target.path },
      async (unfilteredGit) => {
        if (remotes.length > 0 && (await resolveCommit(git, upstream))) {
          await git(['symbolic-ref', `${remote}HEAD`, upstream]);
          await unfilteredGit([
            'checkout',
            '--quiet',
            '--force',
            '-B',
            upstream.slice(remote.length),
            '--track',
            upstream,
          ]);
        } else await unfilteredGit(['reset', '--quiet', '--hard', (await resolveCommit(sourceGit, 'HEAD')) || '--']);
      },
    );
  });
}

/** Writes `edits` as an unreferenced commit, and the matching index to the path `index`. */
async function commitEdits(context: MoodsContext, worktree: Checkout, edits: Edits, index: string) {
  const { git, flaggedPaths, paths } = edits;
  const [head = '', tree] = splitLines(await git(['rev-parse', 'HEAD', 'HEAD^{tree}']));
  let commit = head;
  if (paths.length > 0 && (await hasPreCommitHook(context.fs, git, worktree))) {
    // Staged blobs exist only in the source clone, so the edits move as working files.
    await git(['reset', '--quiet', head, '--', '.']);
  } else if (paths.length > 0) {
    // Flagged, oversized and private files move uncommitted.
    const oversized = await listOversizedFiles(context.fs, worktree.path, paths);
    await stageEdits(context.fs, worktree.path, edits, [
      ...flaggedPaths.assumeUnchanged,
      ...flaggedPaths.skipWorktree,
      ...oversized,
    ]);
    const listStagedArgs = ['diff-index', '--cached', '--name-only', '--diff-filter=d', head, '--'];
    const privateChanges = await listPrivateChanges(
      context.fs,
      git,
      worktree.path,
      listStagedArgs,
      workLimits.snapshotFileBytes,
    );
    const withheld = [
      ...oversized.map((path) => `:(literal)${path}`),
      ...privateChanges.map(({ pathspec }) => pathspec),
    ];
    if (withheld.length > 0) {
      await git(['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', head], {
        input: withheld.join('\0'),
      });
    }
    const files = await git(['write-tree']);
    if (files !== tree)
      commit = await git([...keeperIdentityOptions, 'commit-tree', '-p', head, '-m', 'wip: unsaved edits', files]);
  }
  await setIndexFlag(git, '--assume-unchanged', flaggedPaths.assumeUnchanged);
  await setIndexFlag(git, '--skip-worktree', flaggedPaths.skipWorktree);
  await git(['update-index', '--clear-resolve-undo', '--no-split-index', '--no-untracked-cache']);
  await copyIndex(context.fs, edits.index, index);
  return { head, commit, submodules: await listSubmodules(context, worktree, worktree.path, edits.submodules) };
}

function saveEdits(context: MoodsContext, worktree: Checkout, index: string) {
  return withEdits(context, worktree, async (edits) => {
    const backup = backUpEdits(context, worktree, 'move', await edits.duplicate());
    return (await waitForAll([commitEdits(context, worktree, edits, index), backup]))[0];
  });
}

async function requireMovable(context: MoodsContext, job: JobInput<'move'>, pairs: ClonePair[]): Promise<void> {
  for (const { thread, as } of job.threads) {
    const destination = getWorkspaceDirectory(context, { mood: job.to, thread: as });
    if ((await context.fs.listNames(destination)).length > 0) {
      throw new MagentaError('conflict', `${destination} already holds files. Move them, and try again.`);
    }
    for (const worktree of await listCheckouts(context, { mood: job.from, thread })) {
      const operation = await findOperationInProgress(context.fs, worktree);
      if (operation) {
        throw new MagentaError(
          'conflict',
          `A ${operation} is under way in ${worktree.path}. Finish or abort it first.`,
        );
      }
      const renamedPath = join(
        worktree.path,
        '..',
        pairs.find(({ source }) => source.repo === worktree.repo)?.target.repo ?? '',
      );
      if (renamedPath !== worktree.path && (await context.fs.findStats(renamedPath))) {
        throw new MagentaError(
          'conflict',
          `${worktree.path} must be renamed to ${renamedPath}, which already exists. Move that first.`,
        );
      }
    }
  }
}

/** Fills in `plan`, and calls `save` before each step that a rollback must undo. The caller holds all the locks. */
export async function prepareMove(
  context: MoodsContext,
  job: JobInput<'move'>,
  { pairs, plan, staging, save }: { pairs: ClonePair[]; plan: MovePlan; staging: string; save(): Promise<void> },
): Promise<void> {
  await requireMovable(context, job, pairs);
  const listCloneBranches = ({ path }: Checkout) => listBranches(context.git(path));
  const [sourceBranches, targetBranches] = await Promise.all([
    Promise.all(pairs.map(({ source }) => listCloneBranches(source))),
    listClones(context, job.to).then((clones) => Promise.all(clones.map(listCloneBranches))),
  ]);
  const usedNames = targetBranches.flatMap((branches) => [...branches.keys()].map((name) => name.toLowerCase()));
  function reserveBranchName(requestedName: string): string {
    // `a` and `a/b` cannot both be branches, and no suffix on the second changes that.
    const baseName = usedNames.some((other) => requestedName.toLowerCase().startsWith(`${other}/`))
      ? requestedName.replaceAll('/', '-')
      : requestedName;
    const name = findUnusedName(baseName, (name) =>
      usedNames.some((other) => `${other}/`.startsWith(`${name.toLowerCase()}/`)),
    );
    usedNames.push(name.toLowerCase());
    return name;
  }

  let stagedCount = 0;
  for (const { thread, as, branch } of job.threads) {
    const workspace = { mood: job.from, thread };
    const movedThread: MovePlan['threads'][number] = { thread, as, branch: reserveBranchName(branch), worktrees: [] };
    plan.threads.push(movedThread);
    const worktrees = await listCheckouts(context, workspace);
    await keepLooseFilesIgnored(context, workspace);

    for (const [pairIndex, pair] of pairs.entries()) {
      const { source, target } = pair;
      const worktree = worktrees.find(({ repo }) => repo === source.repo);
      const tip = sourceBranches[pairIndex]?.get(branch);
      if (!worktree && !tip) continue;
      if (!(await context.fs.findStats(target.path))) {
        await cloneFromDisk(context, pair);
        plan.cloned.push(target.repo);
      }
      await requireCloneProtections(context, pair);
      plan.repos.push([source.repo, target.repo]);
      const from = context.git(source.path);
      const to = context.git(target.path);

      // git names a worktree's git directory after its path, so `name` is used for both.
      const name = `${basename(staging).slice(1)}-${stagedCount++}`;
      const index = join(staging, `${name}.index`);
      await context.fs.createDirectory(staging);
      if (!worktree) await transferCheckoutProtections(context, pair, { stagingDirectory: staging });
      const [currentBranch, edits, abandonedTips, stashes, settings] = await waitForAll([
        worktree && readCurrentBranch(context.git(worktree.path)),
        worktree && saveEdits(context, worktree, index),
        worktree ? listAbandonedTips(context.git(worktree.path)) : [],
        listStashes(from),
        from(['config', '--local', '--get-regexp', '^branch\\.'], { optional: true }),
        copyIgnoreRules(context, source, target),
      ]);
      const clonePaths = { source: source.path, target: target.path };
      const branches: MovePlan['branches'] = [];
      if (tip && currentBranch !== branch)
        branches.push({ ...clonePaths, name: branch, was: tip, as: movedThread.branch, commit: tip });
      const head = currentBranch && (currentBranch === branch ? movedThread.branch : reserveBranchName(currentBranch));
      if (edits && currentBranch && head)
        branches.push({ ...clonePaths, name: currentBranch, was: edits.head, as: head, commit: edits.commit });
      const recovered = abandonedTips.map((commit) => {
        const as = reserveBranchName(`recovered-${commit.slice(0, 10)}`);
        branches.push({ ...clonePaths, name: as, was: commit, as, commit });
        return as;
      });
      plan.branches.push(...branches);
      const gitDirectory = join(target.gitDirectory, 'worktrees', name);
      if (worktree && edits) {
        movedThread.worktrees.push({
          ...{ name: basename(worktree.path), repo: target.repo, oldGitDirectory: worktree.gitDirectory, gitDirectory },
          ...{ submodules: edits.submodules, wip: edits.commit !== edits.head },
          ...(recovered.length > 0 && { recovered }),
        });
      }
      await save();

      const threadStashes = stashes
        .filter((stash) => branches.some((movedBranch) => movedBranch.name === stash.branch))
        .reverse();
      await fetchFromDisk(
        context,
        source.gitDirectory,
        target.gitDirectory,
        [...branches, ...threadStashes, ...(edits ? [edits] : [])].map(({ commit }) => commit),
      );
      for (const { name, as, commit } of branches) {
        // The empty old value makes git refuse if the branch exists.
        await to([...durableWriteOptions, 'update-ref', `refs/heads/${as}`, commit, '']);
        for (const [key, value] of parseSettings(settings)) {
          if (key === getStartCommitKey(name)) await to(['config', getStartCommitKey(as), value]);
          else if (key === `branch.${name}.pushremote`) await to(['config', `branch.${as}.pushRemote`, value]);
          else if (as === name && [`branch.${name}.remote`, `branch.${name}.merge`].includes(key))
            await to(['config', key, value]);
        }
        for (const stash of threadStashes.filter((other) => other.branch === name)) {
          if ((await listStashes(to)).some((other) => other.commit === stash.commit)) continue;
          await to([
            ...keeperIdentityOptions,
            'stash',
            'store',
            '--message',
            stash.message.replace(`n ${name}:`, `n ${as}:`),
            stash.commit,
          ]);
        }
      }
      if (worktree && edits) {
        const addArgs = head ? [join(staging, name), head] : ['--detach', join(staging, name), edits.commit];
        await to(['worktree', 'add', '--quiet', '--no-checkout', '--lock', '--reason', lockReason, ...addArgs]);
        await copyIndex(context.fs, index, join(gitDirectory, 'index'));
        await transferCheckoutProtections(context, pair, {
          worktree: { ...worktree, newGitDirectory: gitDirectory },
          stagingDirectory: staging,
        });
      }
    }
  }
}
