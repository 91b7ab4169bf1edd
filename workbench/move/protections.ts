// What protects a clone's commits and pushes must also hold in the clone that a thread moves to, or the move is refused.
import { isAbsolute, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { MagentaError } from '../../protocol/errors.ts';
import type { FileSystem } from '../files/file-system.ts';
import { type Git, GitError } from '../git/git.ts';
import {
  findSetting,
  type GitSetting,
  type LocalFile,
  type LocalSetup,
  layoutKeyPattern,
  listFilterDrivers,
  readLocalFiles,
  readLocalSetup,
  readSettings,
  writeLocalFiles,
} from '../git/local-setup.ts';
import type { MoodsContext } from '../moods/context.ts';
import type { Checkout } from '../repos/checkouts.ts';

/** A clone of the source Mood, and its counterpart in the target Mood. */
export interface ClonePair {
  source: Checkout;
  target: Checkout;
}

/** Preferences that two clones may differ in. A section that git does not define may be read by a hook or a filter. */
const preferenceKeyPattern = new RegExp(
  `^(${[
    String.raw`(advice|alias|am|apply|blame|checkout|color|column|credential|diff|difftool|feature|fetch|format|gc|grep)\.`,
    String.raw`(gui|help|http|index|init|log|maintenance|merge|mergetool|pack|pager|pretty|pull|rebase|rerere|stash|status)\.`,
    String.raw`core\.(?!hookspath|attributesfile)|lfs\.(?!url|pushurl)|remote\.(?!pushdefault$|.*\.push(url)?$)`,
    String.raw`user\.(name|email)$|commit\.(template|verbose)$|push\.autosetupremote$`,
  ].join('|')})`,
);

const isProtectiveKey = (key: string): boolean => !layoutKeyPattern.test(key) && !preferenceKeyPattern.test(key);

/** Whether the setting changes how file content is stored. Such a setting must be equal in both directions. */
const isContentKey = (key: string): boolean => /^(filter\.(?!lfs\.)|core\.attributesfile$)/.test(key);

/** git-lfs installs its own hooks by itself, in any clone in which it runs. */
const isLfsHook = (file: LocalFile): boolean =>
  'content' in file && /^#!\/bin\/sh\n(command -v git-lfs .*\n)?git lfs [a-z-]+ "\$@"\n?$/.test(String(file.content));

const listHooks = ({ files }: LocalSetup): string[] =>
  [...files].filter(([name, file]) => /^hooks(\/|$)/.test(name) && !isLfsHook(file)).map(([name]) => name);

function listDifferingSettings(
  { source, target }: ClonePair,
  sourceSettings: GitSetting[],
  targetSettings: GitSetting[],
) {
  // A path into either clone counts as the same path.
  const listValues = (settings: GitSetting[], key: string) =>
    settings
      .filter((setting) => setting.key === key)
      .map(({ value }) => value.replaceAll(`${source.path}/`, '\0').replaceAll(`${target.path}/`, '\0'));
  const keys = new Set([
    ...sourceSettings.map(({ key }) => key).filter(isProtectiveKey),
    ...targetSettings.map(({ key }) => key).filter(isContentKey),
  ]);
  return [...keys].filter((key) => {
    const [expected, actual] = [listValues(sourceSettings, key), listValues(targetSettings, key)];
    return expected.at(-1) !== actual.at(-1) || expected.some((value) => !actual.includes(value));
  });
}

/** Compares the hooks, the attributes, and each file that a hook or a protective setting names. */
function listDifferingFiles(source: LocalSetup, target: LocalSetup): string[] {
  const hooks = listHooks(source);
  const referringText = [
    ...source.settings.filter(({ key }) => isProtectiveKey(key)).map(({ value }) => value),
    ...hooks.map((name) => source.files.get(name)).map((file) => (file && 'content' in file ? file.content : '')),
  ].join('\n');
  const referencedFiles = [...source.files.keys()].filter(
    (name) => !/^(hooks|info)\//.test(name) && referringText.includes(name.split('/')[0] ?? name),
  );
  const normalizeFile = (file?: LocalFile) => (file && 'mode' in file ? [file.content, file.mode & 0o100] : file);
  return [...new Set([...hooks, 'info/attributes', ...referencedFiles])].filter(
    (name) => !isDeepStrictEqual(normalizeFile(source.files.get(name)), normalizeFile(target.files.get(name))),
  );
}

/** Cleans a sample with each filter on both sides, which detects a missing or different key wherever it is stored. */
async function listDifferingFilters(
  fs: FileSystem,
  sourceGit: Git,
  targetGit: Git,
  settings: GitSetting[],
  stagingDirectory: string,
) {
  const attributesPath = join(stagingDirectory, 'probe.attributes');
  const hashSample = (git: Git, option = '--path=magenta-probe') =>
    git(['-c', `core.attributesFile=${attributesPath}`, 'hash-object', option, '--stdin'], {
      input: 'sample\n',
      timeoutMinutes: 1,
    }).catch((error) => {
      if (error instanceof GitError) return undefined;
      throw error;
    });
  const differing: string[] = [];
  for (const driver of listFilterDrivers(settings).filter((name) => name !== 'lfs')) {
    await fs.replaceFile(attributesPath, `magenta-probe filter=${driver}\n`);
    const [expected, actual] = [await hashSample(sourceGit), await hashSample(targetGit)];
    if (expected === actual || expected === undefined) continue;
    // A filter with a random nonce never repeats its output, so it only has to transform the sample.
    const isRandomized = (await hashSample(sourceGit)) !== expected;
    if (isRandomized && actual !== undefined && actual !== (await hashSample(targetGit, '--no-filters'))) continue;
    differing.push(`the output of filter "${driver}"`);
  }
  return differing;
}

function requireNoDifferences({ source, target }: ClonePair, differences: string[]): void {
  if (differences.length === 0) return;
  // The subsection of a key such as `url.<base>.insteadOf` may contain a credential.
  const names = differences.map((name) => name.replace(/\/\/[^/]*@/, '//')).join(', ');
  throw new MagentaError(
    'conflict',
    `Nothing was moved, because the local git setup that protects ${source.path} differs in ${target.path}: ${names}. ` +
      'Set both clones up alike, and try again.',
  );
}

/** Throws unless the target clone has the protections of the source clone. */
export async function requireCloneProtections(context: MoodsContext, pair: ClonePair): Promise<void> {
  const readSetup = ({ path, gitDirectory }: Checkout) => readLocalSetup(context.fs, context.git(path), gitDirectory);
  const [source, target] = await Promise.all([readSetup(pair.source), readSetup(pair.target)]);
  const [sourceHooksPath, targetHooksPath] = [source, target].map(({ settings }) =>
    findSetting(settings, 'core.hookspath'),
  );
  const differences = [
    ...listDifferingSettings(pair, source.settings, target.settings),
    ...listDifferingFiles(source, target),
  ];
  if (!sourceHooksPath && targetHooksPath && listHooks(source).length > 0) differences.push('core.hookspath');
  // A hook manager such as husky sets a path inside the worktree at install time, in whichever clone it runs.
  const isOnlyDifference = isDeepStrictEqual(differences, ['core.hookspath']);
  if (isOnlyDifference && sourceHooksPath && !targetHooksPath && listHooks(target).length === 0) {
    if (!isAbsolute(sourceHooksPath) && !/^(~|\.\.|\.git\/)/.test(sourceHooksPath)) {
      await context.git(pair.target.path)(['config', '--', 'core.hooksPath', sourceHooksPath]);
      return;
    }
  }
  requireNoDifferences(pair, differences);
}

/**
 * Copies the own settings and keys of `worktree` to its `newGitDirectory`, and throws unless its effective settings and
 * its filters are the same there. Without `worktree`, it compares the two clones.
 */
export async function transferCheckoutProtections(
  context: MoodsContext,
  pair: ClonePair,
  { worktree, stagingDirectory }: { worktree?: Checkout & { newGitDirectory: string }; stagingDirectory: string },
): Promise<void> {
  const sourceGit = context.git((worktree ?? pair.source).path);
  const sourceSettings = await readSettings(sourceGit);
  let targetGit = context.git(pair.target.path);
  if (worktree) {
    const hasOwnSettings = sourceSettings.some(({ scope }) => scope === 'worktree');
    if (hasOwnSettings) await targetGit(['config', 'extensions.worktreeConfig', 'true']);
    const files = await readLocalFiles(context.fs, worktree.gitDirectory, hasOwnSettings ? ['config.worktree'] : []);
    await writeLocalFiles(context.fs, worktree.newGitDirectory, files);
    targetGit = context.git(worktree.path, { GIT_DIR: worktree.newGitDirectory, GIT_WORK_TREE: worktree.path });
  }
  requireNoDifferences(pair, [
    ...listDifferingSettings(pair, sourceSettings, await readSettings(targetGit)),
    ...(await listDifferingFilters(context.fs, sourceGit, targetGit, sourceSettings, stagingDirectory)),
  ]);
}

/** The keeper runs no hooks, so it must not create a commit that this hook could have rejected. */
export async function hasPreCommitHook(fs: FileSystem, git: Git, { path, clone }: Checkout): Promise<boolean> {
  const hooksPath = findSetting(await readSettings(git), 'core.hookspath');
  // Only git knows which home directory `~` means, so the hook is assumed to exist there.
  if (hooksPath?.startsWith('~')) return true;
  const hookPath = hooksPath ? resolve(path, hooksPath, 'pre-commit') : join(clone, '.git/hooks/pre-commit');
  return (((await fs.findTargetStats(hookPath))?.mode ?? 0) & 0o111) !== 0;
}
