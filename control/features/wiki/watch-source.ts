// The source for a page of the team's wiki. `target` is [[Title]]. The page's text is never read.

import type { Config } from '../../../protocol/config/config.ts';
import { truncateText } from '../../../protocol/limits.ts';
import { buildWikiUrl } from '../../../protocol/wiki/titles.ts';
import { minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { createWikiSession, fetchLatestRevision } from './api-client.ts';

interface WikiPageReading {
  /** Undefined if the page does not exist. */
  last?: { revision: number; by: string; summary: string; bytes: number };
}

const parseTitle = (target: string): string => target.slice(2, -2);

export const createPageSource = (context: Context) => ({
  async read({ target }: { target: string }): Promise<WikiPageReading> {
    const { revision } = await fetchLatestRevision(createWikiSession(context), parseTitle(target));
    if (!revision) return {};
    const { revid, user = 'someone', comment = '', size } = revision;
    return { last: { revision: revid, by: user, summary: truncateText(comment, 200), bytes: size } };
  },
  formatStatus: ({ last }: WikiPageReading) => (last ? `last edited by ${last.by}` : 'no such page'),
  describeChange(target: string, { last: previous }: WikiPageReading, { last: current }: WikiPageReading) {
    if (previous?.revision === current?.revision) return undefined;
    if (!current) return `${target} was deleted`;
    const byteDelta = current.bytes - (previous?.bytes ?? 0);
    const description = `${previous ? 'edited' : 'created'} by ${current.by} (${byteDelta < 0 ? '' : '+'}${byteDelta} bytes)`;
    return `${target} was ${description}${current.summary && `: ${JSON.stringify(current.summary)}`}`;
  },
  getNextCheckTime: () => context.clock.now() + 2 * minute,
  buildUrl: (target: string, { wiki }: Config) => wiki && buildWikiUrl(wiki.url, parseTitle(target)),
});
