// Backups of the files in a Mood's or a thread's directory that are in no repo. Git writes them directly to the store.
import { basename, join, relative } from 'node:path';
import { type WorkspaceRef, workLimits } from '../../protocol/work/work.ts';
import { summarizeFiles } from '../files/file-summary.ts';
import { durableWriteOptions, type Git, splitFields } from '../git/git.ts';
import type { MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { createSavedWorkId } from '../moods/retention.ts';
import { listCheckouts } from '../repos/checkouts.ts';
import type { Backup } from './backup-schema.ts';
import {
  createBackupCommit,
  ensureStore,
  getBackupRef,
  getStoreLockKey,
  getStorePath,
  isBackedUp,
  saveBackup,
} from './backups.ts';

/** The `repo` of such a backup. */
export const looseFilesName = 'loose files';

/** The total for one Mood or thread. Above it, the largest top-level entries are omitted. */
const maxTotalBytes = 1024 ** 3;

const storeInfoFiles = {
  exclude: ['node_modules/', '.venv/', '__pycache__/', '.magenta-*', '/.moved-*'].join('\n'),
  // Overrides any .gitattributes among the files, so that they are stored and restored byte for byte.
  attributes: '* -filter -text -eol -ident -working-tree-encoding',
};

/** Runs `task` with a git that has the Mood's store, an empty index and `workTree`. The caller holds the store's lock. */
async function withStoreGit<T>(context: MoodsContext, mood: string, workTree: string, task: (git: Git) => Promise<T>) {
  const store = getStorePath(context, mood, looseFilesName);
  await ensureStore(context.fs, store, async (path) => {
    await context.git(context.moodsDirectory)(['init', '--quiet', '--bare', '--template=', path]);
    await context.fs.createDirectory(join(path, 'info'));
    for (const [name, text] of Object.entries(storeInfoFiles)) {
      await context.fs.createFile(join(path, 'info', name), `${text}\n`, { flush: true });
    }
  });
  // A crash may have left both behind.
  const removeIndex = () =>
    Promise.all(['index', 'index.lock'].map((name) => context.fs.removeTree(join(store, name))));
  await removeIndex();
  try {
    const git = context.git(workTree, { GIT_DIR: store, GIT_WORK_TREE: workTree });
    return await task((args, options) => git([...durableWriteOptions, ...args], options));
  } finally {
    await removeIndex();
  }
}

/** Starts no process, so that maintenance is cheap for a directory that contains only checkouts. */
async function mayHaveLooseFiles(context: MoodsContext, workspace: WorkspaceRef): Promise<boolean> {
  const directory = getWorkspaceDirectory(context, workspace);
  const names = (await context.fs.isDirectory(directory)) ? await context.fs.listNames(directory) : [];
  // A directory that is itself a repo is backed up as one.
  if (names.includes('.git')) return false;
  const checkoutNames = (await listCheckouts(context, workspace)).map(({ path }) => basename(path));
  return names.some((name) => !checkoutNames.includes(name) && (name !== 'threads' || workspace.thread !== undefined));
}

/** Returns the repos, the oversized files, and the top-level entries that exceed `maxTotalBytes`. */
async function listExcludedPaths({ fs, log }: MoodsContext, directory: string, paths: string[]): Promise<string[]> {
  const excludedPaths: string[] = [];
  const entrySizes = new Map<string, number>();
  for (const path of paths) {
    // git reports a file that the keeper may not read, when it is added.
    const size = (await fs.findStats(join(directory, path)).catch(() => undefined))?.size ?? 0;
    const [entry = path] = path.split('/');
    if (path.endsWith('/') || size > workLimits.snapshotFileBytes) excludedPaths.push(path.replace(/\/$/, ''));
    else entrySizes.set(entry, (entrySizes.get(entry) ?? 0) + size);
  }
  let totalBytes = 0;
  for (const [entry, size] of [...entrySizes].sort((a, b) => a[1] - b[1])) {
    totalBytes += size;
    if (totalBytes <= maxTotalBytes) continue;
    excludedPaths.push(entry);
    log.warn(
      `${join(directory, entry)} is not backed up: the loose files of ${directory} exceed ${maxTotalBytes} bytes.`,
    );
  }
  return excludedPaths;
}

export async function backUpLooseFiles(context: MoodsContext, workspace: WorkspaceRef): Promise<void> {
  if (!(await mayHaveLooseFiles(context, workspace))) return;
  const { mood, thread } = workspace;
  // The work tree is the Mood's directory, so that its .gitignore also applies to a thread.
  const [root, directory] = [getWorkspaceDirectory(context, { mood }), getWorkspaceDirectory(context, workspace)];
  const prefix = thread ? `${relative(root, directory)}/` : '';
  const pathspecs = thread ? [`:(literal)${prefix}`] : ['.', ':(exclude)threads'];

  async function writeBackup(git: Git): Promise<void> {
    const listPaths = async (...options: string[]) =>
      splitFields(await git(['ls-files', '-z', ...options, '--', ...pathspecs])).map((path) =>
        path.slice(prefix.length),
      );
    const candidates = await listPaths('--others', '--exclude-standard');
    if (candidates.every((path) => path.endsWith('/'))) return;
    const excludedPaths = await listExcludedPaths(context, directory, candidates);
    await git(['add', '--all', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'], {
      optional: true,
      input: [...pathspecs, ...excludedPaths.map((path) => `:(exclude,literal)${prefix}${path}`)].join('\0'),
    });
    const paths = await listPaths();
    if (paths.length === 0) return;
    const tree = await git(['write-tree', ...(prefix ? [`--prefix=${prefix}`] : [])]);
    const content = { head: '', files: tree, index: tree, branches: [] };
    const backup = { cause: 'hourly' as const, thread, repo: looseFilesName, content };
    if (await isBackedUp(context, mood, backup)) return;
    const id = createSavedWorkId(context);
    await git(['update-ref', getBackupRef(id), await createBackupCommit(git, tree, [])]);
    await saveBackup(context, mood, { ...backup, id, files: summarizeFiles(paths), commits: 0 });
  }
  await context.withLocks([getStoreLockKey(context, mood, looseFilesName)], () =>
    withStoreGit(context, mood, root, writeBackup),
  );
}

/** Writes the files of `backup` into the empty `outputDirectory`, without a `.git`. The caller holds the store's lock. */
export async function extractLooseFiles(context: MoodsContext, mood: string, backup: Backup, outputDirectory: string) {
  await withStoreGit(context, mood, outputDirectory, (git) =>
    git(['read-tree', '--reset', '-u', backup.content.files]),
  );
}
