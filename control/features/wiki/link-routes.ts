import { normalizeWikiTitle } from '../../../protocol/wiki/titles.ts';
import type { Context } from '../../context.ts';
import { type App, addRoute } from '../../http/route.ts';
import { readWikilinks } from './link-queries.ts';
import { createTitleLookup } from './titles.ts';

export function addWikiLinkRoutes(app: App, context: Context): void {
  const titles = createTitleLookup(context);

  addRoute(app, 'GET /api/titles', async ({ query }) => ({ titles: await titles.completeTitle(query.q) }));

  addRoute(app, 'POST /api/titles/missing', async ({ body }) => ({ missing: await titles.listMissing(body.titles) }));

  addRoute(app, 'GET /api/wikilinks', ({ query: { page, since, limit } }) => ({
    links: readWikilinks(context.record.sql, page ? normalizeWikiTitle(page) : undefined, since?.getTime() ?? 0, limit),
  }));
}
