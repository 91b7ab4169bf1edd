import { buildNoticePage, createForwarder, routeHeader, sendPageResponse } from '../../../system/relay.ts';
import type { App } from '../../http/route.ts';
import type { SiteResolver } from './hostnames.ts';
import type { PreviewAuthorizer } from './preview-authorizer.ts';

/** In embedded mode there is no Caddy, so control proxies the requests for `<slug><N>.localhost` itself. */
export function addEmbeddedProxy(app: App, sites: SiteResolver, authorizer: PreviewAuthorizer): void {
  const forward = createForwarder();
  const upgradedSockets = new Set<{ destroy(): void }>();
  app.addHook('preClose', async () => {
    for (const socket of upgradedSockets) socket.destroy();
  });

  app.addHook('onRequest', async ({ raw, method, url, ws }, reply) => {
    const { headers, socket } = raw;
    const { host = '' } = headers;
    if (sites.parseHostLabel(host) === undefined) return;
    reply.hijack();
    const destination = ws ? socket : reply.raw;
    if (ws)
      upgradedSockets.add(socket.on('error', () => socket.destroy()).on('close', () => upgradedSockets.delete(socket)));
    const result = authorizer.authorizeRequest({ host, method, uri: url, headers });
    if ('status' in result) return sendPageResponse(destination, result);
    headers[routeHeader] = result.route;
    if (result.cookie) headers.cookie = result.cookie;
    else delete headers.cookie;
    const { hostname, port } = new URL(`http://${result.upstream}`);
    forward(raw, destination, { host: hostname, port: Number(port) }).catch(() =>
      sendPageResponse(
        destination,
        buildNoticePage(502, 'The keeper is restarting', 'This page reloads by itself.', true),
      ),
    );
  });
}
