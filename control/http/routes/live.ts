import type { Signal } from '../../../protocol/events.ts';
import { type Action, hasPermission, requirePermission } from '../../access/permissions.ts';
import type { Context } from '../../context.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import type { KeeperLookup } from '../../workers/workers.ts';
import type { LiveSubscribers } from '../live-subscribers.ts';
import type { App } from '../route.ts';
import { addWebSocketRoute, rejectIncomingMessages, requireSubscriberCapacity } from '../sockets.ts';

interface LiveRouteContext extends Context {
  subscribers: LiveSubscribers;
  workers: KeeperLookup;
}

const signalAccess: Record<Signal['kind'], Action> = {
  clone_progress: 'read',
  typing: 'read',
  heights: 'read',
  read: 'post',
  work_changed: 'manage',
  plugin_changed: 'read',
};

const listRequiredActions = (signals: Signal['kind'][] = []): Action[] => [
  'read',
  ...signals.map((kind) => signalAccess[kind]),
];

export function addLiveRoute(app: App, { record, subscribers, workers, config }: LiveRouteContext): void {
  const resolveMoodKey = (slug: string | undefined) => (slug ? getMoodBySlug(record.sql, slug).key : undefined);

  addWebSocketRoute(app, 'GET /api/live', {
    preHandler: async (request) => {
      resolveMoodKey(request.query.mood);
      for (const action of listRequiredActions(request.query.signals))
        requirePermission(request.caller, action, config());
      await requireSubscriberCapacity(request);
    },
    wsHandler: (socket, request) => {
      rejectIncomingMessages(socket, request);
      const { kinds, signals = [], after, heartbeat } = request.query;
      const mood = resolveMoodKey(request.query.mood);
      const isAuthorized = () => {
        const caller = request.identify();
        return (
          caller.is === request.caller.is &&
          listRequiredActions(signals).every((action) => hasPermission(caller, action, config()))
        );
      };
      if (mood !== undefined && signals.includes('work_changed'))
        socket.on('close', workers.getKeeper(mood).watchWorkspace(mood));
      return subscribers.add(
        {
          socket,
          rawSocket: request.raw.socket,
          mood,
          kinds,
          signals,
          heartbeat,
          isAuthorized,
          name: 'person' in request.caller ? request.caller.person.name : undefined,
        },
        after,
      );
    },
  });
}
