import type { SocialContext } from '../context.ts';
import { RefusalError } from '../tool.ts';
import type { BlueskyClient } from './types.ts';

/** Throws a `RefusalError` if the config has no `bluesky:` block. */
export function requireBlueskyClient({ bluesky }: SocialContext): BlueskyClient {
  if (!bluesky) throw new RefusalError('Your team has not set up Bluesky.');
  return bluesky;
}
