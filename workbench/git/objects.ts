// Transfers commits between local repos, including the LFS objects and partial-clone state that a fetch omits.

import { dirname, join, resolve } from 'node:path';
import { getErrorCode } from '../../protocol/errors.ts';
import { findUnusedName } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import type { GitContext } from './git.ts';
import { durableWriteOptions, type Git, readCurrentBranch, splitLines } from './git.ts';
import { getCommonDirectory } from './pointers.ts';
import { getRemoteKey, listRemotes } from './remotes.ts';

/** `directory` is the repo's common git directory. */
interface ObjectStore {
  directory: string;
  git: Git;
}

async function openObjectStore(context: GitContext, gitDirectory: string): Promise<ObjectStore> {
  const directory = await getCommonDirectory(context.fs, gitDirectory);
  return { directory, git: context.git(directory, { GIT_DIR: directory }) };
}

/** Hard-links the `names` that `targetPath` lacks. The files are content-addressed and immutable. */
async function linkMissingFiles(
  fs: FileSystem,
  sourcePath: string,
  targetPath: string,
  names: string[],
): Promise<void> {
  if (names.length > 0) await fs.createDirectory(targetPath);
  for (const name of names) {
    const [source, target] = [join(sourcePath, name), join(targetPath, name)];
    if ((await fs.findStats(source))?.isDirectory()) {
      await linkMissingFiles(fs, source, target, await fs.listNames(source));
      continue;
    }
    // A hard link fails across file systems, and for another user's file.
    await fs
      .linkFile(source, target)
      .catch((error) =>
        getErrorCode(error) === 'EEXIST' || getErrorCode(error) === 'ENOENT'
          ? undefined
          : copyIfMissing(fs, source, target),
      );
  }
}

const copyIfMissing = async (fs: FileSystem, sourcePath: string, targetPath: string) =>
  (await fs.findStats(targetPath)) ?? fs.copyTree(sourcePath, targetPath);

async function getLfsDirectory({ directory, git }: ObjectStore): Promise<string> {
  return resolve(directory, (await git(['config', '--get', 'lfs.storage'], { optional: true })) || 'lfs', 'objects');
}

/** Whether the repo's own LFS directory has objects. An `lfs.storage` may be shared with other repos, and is ignored. */
export async function usesLfs(context: GitContext, gitDirectory: string): Promise<boolean> {
  const { directory } = await openObjectStore(context, gitDirectory);
  return (await context.fs.listNames(join(directory, 'lfs/objects'))).length > 0;
}

async function shareLfsObjects(fs: FileSystem, source: ObjectStore, target: ObjectStore): Promise<void> {
  const sourcePath = await getLfsDirectory(source);
  const names = await fs.listNames(sourcePath);
  if (names.length > 0) await linkMissingFiles(fs, sourcePath, await getLfsDirectory(target), names);
}

/** Copies the promisor remotes of `source`, which have the objects that it never fetched, to `target`. */
async function sharePromisors(source: ObjectStore, target: ObjectStore): Promise<void> {
  const targetRemotes = await listRemotes(target.git);
  for (const { name, url } of await listRemotes(source.git)) {
    if ((await source.git(['config', '--bool', `remote.${name}.promisor`], { optional: true })) !== 'true') continue;
    const matchingRemote = targetRemotes.find((other) => getRemoteKey(other.url) === getRemoteKey(url));
    const targetName =
      matchingRemote?.name ??
      findUnusedName(name, (candidate) => targetRemotes.some((other) => other.name === candidate));
    if (!matchingRemote) await target.git(['config', `remote.${targetName}.url`, url]);
    await target.git(['config', `remote.${targetName}.promisor`, 'true']);
  }
}

const isPartialClone = async (fs: FileSystem, { directory }: ObjectStore): Promise<boolean> =>
  (await fs.listNames(join(directory, 'objects/pack'))).some((name) => name.endsWith('.promisor'));

