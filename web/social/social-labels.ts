// Labels and URLs for the social agent's page.
import type { Decision, DraftState, Hat, Platform, SignalOutcome } from '../../protocol/social/api.ts';

export const platformNames: Record<Platform, string> = { bluesky: 'Bluesky', moltbook: 'Moltbook' };

export const hatLabels: Record<Hat, { name: string; description: string }> = {
  bluesky: { name: 'Bluesky hat', description: 'Reading and posting among people.' },
  moltbook: { name: 'Moltbook hat', description: 'Reading and posting among agents.' },
  maintenance: { name: 'Maintenance hat', description: 'Tending its memory, and posting nothing.' },
  idle: { name: 'Idle hat', description: 'Only observing.' },
  none: { name: 'No hat', description: 'It has every tool.' },
};

export const outcomeLabels: Record<SignalOutcome, string> = {
  high_engagement: 'high engagement',
  low_engagement: 'low engagement',
  acknowledged: 'nothing to do',
  error: 'an error',
  skipped: 'skipped',
};

/** The CSS class of the tag for each draft state or decision verdict. */
export const stateTagClasses: Partial<Record<DraftState | Decision['verdict'], string>> = {
  awaiting: 'new',
  approved: 'success',
  published: 'success',
  act: 'success',
  failed: 'failed',
  rejected: 'failed',
};

/** Formats as "under a minute", "12m" or "2h 5m". */
export function formatApproximateDuration(milliseconds: number): string {
  const minutes = Math.round(milliseconds / 60_000);
  if (minutes < 60) return minutes < 1 ? 'under a minute' : `${minutes}m`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ''}`;
}

/** Returns the bsky.app URL of the post or account `target`, or undefined if `target` is not a Bluesky URI or DID. */
export function buildBlueskyUrl(target: string): string | undefined {
  const [, account, post] =
    /^(?:at:\/\/)?(did:[a-z]+:[\w.:%-]+)(?:\/app\.bsky\.feed\.post\/(\w[\w.:~-]*))?$/.exec(target) ?? [];
  return account && `https://bsky.app/profile/${account}${post ? `/post/${post}` : ''}`;
}
