// The team's MediaWiki: sign-in, links, tools, watched pages, deploy logs, and the extension's API.

import { resolveWikiConfig } from '../../../protocol/config/wiki.ts';
import type { Context } from '../../context.ts';
import type { Feature } from '../../http/feature.ts';
import type { SearchContext } from '../../memory/search-messages.ts';
import { wikiAccountProvider } from './accounts.ts';
import { startBlockPoller } from './block-poller.ts';
import { scrubDeployLogs } from './deploy-logs.ts';
import { addExtensionRoutes } from './extension-routes.ts';
import { addWikiLinkRoutes } from './link-routes.ts';
import { Purger } from './purger.ts';
import { addWikiSignIn } from './sign-in.ts';
import { createWikiTools } from './tools.ts';
import { createPageSource } from './watch-source.ts';

const feature: Feature<SearchContext & { enforceAccess(): void }> = {
  resolveConfig: ({ wiki }, expandVariables) => resolveWikiConfig(wiki, expandVariables),
  start(context) {
    const purger = new Purger(context);
    const stopPollingBlocks = startBlockPoller(context, context.enforceAccess);
    return {
      addRoutes(app) {
        addWikiSignIn(app, context);
        addWikiLinkRoutes(app, context);
        addExtensionRoutes(app, context);
      },
      tools: createWikiTools(context),
      hooks: {
        serverStarted: () => purger.purge('everything'),
        configChanged: () => purger.purge('everything'),
        statusChanged: () => purger.purge('status'),
        messagesChanged: (seqs) => purger.purgeMessages(seqs),
        describeServer({ mayRead }) {
          const { wiki } = context.config();
          return {
            wiki: mayRead && wiki ? { url: wiki.url, readable: wiki.api !== undefined } : undefined,
            wikiSignIn: wiki?.oauth && wiki.name,
          };
        },
      },
      close() {
        stopPollingBlocks();
        purger.close();
      },
    };
  },
};

export const wikiFeature = {
  ...feature,
  externalAccounts: wikiAccountProvider,
  scrubDeployLogs,
  createWatchSources: (context: Context) => ({ wiki: createPageSource(context) }),
};
