// Imports of history, `magenta verify` and `magenta redact`.
import type { Feature } from '../../http/feature.ts';
import { type ArchiveContext, addArchiveRoutes } from './routes.ts';

export const createArchiveFeature = ({
  scrubDeployLogs,
}: Pick<ArchiveContext, 'scrubDeployLogs'>): Feature<Omit<ArchiveContext, 'scrubDeployLogs'>> => ({
  start: (context) => ({ addRoutes: (app) => addArchiveRoutes(app, { ...context, scrubDeployLogs }) }),
});
