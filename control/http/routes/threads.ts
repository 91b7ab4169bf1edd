import type { Caller } from '../../access/callers.ts';
import { type Action, getPersonName, hasPermission } from '../../access/permissions.ts';
import type { Context } from '../../context.ts';
import { describeMood, getMoodBySlug } from '../../moods/moods.ts';
import { addRepo, createWorktree, pushBranch, type Requester, restoreSavedWork } from '../../threads/git-requests.ts';
import type { ThreadCommands } from '../../threads/thread-commands.ts';
import { getThreadRef, openThread, requireThread } from '../../threads/threads.ts';
import { getWorkspaceRef } from '../../workers/keeper.ts';
import type { KeeperLookup } from '../../workers/workers.ts';
import { type App, addRoute } from '../route.ts';

interface ThreadRoutesContext extends Context {
  workers: KeeperLookup;
  threads: ThreadCommands;
}

export function addThreadRoutes(app: App, context: ThreadRoutesContext): void {
  const { workers, threads, record } = context;
  const getMood = ({ slug }: { slug: string }) => getMoodBySlug(record.sql, slug);
  const isAllowed = (caller: Caller, action: Action) => hasPermission(caller, action, context.config());
  const buildRequester = (caller: Caller): Requester => ({
    author: getPersonName(caller),
    mayRunSetup: isAllowed(caller, 'run_code'),
    isInTurn: false,
  });

  addRoute(app, 'POST /api/moods/:slug/threads', async ({ caller, params, body }) =>
    describeMood(context, await openThread(context, workers, getPersonName(caller), params.slug, body)),
  );

  addRoute(app, 'POST /api/moods/:slug/close', ({ caller, params }) =>
    threads.closeThread(getPersonName(caller), params.slug),
  );

  addRoute(app, 'POST /api/moods/:slug/reopen', async ({ caller, params }) =>
    describeMood(context, await threads.reopenThread(getPersonName(caller), params.slug)),
  );

  addRoute(app, 'POST /api/moods/:slug/move', async ({ caller, params, body: { to, ...options } }) =>
    describeMood(
      context,
      await threads.moveThread(getPersonName(caller), isAllowed(caller, 'instruct'), params.slug, to, options),
    ),
  );

  addRoute(app, 'GET /api/moods/:slug/repos', ({ params }) =>
    workers.getKeeper(getMood(params).key).request('list_repos', { mood: getMood(params).directory }),
  );

  addRoute(app, 'POST /api/moods/:slug/repos', ({ params, body }) => addRepo(context, workers, getMood(params), body));

  addRoute(app, 'POST /api/moods/:slug/worktrees', ({ caller, params, body }) =>
    createWorktree(context, workers, requireThread(getMood(params)), body.repo, buildRequester(caller)),
  );

  addRoute(app, 'POST /api/moods/:slug/push', ({ caller, params, body }) =>
    pushBranch(context, workers, requireThread(getMood(params)), body.repo, buildRequester(caller)),
  );

  addRoute(app, 'GET /api/moods/:slug/work', ({ params }) => {
    const mood = getMood(params);
    return workers
      .getKeeper(mood.key)
      .request('read_work_status', mood.parent === null ? getWorkspaceRef(mood) : getThreadRef(record.sql, mood));
  });

  addRoute(app, 'GET /api/moods/:slug/saved', ({ params }) =>
    workers.getKeeper(getMood(params).key).request('list_saved_work', getWorkspaceRef(getMood(params))),
  );

  addRoute(app, 'POST /api/moods/:slug/restore', ({ caller, params, body }) =>
    restoreSavedWork(context, workers, getMood(params), body.id, getPersonName(caller)),
  );
}
