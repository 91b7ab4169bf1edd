import { importLimits } from '../../../protocol/api/import-limits.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { getPersonName, hasPermission } from '../../access/permissions.ts';
import { createRateLimiter } from '../../chat/rate-limiter.ts';
import { type App, addRoute } from '../../http/route.ts';
import type { Plugins } from '../../plugins/plugins.ts';
import type { Workers } from '../../workers/workers.ts';
import type { ImportContext } from './import-messages.ts';
import { storeHistory, storeTranscript } from './import-messages.ts';
import type { ScrubContext } from './scrub.ts';
import { scrubSecret } from './scrub.ts';
import { verifyRecord } from './verify.ts';

export interface ArchiveContext extends ImportContext, ScrubContext {
  workers: Workers;
  plugins: Plugins;
}

export function addArchiveRoutes(app: App, context: ArchiveContext): void {
  const { record, clock, config, workers } = context;
  const checkBatchRate = createRateLimiter(clock, 'batches of a transcript', () => importLimits.batchesPerMinute);

  addRoute(app, 'POST /api/moods/:slug/transcript', ({ caller, params, body }) => {
    if (!hasPermission(caller, 'instruct', config())) checkBatchRate(getPersonName(caller));
    return storeTranscript(context, caller, params.slug, body);
  });

  addRoute(app, 'POST /api/moods/:slug/history', ({ params, body }) =>
    storeHistory(context, params.slug, body.entries),
  );

  const shutdownController = new AbortController();
  app.addHook('preClose', async () => shutdownController.abort());

  // Verification and redaction are mutually exclusive: the former copies the record, and that copy must not outlive a
  // redaction.
  let isBusy = false;
  function runExclusive<T>(task: () => Promise<T>): Promise<T> {
    if (isBusy)
      throw new MagentaError('conflict', 'The record is being verified or redacted. Try again when that is done.');
    isBusy = true;
    return task().finally(() => {
      isBusy = false;
    });
  }

  addRoute(app, 'POST /api/verify', () =>
    runExclusive(async () => {
      const { events, faults } = await verifyRecord(record, shutdownController.signal);
      return { events, faults: [...faults, ...context.plugins.listFaults()] };
    }),
  );

  addRoute(app, 'POST /api/redact', ({ caller, body }) =>
    runExclusive(() => scrubSecret(context, getPersonName(caller), body.secret)),
  );

  addRoute(app, 'POST /api/backups/prepare', async () => {
    await Promise.all(workers.listKeepers().map((keeper) => keeper.request('run_maintenance', {})));
    return {};
  });
}
