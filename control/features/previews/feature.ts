// Dev servers in the workbench, and access to them and to code-server.

import { type Context, runInBackground } from '../../context.ts';
import type { Hooks } from '../../hooks.ts';
import type { Feature } from '../../http/feature.ts';
import type { Workers } from '../../workers/workers.ts';
import { addEmbeddedProxy } from './embedded-proxy.ts';
import { SiteResolver, type Upstreams } from './hostnames.ts';
import { PreviewAuthorizer } from './preview-authorizer.ts';
import { Previews } from './previews.ts';
import { addPreviewRoutes } from './routes.ts';
import tables from './tables.ts';
import { createPreviewTools } from './tools.ts';

interface PreviewsContext extends Context {
  workers: Workers;
  hooks: Hooks;
  upstreams: Upstreams | undefined;
  isProxied: boolean;
  getServerUrl(): string;
}

export const previewsFeature: Feature<PreviewsContext> = {
  tables,
  start(context) {
    const { workers, hooks } = context;
    const sites = new SiteResolver(context, context.getServerUrl, context.upstreams);
    const previews = new Previews(context, workers, sites, (list) => hooks.call('updateStatus', { previews: list }));
    const authorizer = new PreviewAuthorizer({ ...context, sites, previews });
    return {
      addInterceptors(app) {
        if (!context.isProxied) addEmbeddedProxy(app, sites, authorizer);
      },
      addRoutes: (app) => addPreviewRoutes(app, { ...context, previews, sites, authorizer }),
      tools: createPreviewTools(context, previews),
      hooks: {
        serverStarted: () => previews.publishStatus(),
        describeServer: ({ mayRunCode }) => ({ code: mayRunCode ? sites.findCodeServerUrl() : undefined }),
        accessChanged: () => runInBackground(context, authorizer.closeUnauthorized()),
        revokeAccess: (tx, mayRunCode) => previews.stopUnauthorized(tx, mayRunCode),
        releaseThreads: (threadKeys, author) => previews.stopInMoods(threadKeys, author),
        keeperConnected: () => previews.handleKeeperConnected(),
        previewReady: (id) => previews.markReady(id),
        previewExited: (id, description) => previews.markExited(id, description),
      },
    };
  },
};
