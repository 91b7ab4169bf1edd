// A backup is one commit in a bare repo (the store) outside the Mood. Its tree holds the working files, and its parents
// are HEAD, the index and every unpushed tip. The store has the clone's whole history.
import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { SavedWorkEntry } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import type { FileSystem } from '../files/file-system.ts';
import { readJsonFiles, writeJson } from '../files/json-files.ts';
import { type Edits, listNestedRepos, stageEdits, withEdits } from '../git/edits.ts';
import {
  type Git,
  keeperIdentityOptions,
  listBranches,
  listStashes,
  quoteForGit,
  readCurrentBranch,
  resolveCommit,
  splitLines,
} from '../git/git.ts';
import { buildFilterBypass, type LocalSetup, readLocalSetup, writeLocalSetup } from '../git/local-setup.ts';
import { fetchFromDisk, initRepoCopy } from '../git/objects.ts';
import { getCommonDirectory } from '../git/pointers.ts';
import { listRemotes } from '../git/remotes.ts';
import type { MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { waitForAll } from '../moods/locks.ts';
import { createSavedWorkId, dayMs, hasExpired } from '../moods/retention.ts';
import { buildClone, type Checkout } from '../repos/checkouts.ts';
import { Backup } from './backup-schema.ts';

const hourlyRetentionHours = 48;

const getBackupsDirectory = ({ stateDirectory }: MoodsContext, mood: string): string =>
  join(stateDirectory, 'backups', mood);
export const readBackups = (context: MoodsContext, mood: string) =>
  readJsonFiles(context.fs, context.log, Backup, getBackupsDirectory(context, mood));
export function getStorePath(context: MoodsContext, mood: string, repo: string): string {
  const name = repo.replaceAll('%', '%25').replaceAll('/', '%2F');
  const fileName = Buffer.byteLength(name) > 240 ? createHash('sha256').update(name).digest('hex') : name;
  return join(getBackupsDirectory(context, mood), `${fileName}.git`);
}
export const getBackupRef = (id: string): string => `refs/backups/${id}`;

/** The name and commit of each tip to back up: a clone's branches and stashes, or the tips in a worktree's reflog. */
async function listBackupTips(git: Git, isWorktree: boolean, head: string): Promise<[string, string][]> {
  if (!isWorktree) {
    const [branches, stashes] = await Promise.all([listBranches(git), listStashes(git)]);
    return [...branches, ...stashes.map(({ commit }, index): [string, string] => [`recovered-stash-${index}`, commit])];
  }
  if (!head) return [];
  const reflogCommits = new Set(
    splitLines(await git(['rev-list', '--walk-reflogs', '--max-count=1000', 'HEAD', '--'])),
  );
  const tips = reflogCommits.size > 1 ? splitLines(await git(['merge-base', '--independent', ...reflogCommits])) : [];
  return tips.filter((tip) => tip !== head).map((tip) => [`recovered-${tip.slice(0, 10)}`, tip]);
}

/** Unless `store` exists, calls `create` with a temporary path and renames that to `store`. */
export async function ensureStore(
  fs: FileSystem,
  store: string,
  create: (path: string) => Promise<void>,
): Promise<void> {
  if (await fs.findStats(store)) return;
  await fs.removeTree(`${store}.part`);
  await fs.createDirectory(dirname(store), { flush: true });
  await create(`${store}.part`);
  await fs.renameDurably(`${store}.part`, store);
}

/** Whether an equal backup is under a day old. Unchanged work is recorded daily, so that its last backup cannot expire. */
export async function isBackedUp(
  context: MoodsContext,
  mood: string,
  { thread, repo, cause, content }: Pick<Backup, 'thread' | 'repo' | 'cause' | 'content'>,
): Promise<boolean> {
  return (await readBackups(context, mood)).some(
    (backup) =>
      backup.thread === thread &&
      backup.repo === repo &&
      (cause === 'hourly' || backup.cause !== 'hourly') &&
      context.now() - backup.at < dayMs &&
      isDeepStrictEqual(backup.content, content),
  );
}

export function saveBackup(context: MoodsContext, mood: string, backup: Omit<Backup, 'kind' | 'at'>): Promise<void> {
  const record: Backup = { ...backup, kind: 'backup', at: context.now() };
  return writeJson(context.fs, join(getBackupsDirectory(context, mood), `${backup.id}.json`), record);
}

/** Empty and repeated entries of `parents` are skipped. */
export function createBackupCommit(git: Git, tree: string, parents: string[]): Promise<string> {
  const parentOptions = [...new Set(parents)].flatMap((parent) => (parent ? ['-p', parent] : []));
  return git([...keeperIdentityOptions, 'commit-tree', '-m', 'Backup', ...parentOptions, tree]);
}

/** Where `store` keeps the repo's local setup as of its latest backup. Encrypted files cannot be restored without it. */
const getSavedSetupDirectory = (store: string): string => join(store, 'magenta-setup');

/** The setup is empty if none was saved. */
export async function readSavedSetup(fs: FileSystem, git: Git, store: string): Promise<LocalSetup> {
  const gitDirectory = getSavedSetupDirectory(store);
  const configFile = join(gitDirectory, 'config');
  if (!(await fs.findStats(configFile))) return { gitDirectory, settings: [], files: new Map() };
  return readLocalSetup(fs, git, gitDirectory, configFile);
}

async function saveLocalSetup(fs: FileSystem, git: Git, commonDirectory: string, store: string): Promise<void> {
  await writeLocalSetup(fs, getSavedSetupDirectory(store), await readLocalSetup(fs, git, commonDirectory), '');
}

/**
 * Returns a git on the index of `edits` that writes objects to a temporary directory, which is deleted with `edits`.
 * Written to the clone, they would stay there as garbage. LFS is bypassed, since its filter also writes to the clone.
 */
async function createSnapshotGit(context: MoodsContext, checkout: Checkout, edits: Edits, repoDirectories: string[]) {
  const objectDirectory = `${edits.index}.objects`;
  await context.fs.createDirectory(join(objectDirectory, 'info'));
  const alternates = repoDirectories.map((directory) => `${quoteForGit(join(directory, 'objects'))}\n`);
  await context.fs.createFile(join(objectDirectory, 'info/alternates'), alternates.join(''));
  const runGit = context.git(checkout.path, {
    GIT_DIR: checkout.gitDirectory,
    GIT_WORK_TREE: checkout.path,
    GIT_INDEX_FILE: edits.index,
    GIT_OBJECT_DIRECTORY: objectDirectory,
  });
  const snapshotGit: Git = (args, options) => runGit([...buildFilterBypass('lfs'), ...args], options);
  return { snapshotGit, objectDirectory };
}

async function createSnapshot(
  context: MoodsContext,
  checkout: Checkout,
  cause: SavedWorkEntry['cause'],
  edits: Edits,
): Promise<void> {
  const { mood, thread, repo, path } = checkout;
  const { git } = edits;
  const head = await resolveCommit(git, 'HEAD');
  const tips = await listBackupTips(
    git,
    (await context.fs.findStats(join(checkout.gitDirectory, 'commondir'))) !== undefined,
    head,
  );
  const input = [head, ...tips.map(([, commit]) => commit)]
    .filter(Boolean)
    .map((commit) => `${commit}\n`)
    .join('');
  const unpushed = new Set(
    input ? splitLines(await git(['rev-list', '--stdin', '--not', '--remotes'], { input })) : [],
  );
  if (unpushed.size === 0 && edits.paths.length === 0) return;

  const store = getStorePath(context, mood, repo);
  const commonDirectory = await getCommonDirectory(context.fs, checkout.gitDirectory);
  await ensureStore(context.fs, store, (temporaryPath) =>
    initRepoCopy(context, checkout.gitDirectory, temporaryPath, ['--bare', '--template=']),
  );
  const { snapshotGit, objectDirectory } = await createSnapshotGit(context, checkout, edits, [commonDirectory, store]);
  const stagedTree = edits.hasConflicts ? '' : await snapshotGit(['write-tree']);
  // An unreadable file must not prevent the backup of the other files.
  if (edits.paths.length > 0)
    await stageEdits(context.fs, path, { ...edits, git: snapshotGit }, [], ['--ignore-errors']);
  const files = edits.paths.length > 0 ? await snapshotGit(['write-tree']) : stagedTree;
  const content = {
    head,
    files,
    index: stagedTree || files,
    branches: tips.filter(([, commit]) => unpushed.has(commit)),
  };
  if (await isBackedUp(context, mood, { thread, repo, cause, content })) return;

  const index = content.index === files ? '' : await createBackupCommit(snapshotGit, content.index, []);
  const commit = await createBackupCommit(snapshotGit, files, [head, index, ...content.branches.map(([, tip]) => tip)]);
  const id = createSavedWorkId(context);
  const [branch, [remote]] = await waitForAll([
    readCurrentBranch(git),
    listRemotes(git),
    fetchFromDisk(context, checkout.gitDirectory, store, [`${commit}:${getBackupRef(id)}`], objectDirectory),
    saveLocalSetup(context.fs, git, commonDirectory, store).catch((error) =>
      context.log.warn(`The backup of ${path} lacks its local git setup: ${getErrorMessage(error)}`),
    ),
  ]);
  await saveBackup(context, mood, {
    ...{ id, cause, thread, repo, branch: branch || undefined },
    ...{ files: summarizeFiles(edits.paths), commits: unpushed.size, remote: remote?.url, content },
  });
}

/**
 * Backs up the unpushed commits and unsaved edits of `checkout` and its nested repos. The caller holds the clone's
 * lock.
 */
export function backUpCheckout(
  context: MoodsContext,
  checkout: Checkout,
  cause: SavedWorkEntry['cause'],
): Promise<void> {
  return withEdits(context, checkout, (edits) => backUpEdits(context, checkout, cause, edits));
}

export async function backUpEdits(
  context: MoodsContext,
  checkout: Checkout,
  cause: SavedWorkEntry['cause'],
  edits: Edits,
) {
  await createSnapshot(context, checkout, cause, edits);
  // The repos nested in a workspace directory that is itself a repo are backed up separately.
  if (checkout.path === getWorkspaceDirectory(context, checkout)) return;
  const nestedRepos = await listNestedRepos(context, checkout.path, edits.submodules, edits.untracked);
  for (const { name, path, gitDirectory } of nestedRepos) {
    await backUpCheckout(context, { ...checkout, repo: `${checkout.repo}/${name}`, path, gitDirectory }, cause);
  }
}

/** Hourly backups expire after `hourlyRetentionHours`, except each day's last. All expire after `workLimits.retentionDays`. */
function listExpiredBackups(context: MoodsContext, backups: Backup[]): Backup[] {
  const days = new Set<string>();
  return backups
    .toSorted((a, b) => b.at - a.at)
    .filter(({ at: index, cause, thread, repo }) => {
      if (hasExpired(context, index)) return true;
      if (cause !== 'hourly') return false;
      const day = JSON.stringify([thread, repo, Math.floor(index / dayMs)]);
      const isSuperseded = days.has(day);
      days.add(day);
      return isSuperseded && context.now() - index > hourlyRetentionHours * 60 * 60_000;
    });
}

async function deleteFromStore(
  context: MoodsContext,
  mood: string,
  repo: string,
  expiredBackups: Backup[],
): Promise<void> {
  for (const { id } of expiredBackups)
    await context.fs.removeTree(join(getBackupsDirectory(context, mood), `${id}.json`));
  const store = getStorePath(context, mood, repo);
  if (!(await readBackups(context, mood)).some((backup) => backup.repo === repo)) return context.fs.removeTree(store);
  const git = context.git(store, { GIT_DIR: store });
  await git(['update-ref', '--stdin'], {
    input: expiredBackups.map(({ id }) => `delete ${getBackupRef(id)}\n`).join(''),
  });
  await git(['prune']);
  await git(['-c', 'gc.auto=6700', '-c', 'gc.autoDetach=false', 'gc', '--auto', '--quiet', '--prune=now']);
}

/** The lock key that guards reads and writes of the store of `repo`. */
export const getStoreLockKey = (context: MoodsContext, mood: string, repo: string): string =>
  buildClone(context, mood, repo.split('/')[0] ?? repo).path;

export async function deleteExpiredBackups(context: MoodsContext): Promise<void> {
  for (const mood of await context.fs.listNames(join(context.stateDirectory, 'backups'))) {
    const allExpiredBackups = listExpiredBackups(context, await readBackups(context, mood));
    for (const [repo, expiredBackups] of Map.groupBy(allExpiredBackups, (backup) => backup.repo)) {
      await context
        .withLocks([getStoreLockKey(context, mood, repo)], () => deleteFromStore(context, mood, repo, expiredBackups))
        .catch((error) =>
          context.log.warn(`Could not delete expired backups of ${mood}/${repo}: ${getErrorMessage(error)}`),
        );
    }
  }
}
