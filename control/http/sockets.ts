// Handlers that the WebSocket routes share.
import type { FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { type RouteKey, routes } from '../../protocol/routes/routes.ts';
import { type App, buildRouteOptions, type RouteRequest } from './route.ts';

/** Handles a request to a WebSocket route that has no Upgrade header. */
function throwUpgradeRequired(): never {
  throw new MagentaError('bad_request', 'This route is a WebSocket. Connect to it with a WebSocket client.');
}

interface WebSocketHandlers<Request> {
  /** Runs before the upgrade, and may throw to refuse it. */
  preHandler(request: Request): Promise<void>;
  wsHandler(socket: WebSocket, request: Request): void | Promise<void>;
}

/** Like `addRoute`, for a route that is a WebSocket. */
export function addWebSocketRoute<Key extends RouteKey>(
  app: App,
  key: Key,
  { preHandler, wsHandler }: WebSocketHandlers<RouteRequest<Key>>,
): void {
  app.route({
    ...buildRouteOptions(key, routes[key]),
    preHandler: (request) => preHandler(request as RouteRequest<Key>),
    handler: throwUpgradeRequired,
    wsHandler: (socket, request) => wsHandler(socket, request as RouteRequest<Key>),
  });
}

/** Runs before the upgrade, so that the rejection is an ordinary HTTP error. */
export async function requireSubscriberCapacity({ server }: FastifyRequest): Promise<void> {
  if (server.websocketServer.clients.size >= limits.readers)
    throw new MagentaError(
      'rate_limited',
      `The server is at its limit of ${limits.readers} WebSocket connections. Try again later.`,
      30,
    );
}

/**
 * Disconnects a client that sends anything but pongs. Bytes are counted on arrival, because ws buffers a frame until it
 * is complete, and accepts frames as large as a worker's packet.
 */
export function rejectIncomingMessages(socket: WebSocket, { raw }: FastifyRequest): void {
  let receivedBytes = 0;
  raw.socket.on('data', ({ length }) => {
    receivedBytes += length;
    if (receivedBytes > limits.readerSentBytes) socket.terminate();
  });
  socket.on('message', () => socket.close(1008, 'This socket only sends. Post over HTTP.'));
}

/** A malformed frame is a client error. It is not logged, since anyone could flood the log. */
export function handleSocketError(error: Error, socket: WebSocket, request: FastifyRequest): void {
  if (!getErrorCode(error)?.startsWith('WS_ERR_')) request.log.error(error);
  socket.terminate();
}
