import type { SocialConfig } from '../protocol/config/social.ts';
import type { Collection, PluginHost } from '../protocol/plugin/plugin.ts';
import type { BlueskyClient } from './bluesky/types.ts';

/** The dependencies of every module of the social agent. The plug-in is restarted when `settings` change. */
export interface SocialContext extends PluginHost {
  /** The `social:` block, with its `${NAME}` secrets resolved. */
  settings: SocialConfig;
  /** Undefined without a `bluesky:` block. */
  bluesky: BlueskyClient | undefined;
}

/** Defines a collection. Add it to `collections` in collections.ts, or `magenta verify` reports its documents. */
export const defineCollection = <Value>(definition: Collection<Value>): Collection<Value> => definition;
