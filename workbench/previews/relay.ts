// The single port through which previews are reached. Unlike Caddy, it can connect to the dev servers on loopback.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import {
  buildNoticePage,
  createForwarder,
  parseRelayRoute,
  type ResponseTarget,
  routeHeader,
  sendPageResponse,
  type UpstreamAddress,
} from '../../system/relay.ts';

const buildUnavailablePage = (port: number) =>
  buildNoticePage(
    502,
    'No preview is answering here',
    `It has stopped, or is still starting. Start one with \`magenta preview start\`, ask an agent to, or run anything on port ${port}. This page reloads by itself.`,
    true,
  );

/** Makes a redirect to the upstream host name relative, so that the visitor stays on the public one. */
function rewriteLocation({ headers }: IncomingMessage, request: IncomingMessage): void {
  const upstreamOrigin = `http://${request.headers.host}`;
  if (headers.location?.startsWith(`${upstreamOrigin}/`))
    headers.location = headers.location.slice(upstreamOrigin.length).replace(/^\/+/, '/');
}

export async function startRelay(
  { address, port }: { address: string; port: number },
  relayToken: string,
  resolveAddress: (port: number, bypassCache: boolean) => Promise<UpstreamAddress | undefined>,
) {
  const forward = createForwarder(rewriteLocation);
  /** Each open WebSocket and each unfinished response, with its visitor. */
  const connections = new Map<ResponseTarget, string>();

  async function relayRequest(request: IncomingMessage, response: ResponseTarget, head?: Buffer): Promise<void> {
    const { headers } = request;
    const { port: requestedPort, visitor, token: requestToken } = parseRelayRoute(headers[routeHeader]);
    if (requestToken !== relayToken)
      return sendPageResponse(
        response,
        buildNoticePage(403, 'Not this way', "Open a preview by its Mood's host name."),
      );
    connections.set(response, visitor);
    response.once('close', () => connections.delete(response));
    delete headers[routeHeader];
    headers['x-forwarded-host'] = headers.host;
    try {
      const target = await resolveAddress(requestedPort, false);
      if (!target) return sendPageResponse(response, buildUnavailablePage(requestedPort));
      // Dev servers reject unknown host names, and all accept localhost.
      if (!visitor.startsWith('code ')) headers.host = `localhost:${target.port}`;
      await forward(request, response, target, head);
    } catch {
      await resolveAddress(requestedPort, true).catch(() => {});
      sendPageResponse(response, buildUnavailablePage(requestedPort));
    }
  }

  const server = createServer({ keepAliveTimeout: 180_000, requestTimeout: 0 }, relayRequest);
  server.on('upgrade', (request, socket: Socket, head) => {
    socket.on('error', () => socket.destroy());
    void relayRequest(request, socket, head);
  });
  await once(server.listen(port, address), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    /** The visitors with an open connection. Control authorizes a request only as it starts, and a stream may never end. */
    listVisitors: (): string[] => [...new Set(connections.values())].filter(Boolean),
    disconnectVisitors(visitors: string[]): void {
      for (const [connection, visitor] of connections) if (visitors.includes(visitor)) connection.destroy();
    },
    close(): void {
      server.close().closeAllConnections();
      for (const connection of connections.keys()) connection.destroy();
    },
  };
}
