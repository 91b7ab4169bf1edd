import { MagentaError } from '../../../protocol/errors.ts';
import { instanceHeader, versionHeader } from '../../../protocol/link/connect.ts';
import { version } from '../../../protocol/version.ts';
import type { Context } from '../../context.ts';
import type { Hooks } from '../../hooks.ts';
import type { Workers } from '../../workers/workers.ts';
import type { App } from '../route.ts';

interface WorkerRoutesContext extends Context {
  workers: Workers;
  hooks: Hooks;
}

export function addWorkerRoutes(app: App, context: WorkerRoutesContext): void {
  const { workers, hooks } = context;
  app.get(
    '/api/worker',
    {
      websocket: true,
      config: { access: 'connect_worker' },
      schema: { hide: true },
      preHandler: async ({ headers }) => {
        if (headers[versionHeader] === version) return;
        const message = `Control is version ${version}, and this worker is not. Run the same version on both.`;
        throw new MagentaError('wrong_version', message);
      },
    },
    (socket, { caller, headers }) => {
      if (caller.is === 'runner') workers.connectRunner(caller.agent, String(headers[instanceHeader]), socket);
      else if (caller.is === 'host') hooks.call('hostConnected', socket);
      else {
        workers.connectKeeper(socket);
        hooks.call('keeperConnected');
      }
    },
  );
}
