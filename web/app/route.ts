import type { SettingScope } from '../../protocol/api/agents.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { Event } from '../../protocol/events.ts';

export type SearchQuery = Omit<Parameters<Client['search']>[0], 'before' | 'limit'>;

const settingsTabs = ['history', 'moderation'] as const;
export type SettingsTab = (typeof settingsTabs)[number];

const socialTabs = ['decisions', 'memory'] as const;
export type SocialTab = (typeof socialTabs)[number];

export type Route =
  | { page: 'home' }
  | { page: 'mood'; slug: string; targetId: string | undefined; citedSeq?: number }
  | { page: 'memory'; slug: string }
  | { page: 'settings'; scope: SettingScope; tab: SettingsTab | undefined }
  | { page: 'social'; agent: string; tab: SocialTab | undefined }
  | { page: 'login'; code: string; refusalReason?: string }
  | { page: 'search'; query: SearchQuery }
  | { page: 'devices' | 'inbox' | 'status' | 'usage' }
  | { page: 'unknown' };

export function parseRoute({ pathname, search, hash }: Pick<URL, 'pathname' | 'search' | 'hash'>): Route {
  const path = pathname.replace(/\/$/, '');
  if (path === '' || path === '/moods') return { page: 'home' };
  if (path === '/login')
    return {
      page: 'login',
      code: hash.slice(1),
      refusalReason: new URLSearchParams(search).get('refused') ?? undefined,
    };
  if (path === '/devices') return { page: 'devices' };
  if (path === '/inbox') return { page: 'inbox' };
  if (path === '/status') return { page: 'status' };
  if (path === '/usage') return { page: 'usage' };
  const parameters = Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value));
  const { q = '', mood, author, heap, era, steps, agent, tab, view } = parameters;
  if (path === '/search') return { page: 'search', query: { q, mood, author, heap, era, steps: !!steps } };
  if (path === '/moods/settings') {
    return { page: 'settings', scope: { agent, mood }, tab: settingsTabs.find((knownTab) => knownTab === tab) };
  }
  const socialAgent = /^\/social\/([^/]+)$/.exec(path)?.[1];
  if (socialAgent) return { page: 'social', agent: socialAgent, tab: socialTabs.find((knownTab) => knownTab === tab) };
  const slug = /^\/moods\/([^/]+)$/.exec(path)?.[1];
  if (!slug) return { page: 'unknown' };
  if (view === 'memory') return { page: 'memory', slug };
  const citedSeq = Number(/^#n-(\d+)$/.exec(hash)?.[1]) || undefined;
  return { page: 'mood', slug, targetId: /^#m-(.+)$/.exec(hash)?.[1], citedSeq };
}

export const buildMoodUrl = (slug: string): string => `/moods/${slug}/`;

/** The DOM id of the timeline row of the event `id`, which is also the fragment of its permalink. */
export const buildRowId = (id: string): string => `m-${id}`;
export const buildPermalink = ({ mood, id }: { mood: string; id: string }): string =>
  `${buildMoodUrl(mood)}#${buildRowId(id)}`;

/** Builds an event's permalink. A step has no row of its own, so its link targets its turn. */
export const buildEventUrl = ({ kind, mood, id, turn }: Event): string =>
  buildPermalink({ mood, id: kind === 'message' || kind === 'turn_ended' ? id : (turn ?? id) });

/** Builds the link for a summary's citation of `seq`. The Mood page resolves it to the permalink. */
export const buildCitationUrl = (slug: string, seq: string): string => `${buildMoodUrl(slug)}#n-${seq}`;
export const buildMemoryUrl = (slug: string): string => `${buildMoodUrl(slug)}?view=memory`;

function appendQuery(path: string, query: object): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export const buildSearchUrl = (query: SearchQuery): string => appendQuery('/search', query);
export const buildSettingsUrl = (query: SettingScope & { tab?: SettingsTab }): string =>
  appendQuery('/moods/settings/', query);

export const buildSocialUrl = (agent: string, tab?: SocialTab): string => appendQuery(`/social/${agent}`, { tab });

export const isHttpUrl = (url: string): boolean => /^https?:\/\//i.test(url);
