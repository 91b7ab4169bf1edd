// Uncommitted ignore rules keep files out of commits and diffs, so a move copies them to the target Mood.
import { dirname, join, relative, resolve } from 'node:path';
import type { WorkspaceRef } from '../../protocol/work/work.ts';
import type { FileSystem } from '../files/file-system.ts';
import { splitFields } from '../git/git.ts';
import type { MoodsContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import type { Checkout } from '../repos/checkouts.ts';

const readRules = async (fs: FileSystem, file: string): Promise<string[]> =>
  ((await fs.readText(file)) ?? '').split(/\r?\n/).filter((line) => line.trim() && !line.startsWith('#'));

/** Appends `rules` to `file`, omitting negations that could unignore what `file` already ignores. */
async function appendRules(fs: FileSystem, file: string, rules: string[]): Promise<void> {
  const existingRules = await readRules(fs, file);
  const isException = (rule: string) => rule.startsWith('!');
  const effectiveRules = new Set(existingRules.slice(existingRules.findLastIndex(isException) + 1));
  if (existingRules.join('\n') === rules.join('\n')) return;
  const newRules =
    existingRules.length === 0 ? rules : rules.filter((rule) => !isException(rule) && !effectiveRules.has(rule));
  if (newRules.length === 0) return;
  await fs.createDirectory(dirname(file));
  await fs.writeFile(file, `\n# Came with a thread from another Mood\n${newRules.join('\n')}\n`, 'a');
}

export async function copyIgnoreRules(context: MoodsContext, source: Checkout, target: Checkout): Promise<void> {
  const excludesFile = await context.git(source.path)(['config', '--local', '--path', 'core.excludesFile'], {
    optional: true,
  });
  const rules = [
    ...(excludesFile ? await readRules(context.fs, resolve(source.path, excludesFile)) : []),
    ...(await readRules(context.fs, join(source.gitDirectory, 'info/exclude'))),
  ];
  await appendRules(context.fs, join(target.gitDirectory, 'info/exclude'), rules);
}

/** Adds the files of `thread` that its Mood's rules ignore to a `.gitignore` in the thread's directory. */
export async function keepLooseFilesIgnored(context: MoodsContext, thread: WorkspaceRef): Promise<void> {
  const [mood, directory] = [
    getWorkspaceDirectory(context, { mood: thread.mood }),
    getWorkspaceDirectory(context, thread),
  ];
  const ignoreSources = await Promise.all(
    ['.git', '.gitignore', 'threads/.gitignore'].map((name) => context.fs.findStats(join(mood, name))),
  );
  if (!ignoreSources.some(Boolean) || !(await context.fs.isDirectory(directory))) return;
  // git reads ignore files only for a repo.
  const gitDirectory = ignoreSources[0] ? join(mood, '.git') : join(context.stateDirectory, 'tmp', 'empty.git');
  if (!ignoreSources[0]) {
    await context.withLocks([gitDirectory], () => context.git(dirname(gitDirectory))(['init', '--bare', gitDirectory]));
  }
  const listArgs = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', relative(mood, directory)];
  const ignored = splitFields(await context.git(mood, { GIT_DIR: gitDirectory, GIT_WORK_TREE: mood })(listArgs));
  const rules = ignored.map((path) => `/${relative(directory, join(mood, path))}`.replace(/[\\*?[ ]/g, '\\$&'));
  await appendRules(
    context.fs,
    join(directory, '.gitignore'),
    rules.map((rule) => rule.replace(/[\r\n]/g, '?')),
  );
}
