import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { MagentaError } from '../../../protocol/errors.ts';
import { type PageResponse, routeHeader } from '../../../system/relay.ts';
import { getPersonName, requirePermission } from '../../access/permissions.ts';
import type { Context } from '../../context.ts';
import { type App, addRoute } from '../../http/route.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import type { SiteResolver } from './hostnames.ts';
import type { PreviewAuthorizer } from './preview-authorizer.ts';
import type { Previews } from './previews.ts';

interface PreviewRoutesContext extends Context {
  previews: Previews;
  sites: SiteResolver;
  authorizer: PreviewAuthorizer;
}

const sendPage = (reply: FastifyReply, { status, headers, body }: PageResponse) =>
  reply.code(status).removeHeader('content-security-policy').headers(headers).send(body);

export function addPreviewRoutes(
  app: App,
  { previews, sites, authorizer, record, config }: PreviewRoutesContext,
): void {
  const getMood = ({ slug }: { slug: string }) => getMoodBySlug(record.sql, slug);
  const buildHiddenOptions = <Query extends z.ZodType>(querystring: Query) =>
    ({ config: { access: 'anonymous' }, schema: { hide: true, querystring } }) as const;

  addRoute(app, 'GET /api/moods/:slug/previews', (request) => previews.list(getMood(request.params)));

  addRoute(app, 'POST /api/moods/:slug/previews', (request) =>
    previews.start(
      getMood(request.params),
      request.body,
      { author: getPersonName(request.caller), mayRunSetup: true, isInTurn: false },
      () => requirePermission(request.identify(), 'run_code', config()),
    ),
  );

  addRoute(app, 'DELETE /api/moods/:slug/previews/:slot', async (request) => {
    await previews.stop(getMood(request.params), request.params.slot, getPersonName(request.caller));
    return {};
  });

  addRoute(app, 'GET /api/moods/:slug/previews/:slot/log', (request) =>
    previews.readLog(getMood(request.params), request.params.slot),
  );

  app.get('/enter', buildHiddenOptions(z.object({ to: z.string().max(8000) })), ({ caller, query }, reply) =>
    sendPage(reply, authorizer.issueTicket(caller, query.to)),
  );

  // Caddy calls this to authorize each request to a subdomain. It does not expose either /api/gate route publicly.
  app.get('/api/gate', buildHiddenOptions(z.object({})), ({ headers, proxied }, reply) => {
    if (!proxied) throw new MagentaError('not_found', 'This route exists only on a hosted server.');
    const [host = '', method = '', uri = ''] = ['host', 'method', 'uri'].map((name) =>
      String(headers[`x-forwarded-${name}`]),
    );
    const result = authorizer.authorizeRequest({ host, method, uri, headers });
    if ('status' in result) return sendPage(reply, result);
    return reply
      .headers({
        'x-magenta-upstream': result.upstream,
        'x-magenta-cookie': result.cookie,
        [routeHeader]: result.route,
      })
      .send();
  });

  app.get('/api/gate/certificate', buildHiddenOptions(z.object({ domain: z.string() })), ({ query: { domain } }) => {
    if (domain === config().host?.domain || sites.findSite(sites.parseHostLabel(domain))) return {};
    throw new MagentaError('not_found', `"${domain}" is not a host name of this server.`);
  });
}
