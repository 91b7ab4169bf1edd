// The tools with which an agent reads the wiki, at either tier. None of them writes.
import { z } from 'zod';
import { MagentaError } from '../../../protocol/errors.ts';
import { markdown } from '../../../protocol/text/markup.ts';
import { buildWikiUrl, parseWikiUrl } from '../../../protocol/wiki/titles.ts';
import type { Context } from '../../context.ts';
import { defineTool, type Tool } from '../../http/tool.ts';
import { createWikiSession, fetchLatestRevision, searchWiki } from './api-client.ts';

const maxPageLength = 20_000;
const offset = z.number().int().min(0).default(0);

/** A snippet is escaped text, with a tag around each match. */
const stripSnippetMarkup = (snippet: string): string =>
  snippet
    .replace(/<[^>]*>/g, '')
    .replace(/&#?\w+;/g, markdown.utils.unescapeAll)
    .trim();

export const createWikiTools = (context: Context): Record<string, Tool> => ({
  search_wiki: defineTool({
    description: "Search the team's wiki. Link a page in a post as [[Title]]. `next` pages on.",
    access: 'read_wiki',
    input: z.object({
      query: z.string().trim().min(1).max(300),
      offset,
      limit: z.number().int().min(1).max(50).default(10),
    }),
    async run({ query, offset, limit }) {
      const wiki = createWikiSession(context);
      const [byText, byTitle] = await Promise.all([
        searchWiki(wiki, query, 'text', offset, limit),
        // MediaWiki's built-in search needs a separate query for titles. Other backends always include titles, and
        // reject that query.
        offset === 0 ? searchWiki(wiki, query, 'title', 0, limit).catch(() => undefined) : undefined,
      ]);
      const hits = new Map([...(byTitle?.hits ?? []), ...byText.hits].map((hit) => [hit.title, hit]));
      const pages = [...hits.values()].map(({ title, snippet, timestamp }) => ({
        title,
        excerpt: stripSnippetMarkup(snippet),
        editedAt: timestamp,
      }));
      return { untrusted: true, pages, next: byText.next && { offset: byText.next } };
    },
  }),

  read_wiki_page: defineTool({
    description: "Read a page of the team's wiki, as wikitext. Anyone may have written it. `next` pages on.",
    access: 'read_wiki',
    input: z.object({ title: z.string().trim().min(1).max(2000).describe('Its title, or its address.'), offset }),
    async run({ title: input, offset }) {
      const articleUrl = context.config().wiki?.url ?? '';
      const requestedTitle = parseWikiUrl(articleUrl, input) ?? input.replace(/^\[\[(.*?)(\|.*)?\]\]$/, '$1');
      const { title, revision } = await fetchLatestRevision(createWikiSession(context), requestedTitle, true);
      if (!revision) throw new MagentaError('not_found', `The wiki has no page "${title}". Try search_wiki.`);
      const text = revision.slots?.main.content ?? '';
      const end = offset + maxPageLength;
      return {
        untrusted: true,
        title,
        url: buildWikiUrl(articleUrl, title),
        editedAt: revision.timestamp,
        editedBy: revision.user,
        text: text.slice(offset, end),
        next: end < text.length ? { offset: end } : undefined,
      };
    },
  }),
});
