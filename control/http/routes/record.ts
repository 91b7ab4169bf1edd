import { MagentaError } from '../../../protocol/errors.ts';
import type { SearchContext } from '../../memory/search-messages.ts';
import { searchMessages } from '../../memory/search-messages.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import { findEventById, getSeqAtHeight, readEvents, readMentions } from '../../record/events.ts';
import { type App, addRoute } from '../route.ts';

export function addRecordRoutes(app: App, context: SearchContext): void {
  const { sql } = context.record;

  addRoute(app, 'GET /api/moods/:slug/events', ({ params, query: { height, ...query } }) => {
    const mood = getMoodBySlug(sql, params.slug).key;
    const after = query.after ?? (height === undefined ? undefined : getSeqAtHeight(sql, mood, height) - 1);
    return { events: readEvents(sql, { ...query, mood, after }) };
  });

  addRoute(app, 'GET /api/events/:id', ({ params }) => {
    const event = findEventById(sql, params.id);
    if (!event) throw new MagentaError('not_found', `Event "${params.id}" does not exist.`);
    return event;
  });

  addRoute(app, 'GET /api/search', async ({ query }) => ({ events: await searchMessages(context, query) }));

  addRoute(app, 'GET /api/mentions', ({ query }) => ({
    events: readMentions(sql, query.name.toLowerCase(), query.before, query.limit),
  }));
}
