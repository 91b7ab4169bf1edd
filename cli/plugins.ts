// The plug-ins that are passed to control. Each one's code is imported only if an agent configures it.

import { resolveSocialSecrets, type SocialConfig } from '../protocol/config/social.ts';
import type { PluginSource } from '../protocol/plugin/plugin.ts';
import { socialRoutes } from '../protocol/social/api.ts';
import { memoryRoutes } from '../protocol/social/memory-api.ts';

export const socialPlugin: PluginSource<SocialConfig> = {
  name: 'social',
  routes: { ...socialRoutes, ...memoryRoutes },
  resolveSettings: (agent, reveal) => agent.social && resolveSocialSecrets(agent.social, reveal),
  start: async (host, settings) => (await import('../social/plugin.ts')).startSocialPlugin(host, settings),
};

export const plugins: PluginSource[] = [socialPlugin];
