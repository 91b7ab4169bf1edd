// Watchlists: a Mood is told when an issue, a branch, a page or a URL changes, or a schedule is due.

import { resolveWatchConfig } from '../../../protocol/config/watch.ts';
import type { Context } from '../../context.ts';
import type { Feature } from '../../http/feature.ts';
import { branchSource } from './branch.ts';
import { healthSource } from './health.ts';
import { issueSource, pullSource } from './issues.ts';
import { addWatchRoutes } from './routes.ts';
import { scheduleSource } from './schedule.ts';
import type { WatchContext } from './source.ts';
import tables from './tables.ts';
import { startWatcher } from './watcher.ts';

const ownSources = {
  issue: issueSource,
  pull: pullSource,
  branch: branchSource,
  health: healthSource,
  schedule: scheduleSource,
};

interface SourceProvider {
  /** Returns the sources that another feature implements. */
  createWatchSources(context: Context): Omit<WatchContext['sources'], keyof typeof ownSources>;
}

export const createWatchFeature = (provider: SourceProvider): Feature<Context> => ({
  tables,
  resolveConfig: ({ watch }, expandVariables) => resolveWatchConfig(watch, expandVariables),
  start(core) {
    const context = { ...core, sources: { ...ownSources, ...provider.createWatchSources(core) } };
    const watcher = startWatcher(context);
    return { addRoutes: (app) => addWatchRoutes(app, context, watcher), close: watcher.close };
  },
});
