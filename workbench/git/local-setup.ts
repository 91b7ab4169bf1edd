// A clone's local setup is what `git clone` does not transfer: settings, hooks, attributes, and keys in its git directory.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import type { FileSystem } from '../files/file-system.ts';
import { type Git, quoteForGit, splitFields } from './git.ts';

export interface GitSetting {
  scope: string;
  /** The section and the variable are in lower case. */
  key: string;
  value: string;
}

export type LocalFile = { content: Buffer; mode: number } | { linkTarget: string; isDangling: boolean };

export interface LocalSetup {
  gitDirectory: string;
  /** In order of precedence, lowest first, with includes resolved. */
  settings: GitSetting[];
  /** By path relative to `gitDirectory`. */
  files: Map<string, LocalFile>;
}

/** The entries of a git directory that hold history or transient state. Any other entry may be a key or a script. */
const stateEntryPattern = new RegExp(
  `^(${[
    'objects|refs|logs|worktrees|modules|lfs|branches|reftable|info|rr-cache|sequencer|rebase-.*|description',
    String.raw`config|config\.worktree|index|sharedindex\..*|shallow|packed-refs|commondir|gitdir|locked|gc\..*`,
    String.raw`[A-Z_]*HEAD|[A-Z]+_EDITMSG|(MERGE|BISECT)_\w+|SQUASH_MSG|AUTO_MERGE|magenta-.*|.*\.(lock|magenta-new)`,
  ].join('|')})$`,
);

/** The settings that describe one clone's layout and refs, and are wrong for another. */
export const layoutKeyPattern = new RegExp(
  `^(${[
    String.raw`core\.(repositoryformatversion|bare|worktree|filemode|ignorecase|precomposeunicode|symlinks|logallrefupdates|sparsecheckout.*)`,
    String.raw`(extensions|branch|submodule|include|includeif)\..*|remote\..*\.(url|fetch|promisor)|lfs\.storage|index\.sparse`,
  ].join('|')})$`,
);

/** An entry with more bytes or files than this is a tool's data store, such as git-annex's, and is not copied. */
const maxEntrySize = { byteCount: 32 * 1024 * 1024, fileCount: 1000 };

/** Reads `entry` recursively, without following symlinks. Returns nothing if it exceeds `maxEntrySize`. */
async function readEntry(fs: FileSystem, gitDirectory: string, entry: string): Promise<[string, LocalFile][]> {
  const fileStats: [string, Stats][] = [];
  const pending = [entry];
  let byteCount = 0;
  for (const name of pending) {
    const stats = name.endsWith('.sample') ? undefined : await fs.findStats(join(gitDirectory, name));
    if (stats?.isDirectory()) {
      for (const child of await fs.listNames(join(gitDirectory, name))) pending.push(join(name, child));
    } else if (stats?.isFile() || stats?.isSymbolicLink()) {
      fileStats.push([name, stats]);
      byteCount += stats.size;
    }
    if (byteCount > maxEntrySize.byteCount || pending.length > maxEntrySize.fileCount) return [];
  }
  const files: [string, LocalFile][] = [];
  for (const [name, stats] of fileStats) {
    const path = join(gitDirectory, name);
    if (stats.isFile())
      files.push([name, { content: (await fs.readBytes(path)) ?? Buffer.of(), mode: stats.mode & 0o777 }]);
    else files.push([name, { linkTarget: await fs.readLink(path), isDangling: !(await fs.findTargetStats(path)) }]);
  }
  return files;
}

/** Reads all that is not git's own state from `gitDirectory`, and also `extraEntries`. */
export async function readLocalFiles(
  fs: FileSystem,
  gitDirectory: string,
  extraEntries: string[],
): Promise<LocalSetup['files']> {
  const entries = (await fs.listNames(gitDirectory)).filter((name) => !stateEntryPattern.test(name));
  const files = await Promise.all([...entries, ...extraEntries].map((entry) => readEntry(fs, gitDirectory, entry)));
  return new Map(files.flat());
}

/** Replaces the hooks as a whole. Any other file that `files` lacks stays, since an older backup may need its key. */
export async function writeLocalFiles(fs: FileSystem, gitDirectory: string, files: LocalSetup['files']): Promise<void> {
  await fs.createDirectory(gitDirectory);
  await fs.removeTree(join(gitDirectory, 'hooks'));
  await fs.createDirectory(join(gitDirectory, 'hooks'));
  for (const [name, file] of files) {
    const path = join(gitDirectory, name);
    if (!(await fs.createParents(gitDirectory, name))) throw new Error(`A parent of ${path} is not a directory.`);
    await fs.removeTree(path);
    if ('linkTarget' in file) await fs.createSymlink(file.linkTarget, path);
    else await fs.createFile(path, file.content, { mode: file.mode, flush: true });
  }
}

