import { basename, join, relative } from 'node:path';
import { type ChokidarOptions, watch } from 'chokidar';
import { getErrorMessage } from '../../protocol/errors.ts';
import { type WorkspaceRef, workLimits } from '../../protocol/work/work.ts';
import { splitFields } from '../git/git.ts';
import type { KeeperContext } from '../moods/context.ts';
import { getWorkspaceDirectory } from '../moods/directories.ts';
import { listCheckouts, listClones } from '../repos/checkouts.ts';
import { relinkAllWorktrees } from '../repos/relink.ts';

const debounceMs = 300;

/** Calls `onChange` once the watcher is ready, and then debounced after changes. Returns the function that stops it. */
function watchPaths({ log }: KeeperContext, paths: string[], options: ChokidarOptions, onChange: () => void) {
  let timer: NodeJS.Timeout | undefined;
  const scheduleCallback = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      onChange();
    }, debounceMs);
  };
  const watcher = watch(paths, { ...options, ignoreInitial: true, followSymlinks: false })
    .on('ready', scheduleCallback)
    .on('all', scheduleCallback)
    .on('error', (error) => log.warn(`Cannot watch ${paths[0]}: ${getErrorMessage(error)}`));
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}

/** Reports added and removed clones. It uses one watch for a Mood and one for each of its subdirectories. */
export function watchRepos(context: KeeperContext, report: (mood: string, repos: string[]) => void) {
  const watchers = new Map<string, () => Promise<void>>();
  const reportedRepos = new Map<string, string>();

  async function scanMood(mood: string): Promise<void> {
    try {
      const repos = (await listClones(context, mood)).map(({ repo }) => repo);
      if (repos.join('/') === (reportedRepos.get(mood) ?? '')) return;
      const isFirstScan = !reportedRepos.has(mood);
      reportedRepos.set(mood, repos.join('/'));
      report(mood, repos);
      // A rename while the keeper was stopped is repaired by the next job of each thread, or by maintenance.
      if (!isFirstScan) await relinkAllWorktrees(context, mood);
    } catch (error) {
      context.log.warn(`Cannot read the Mood ${mood}: ${getErrorMessage(error)}`);
    }
  }

  /** Watches `mood`. Above `workLimits.watchedMoods`, it evicts the least recently requested one. */
  function watchMood(mood: string): void {
    const directory = getWorkspaceDirectory(context, { mood });
    const isIgnored = (path: string, stats?: { isDirectory(): boolean }) => {
      const [name = '', childName] = relative(directory, path).split('/');
      return (
        name === 'threads' || name.startsWith('.') || (childName ?? '.git') !== '.git' || stats?.isDirectory() === false
      );
    };
    const stop =
      watchers.get(mood) ??
      watchPaths(context, [directory], { depth: 1, ignored: isIgnored }, () => void scanMood(mood));
    watchers.delete(mood);
    watchers.set(mood, stop);
    for (const [oldestMood, stopOldest] of watchers) {
      if (watchers.size <= workLimits.watchedMoods) break;
      watchers.delete(oldestMood);
      void stopOldest();
    }
  }

  return { look: scanMood, follow: watchMood, close: () => Promise.all([...watchers.values()].map((stop) => stop())) };
}

/** Watches the files and refs of the workspaces that are open in a page, except the paths that git ignores. */
export function watchWork(context: KeeperContext, report: (workspace: WorkspaceRef) => void) {
  const watchers = new Map<string, { checkouts: string; stop(): Promise<void> }>();

  async function watchWorkspace(workspace: WorkspaceRef): Promise<void> {
    const directory = getWorkspaceDirectory(context, workspace);
    const checkouts = await listCheckouts(context, workspace);
    const paths = checkouts.map(({ gitDirectory }) => gitDirectory).join('\n');
    if (watchers.get(directory)?.checkouts === paths) return;
    await watchers.get(directory)?.stop();

    const ignoredPaths = new Set([join(directory, 'threads')]);
    for (const { path } of checkouts) {
      const listArgs = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
      const names = splitFields(
        await context
          .git(path)(listArgs)
          .catch(() => ''),
      );
      for (const name of names) ignoredPaths.add(join(path, name.replace(/\/$/, '')));
    }
    const isIgnored = (path: string) => {
      const [, gitPath] = path.slice(context.moodsDirectory.length).split('/.git/');
      if (gitPath === undefined) return ignoredPaths.has(path) || basename(path) === 'node_modules';
      return (
        path.endsWith('.lock') ||
        !/^(worktrees(\/[^/]+|$)\/?)?(HEAD|index|packed-refs|(refs|reftable)(\/.*)?)?$/.test(gitPath)
      );
    };
    const roots = [directory, ...(workspace.thread ? checkouts.map(({ clone }) => join(clone, '.git')) : [])];
    const stop = watchPaths(context, roots, { ignored: isIgnored }, () => {
      report(workspace);
      // A worktree or a clone may have been added or removed.
      runExclusive(async () => watchers.has(directory) && watchWorkspace(workspace)).catch((error) =>
        context.log.warn(getErrorMessage(error)),
      );
    });
    watchers.set(directory, { checkouts: paths, stop });
  }

  const runExclusive = <T>(task: () => Promise<T>) => context.withLocks(['watched workspaces'], task);

  return (workspaces: WorkspaceRef[]): Promise<void> =>
    runExclusive(async () => {
      const requestedDirectories = new Set(workspaces.map((workspace) => getWorkspaceDirectory(context, workspace)));
      for (const [directory, { stop }] of watchers) {
        if (requestedDirectories.has(directory)) continue;
        watchers.delete(directory);
        await stop();
      }
      for (const workspace of workspaces) await watchWorkspace(workspace);
    });
}
