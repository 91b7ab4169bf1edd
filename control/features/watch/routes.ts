import { webhookPath } from '../../../protocol/api/watches.ts';
import { getPersonName, requirePermission } from '../../access/permissions.ts';
import { createRateLimiter } from '../../chat/rate-limiter.ts';
import { type App, addRoute } from '../../http/route.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import type { WatchContext } from './source.ts';
import type { Watcher } from './watcher.ts';
import { listMoodWatches } from './watches.ts';
import { addWatch, describeWatch, removeWatch } from './watchlist.ts';
import { createDeliveryMatcher, deriveWebhookSecret, requireSignature } from './webhook.ts';

export function addWatchRoutes(app: App, context: WatchContext, watcher: Watcher): void {
  const { record, config, clock, secret } = context;
  const getMoodKey = ({ slug }: { slug: string }) => getMoodBySlug(record.sql, slug).key;
  const countAttempt = createRateLimiter(clock, 'new watches', () => 60);

  addRoute(app, 'GET /api/moods/:slug/watches', ({ params }) => ({
    watches: listMoodWatches(record.sql, getMoodKey(params)).map((watch) => describeWatch(context, watch)),
    hasToken: Boolean(config().watch.github.token),
  }));

  addRoute(app, 'POST /api/moods/:slug/watches', ({ caller, params, body }) => {
    const name = getPersonName(caller);
    if (body.useToken) requirePermission(caller, 'moderate', config());
    countAttempt(name);
    return addWatch(context, watcher.reach, getMoodKey(params), name, body);
  });

  addRoute(app, 'DELETE /api/moods/:slug/watches/:id', async ({ caller, params }) => {
    await removeWatch(context, getMoodKey(params), getPersonName(caller), params.id);
    return {};
  });

  addRoute(app, 'GET /api/hooks/github', (request) => ({
    url: (config().url ?? request.origin) + webhookPath,
    secret: deriveWebhookSecret(secret),
  }));

  // The signature covers the raw bytes, so this route has its own scope and body parser.
  app.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
    addRoute(scope, 'POST /api/hooks/github', async ({ headers, body }) => {
      const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
      requireSignature(secret, bytes, String(headers['x-hub-signature-256']));
      await watcher.expediteChecks(createDeliveryMatcher(String(headers['x-github-event']), bytes, config().watch));
      return {};
    });
  });
}
