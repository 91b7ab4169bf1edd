import { getPersonName } from '../../access/permissions.ts';
import { createRateLimiter } from '../../chat/rate-limiter.ts';
import { type App, addRoute } from '../../http/route.ts';
import type { SearchContext } from '../../memory/search-messages.ts';
import { saveDeployLog } from './deploy-logs.ts';
import { listMessages } from './listing.ts';

export function addExtensionRoutes(app: App, context: SearchContext): void {
  const checkLogRate = createRateLimiter(context.clock, 'deploy logs', () => 20);

  addRoute(app, 'GET /api/wiki/messages', ({ query }) => listMessages(context, query));

  addRoute(app, 'POST /api/wiki/deploy-logs', ({ caller, body }) => {
    checkLogRate(getPersonName(caller));
    return saveDeployLog(context, getPersonName(caller), body);
  });
}