/** Omits the keeper's own overrides. With `configFile`, reads only that file, as scope `local`. */
export async function readSettings(git: Git, configFile?: string): Promise<GitSetting[]> {
  const listing = await git(['config', '--list', '--show-scope', '-z', ...(configFile ? ['--file', configFile] : [])]);
  return [...listing.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)]
    .map(([, scope = '', key = '', value = 'true']) => ({ scope: configFile ? 'local' : scope, key, value }))
    .filter(({ scope }) => scope !== 'command');
}

/** `gitDirectory` is the directory that all the worktrees of the repo share. */
export async function readLocalSetup(
  fs: FileSystem,
  git: Git,
  gitDirectory: string,
  configFile?: string,
): Promise<LocalSetup> {
  const infoEntries = (await fs.findStats(join(gitDirectory, 'info')))?.isDirectory()
    ? ['info/attributes', 'info/exclude']
    : [];
  const [settings, files] = await Promise.all([
    readSettings(git, configFile),
    readLocalFiles(fs, gitDirectory, infoEntries),
  ]);
  return { gitDirectory, settings, files };
}

export function findSetting(settings: GitSetting[], key: string): string | undefined {
  return settings.findLast((setting) => setting.key === key)?.value;
}

export function listFilterDrivers(settings: GitSetting[]): string[] {
  return [...new Set(settings.flatMap(({ key }) => /^filter\.(.+)\.(?:clean|smudge|process)$/.exec(key)?.[1] ?? []))];
}

/** The options that make one git command skip the filter `driver`. */
export function buildFilterBypass(driver: string): string[] {
  return ['clean=', 'smudge=', 'process=', 'required=false'].flatMap((setting) => [
    '-c',
    `filter.${driver}.${setting}`,
  ]);
}

function formatSetting({ key, value }: GitSetting): string {
  const [, section, subsection, variable] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
  const header = subsection === undefined ? section : `${section} ${quoteForGit(subsection)}`;
  return `[${header}]\n\t${variable} = ${quoteForGit(value)}\n`;
}

/**
 * Writes `setup` to `gitDirectory`, with its settings after `baseConfigText`. A path into `setup.gitDirectory` becomes
 * a path into `gitDirectory`. The config file is written directly, since a value may be secret and arguments are public.
 */
export async function writeLocalSetup(
  fs: FileSystem,
  gitDirectory: string,
  setup: LocalSetup,
  baseConfigText: string,
): Promise<void> {
  await writeLocalFiles(fs, gitDirectory, setup.files);
  const addedText = setup.settings
    .filter(({ scope, key }) => ['local', 'worktree'].includes(scope) && !layoutKeyPattern.test(key))
    .map(formatSetting)
    .join('');
  await fs.replaceFile(
    join(gitDirectory, 'config'),
    baseConfigText + replacePaths(addedText, setup.gitDirectory, gitDirectory),
  );
}

function replacePaths(configText: string, oldDirectory: string, newDirectory: string): string {
  const formatPrefix = (directory: string) => quoteForGit(`${directory}/`).slice(1, -1);
  return configText.replaceAll(formatPrefix(oldDirectory), () => formatPrefix(newDirectory));
}

/**
 * Installs `setup` in the new clone at `temporaryPath`, which will be renamed to `finalPath`, and checks its files out.
 * `checkOut` runs without filters, since a filter may be a tracked script. Filtered files are then checked out again.
 */
export async function checkOutWithSetup(
  fs: FileSystem,
  git: Git,
  setup: LocalSetup,
  { temporaryPath, finalPath }: { temporaryPath: string; finalPath: string },
  checkOut: (unfilteredGit: Git) => Promise<unknown>,
): Promise<void> {
  const gitDirectory = join(temporaryPath, '.git');
  const configPath = join(gitDirectory, 'config');
  await writeLocalSetup(fs, gitDirectory, setup, (await fs.readText(configPath)) ?? '');
  const drivers = listFilterDrivers(await readSettings(git));
  await checkOut((args, options) => git([...drivers.flatMap(buildFilterBypass), ...args], options));
  const paths = drivers.length > 0 ? await git(['ls-files', '-z', '--', ':(exclude,attr:!filter)']) : '';
  if (paths) {
    const existingPaths: string[] = [];
    for (const path of splitFields(paths))
      if ((await fs.findStats(join(temporaryPath, path)))?.isFile()) existingPaths.push(path);
    for (const path of existingPaths) await fs.removeTree(join(temporaryPath, path));
    // A file whose filter fails is written as it is stored.
    const optionalFilterOptions = drivers.flatMap((driver) => ['-c', `filter.${driver}.required=false`]);
    await git([...optionalFilterOptions, 'checkout-index', '--force', '--index', '-z', '--stdin'], {
      input: existingPaths.join('\0'),
    });
  }
  await fs.replaceFile(
    configPath,
    replacePaths((await fs.readText(configPath)) ?? '', gitDirectory, join(finalPath, '.git')),
  );
}
