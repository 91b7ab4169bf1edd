import { getPersonName } from '../../access/permissions.ts';
import { getReadMark } from '../../chat/unread.ts';
import type { Context } from '../../context.ts';
import { createMood, renameMood, setMoodArchived } from '../../moods/lifecycle.ts';
import { describeMood, getMoodBySlug, listMoods } from '../../moods/moods.ts';
import type { TurnSupervisor } from '../../turns/turn-supervisor.ts';
import type { KeeperLookup } from '../../workers/workers.ts';
import { buildMoodState } from '../mood-state.ts';
import { type App, addRoute } from '../route.ts';

interface MoodRoutesContext extends Context {
  workers: KeeperLookup;
  turns: TurnSupervisor;
}

export function addMoodRoutes(app: App, context: MoodRoutesContext): void {
  const { record, workers, turns } = context;

  addRoute(app, 'GET /api/moods', () => listMoods(context));

  addRoute(app, 'POST /api/moods', async ({ caller, body }) =>
    describeMood(context, await createMood(context, workers, getPersonName(caller), body.title)),
  );

  addRoute(app, 'GET /api/moods/:slug', ({ caller, params }) => {
    const mood = getMoodBySlug(record.sql, params.slug);
    return buildMoodState(
      context,
      mood,
      'person' in caller ? getReadMark(record.sql, caller.person.name, mood.key) : 0,
    );
  });

  addRoute(app, 'POST /api/moods/:slug/archive', async ({ caller, params, body }) =>
    describeMood(context, await setMoodArchived(context, getPersonName(caller), params.slug, body.archived)),
  );

  addRoute(app, 'POST /api/moods/:slug/rename', async ({ caller, params, body }) =>
    describeMood(context, await renameMood(context, workers, getPersonName(caller), params.slug, body.title)),
  );

  addRoute(app, 'POST /api/moods/:slug/stop', async ({ caller, params, body }) => {
    const { key } = getMoodBySlug(record.sql, params.slug);
    return { stopped: await turns.stopTurnsInMood(getPersonName(caller), key, body.agent?.toLowerCase()) };
  });
}
