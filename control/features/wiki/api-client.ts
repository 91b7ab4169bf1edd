// Reads the wiki anonymously, never as the bot, because the results become as public as a Mood.
import { z } from 'zod';
import { createMediaWiki, type MediaWiki } from '../../../protocol/client/mediawiki.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import type { Context } from '../../context.ts';

/** Creates an anonymous session. `wiki.api` is set by the operator, so it may be a private address. */
export function createWikiSession({ config, httpClient }: Context, signal?: AbortSignal): MediaWiki {
  const api = config().wiki?.api;
  if (!api) throw new MagentaError('bad_config', 'No wiki can be read. An admin can set wiki.api in magenta.yaml.');
  return createMediaWiki(api, (url, options) => httpClient(url, { ...options, signal, allowPrivate: true }));
}

const TitledItem = z.object({ title: z.string() });

const Revision = z.object({
  revid: z.number(),
  timestamp: z.string(),
  size: z.number(),
  // An admin of the wiki can hide each of these three.
  user: z.string().optional(),
  comment: z.string().optional(),
  slots: z.object({ main: z.object({ content: z.string().optional() }) }).optional(),
});

const Page = TitledItem.extend({
  missing: z.boolean().optional(),
  invalid: z.boolean().optional(),
  special: z.boolean().optional(),
  /** The title has no page, but has content: a system message, or a file from another wiki. */
  known: z.boolean().optional(),
  revisions: z.array(Revision).optional(),
});

// An interwiki title produces no entry in `pages`.
const PagesResponse = z.object({
  query: z.object({
    pages: z.array(Page).default([]),
    normalized: z
      .array(z.object({ from: z.string(), to: z.string(), fromencoded: z.boolean().optional() }))
      .default([]),
  }),
});

/** Those of `titles` that the wiki would show as red links. */
export async function listMissingTitles(wiki: MediaWiki, titles: string[]): Promise<string[]> {
  const { pages, normalized } = (await wiki.post({ action: 'query', titles }, PagesResponse)).query;
  const missingTitles = new Set(
    pages.flatMap((page) => ((page.missing && !page.known) || page.invalid ? page.title : [])),
  );
  const normalizedTitles = new Map(
    normalized.map(({ from, to, fromencoded }) => [fromencoded ? decodeURIComponent(from) : from, to]),
  );
  // The wiki reports Unicode normalization as a separate first step, so the mapping is applied twice.
  const normalizeTitle = (title: string) => normalizedTitles.get(title) ?? title;
  return titles.filter((title) => missingTitles.has(normalizeTitle(normalizeTitle(title))));
}

export async function listTitlesByPrefix(wiki: MediaWiki, prefix: string, limit: number): Promise<string[]> {
  const PrefixSearchResponse = z.object({ query: z.object({ prefixsearch: z.array(TitledItem) }) });
  const { query } = await wiki.get(
    { action: 'query', list: 'prefixsearch', pssearch: prefix, pslimit: limit },
    PrefixSearchResponse,
  );
  return query.prefixsearch.map(({ title }) => title);
}

/**
 * Fetches the newest revision of `title`, which is undefined for a missing page. `includeContent` also reads its text
 * and follows a redirect.
 */
export async function fetchLatestRevision(wiki: MediaWiki, title: string, includeContent = false) {
  const rvprop = ['ids', 'timestamp', 'size', 'user', 'comment', ...(includeContent ? ['content'] : [])];
  const parameters = { action: 'query', titles: [title], prop: 'revisions', rvslots: 'main', rvprop };
  const [page] = (await wiki.post(includeContent ? { ...parameters, redirects: 1 } : parameters, PagesResponse)).query
    .pages;
  if (!page || page.invalid || page.special)
    throw new MagentaError('bad_request', 'That is not the title of a page with text of its own on this wiki.');
  return { title: page.title, revision: page.revisions?.[0] };
}

const SearchResponse = z.object({
  continue: z.object({ sroffset: z.number() }).optional(),
  query: z.object({ search: z.array(TitledItem.extend({ snippet: z.string().default(''), timestamp: z.string() })) }),
});

export async function searchWiki(
  wiki: MediaWiki,
  searchText: string,
  field: 'title' | 'text',
  offset: number,
  limit: number,
) {
  const parameters = { srsearch: searchText, srwhat: field, srnamespace: '*', sroffset: offset, srlimit: limit };
  const response = await wiki.get(
    { action: 'query', list: 'search', srprop: ['snippet', 'timestamp'], ...parameters },
    SearchResponse,
  );
  return { hits: response.query.search, next: response.continue?.sroffset };
}