/** A partial clone lacks objects and cannot serve a fetch, so all of its objects are linked into `target` instead. */
async function sharePartialClone(
  fs: FileSystem,
  source: ObjectStore,
  target: ObjectStore,
  extraObjectDirectory?: string,
): Promise<void> {
  if (!(await isPartialClone(fs, source))) return;
  await sharePromisors(source, target);

  const input = await fs.readText(join(source.directory, 'shallow'));
  if (input) {
    const listArgs = ['rev-list', '--no-walk', '--ignore-missing', '--missing=allow-any', '--stdin'];
    const existingCommits = new Set(splitLines(await target.git(listArgs, { input })));
    const shallowCommits = splitLines(input).filter((commit) => !existingCommits.has(commit));
    if (shallowCommits.length > 0)
      await fs.writeFile(join(target.directory, 'shallow'), `${shallowCommits.join('\n')}\n`, 'a');
  }
  for (const directory of [join(source.directory, 'objects'), extraObjectDirectory]) {
    if (directory) await linkObjects(fs, directory, join(target.directory, 'objects'));
  }
}

async function linkObjects(fs: FileSystem, sourcePath: string, targetPath: string): Promise<void> {
  const packs = (await fs.listNames(join(sourcePath, 'pack'))).filter((name) =>
    /^pack-\w+\.(pack|promisor|idx)$/.test(name),
  );
  // git uses a pack as soon as its index exists, so the index is linked last.
  packs.sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')));
  await linkMissingFiles(fs, join(sourcePath, 'pack'), join(targetPath, 'pack'), packs);
  const looseDirectories = (await fs.listNames(sourcePath)).filter((name) => /^[0-9a-f]{2}$/.test(name));
  await linkMissingFiles(fs, sourcePath, targetPath, looseDirectories);
}

/**
 * Creates a repo at `path` for `fetchFromDisk` to fill, with no remote and no checkout. On the same file system its
 * objects are hard links to those of `sourcePath`.
 */
export async function initRepoCopy(
  context: GitContext,
  sourcePath: string,
  path: string,
  flags: string[],
): Promise<void> {
  const source = await openObjectStore(context, sourcePath);
  const git = context.git(dirname(path));
  if (await isPartialClone(context.fs, source)) {
    const format = await source.git(['rev-parse', '--show-object-format']);
    const branch = (await readCurrentBranch(source.git)) || 'main';
    await git(['init', '--quiet', `--object-format=${format}`, `--initial-branch=${branch}`, ...flags, '--', path]);
  } else {
    await git([
      'clone',
      '--quiet',
      '--no-checkout',
      '--dissociate',
      '--origin=origin',
      ...flags,
      '--',
      source.directory,
      path,
    ]);
    await context.git(path, { GIT_DIR: flags.includes('--bare') ? path : undefined })(['remote', 'remove', 'origin']);
  }
}

/**
 * `sourcePath` and `targetPath` are git directories. Only a ref that `refspecs` names is updated. `objectDirectory`
 * replaces the object directory of `sourcePath`, which must be among its alternates.
 */
export async function fetchFromDisk(
  context: GitContext,
  sourcePath: string,
  targetPath: string,
  refspecs: string[],
  objectDirectory?: string,
): Promise<void> {
  const [source, target] = await Promise.all([
    openObjectStore(context, sourcePath),
    openObjectStore(context, targetPath),
  ]);
  await shareLfsObjects(context.fs, source, target);
  await sharePartialClone(context.fs, source, target, objectDirectory);
  if (refspecs.length === 0) return;
  // git clears GIT_OBJECT_DIRECTORY before it starts the sending process, so that process's command sets it again.
  const uploadPack = objectDirectory ? ['--upload-pack=GIT_OBJECT_DIRECTORY="$MAGENTA_OBJECTS" git upload-pack'] : [];
  await context.git(target.directory, { GIT_DIR: target.directory, MAGENTA_OBJECTS: objectDirectory })([
    ...durableWriteOptions,
    ...['-c', 'protocol.version=2', 'fetch', '--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head'],
    ...['--no-recurse-submodules', '--update-shallow', ...uploadPack, '--', sourcePath, ...refspecs],
  ]);
}
