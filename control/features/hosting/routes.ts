import type { WebSocket } from 'ws';
import { limits } from '../../../protocol/limits.ts';
import { version } from '../../../protocol/version.ts';
import { hasPermission } from '../../access/permissions.ts';
import type { App } from '../../http/route.ts';
import { addRoute } from '../../http/route.ts';
import { addWebSocketRoute, rejectIncomingMessages, requireSubscriberCapacity } from '../../http/sockets.ts';
import { formatMetrics } from './metrics.ts';
import type { StatusContext } from './status.ts';
import { buildStatus, listWorkers } from './status.ts';

export function addHostingRoutes(app: App, context: StatusContext): void {
  const { hosting } = context;

  app.websocketServer.on('connection', (socket: WebSocket, { url }) => {
    if (url !== '/api/worker') return;
    const scheduleNotification = () => void setImmediate(() => hosting.notifyListeners());
    socket.on('close', scheduleNotification);
    scheduleNotification();
  });

  addRoute(app, 'GET /api/health', ({ caller }) => {
    const workers = hasPermission(caller, 'read', context.config()) ? listWorkers(context) : [];
    return { version, url: context.config().url, workers: workers.map(({ name, online }) => ({ name, online })) };
  });

  addRoute(app, 'GET /api/status', ({ caller }) => buildStatus(context, caller));

  addWebSocketRoute(app, 'GET /api/status/live', {
    preHandler: requireSubscriberCapacity,
    wsHandler(socket, request) {
      let lastSent = '';
      function sendStatus(): void {
        const caller = request.identify();
        if (!hasPermission(caller, 'read', context.config())) socket.close(1008, 'Sign in to read.');
        else if (socket.bufferedAmount > limits.readerBacklogBytes) socket.terminate();
        else {
          const text = JSON.stringify(buildStatus(context, caller));
          if (text !== lastSent) socket.send(text);
          lastSent = text;
        }
      }
      socket.on('close', hosting.subscribe(sendStatus));
      rejectIncomingMessages(socket, request);
      sendStatus();
    },
  });

  addRoute(app, 'GET /api/metrics', ({ caller }, reply) =>
    reply.type('text/plain; version=0.0.4').send(formatMetrics(context, caller)),
  );
}
