// Ethereum block heights for messages.

import { resolveChainConfig } from '../../../protocol/config/chain.ts';
import type { Context } from '../../context.ts';
import type { Hooks } from '../../hooks.ts';
import type { Feature } from '../../http/feature.ts';
import type { LiveSubscribers } from '../../http/live-subscribers.ts';
import { startHeightResolver } from './height-resolver.ts';

export const heightsFeature: Feature<Context & { subscribers: LiveSubscribers; hooks: Hooks }> = {
  resolveConfig: ({ chain }, expandVariables) => resolveChainConfig(chain, expandVariables),
  start(context) {
    const { subscribers, hooks, config } = context;
    const resolver = startHeightResolver(context, (mood, signal) => {
      subscribers.sendSignal(mood, signal);
      if (signal.kind === 'heights') hooks.call('messagesChanged', Object.keys(signal.heights).map(Number));
    });
    return {
      hooks: {
        configChanged: resolver.handleConfigChange,
        describeServer: ({ mayRead }) => ({ chain: (mayRead && !!config().chain) || undefined }),
        listProblems: resolver.listProblems,
      },
      close: resolver.close,
    };
  },
};
