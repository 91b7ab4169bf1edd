// The link to the host worker, and the server's health, status and metrics.

import { formatIsoTime } from '../../clock.ts';
import type { Feature } from '../../http/feature.ts';
import { Hosting } from './hosting.ts';
import { addHostingRoutes } from './routes.ts';
import type { StatusContext } from './status.ts';

export const hostingFeature: Feature<Omit<StatusContext, 'hosting'> & { isHosted: boolean }> = {
  start(context) {
    const hosting = new Hosting(context, context.isHosted);
    hosting.subscribe(() => context.hooks.call('statusChanged'));
    return {
      addRoutes: (app) => addHostingRoutes(app, { ...context, hosting }),
      hooks: {
        hostConnected: (socket) => hosting.connect(socket),
        revokeAccess: (tx) => tx.afterCommit(() => hosting.publishAccess()),
        confirmBans: () => hosting.confirmAccess(),
        maintenanceFinished: () => hosting.updateStatus({ lastBackup: formatIsoTime(context.clock.now()) }),
        updateStatus: (fields) => hosting.updateStatus(fields),
      },
      close: () => hosting.close(),
    };
  },
};
