// The messages that a wiki page lists.
import { type Listing, type ListingQuery, maxListingCount } from '../../../protocol/api/wiki-extension.ts';
import { normalizeWikiTitle } from '../../../protocol/wiki/titles.ts';
import type { SearchContext } from '../../memory/search-messages.ts';
import { getMoodBySlug } from '../../moods/moods.ts';
import { readEventsBySeq } from '../../record/events.ts';
import { buildExcerpt } from './excerpt.ts';

/**
 * Returns the seqs of the newest `limit` matches, newest first. A query by `pages` without `words` bypasses the search
 * queue.
 */
async function findNewestSeqs(
  { record: { sql }, searcher }: SearchContext,
  query: ListingQuery,
  limit: number,
): Promise<number[]> {
  const { author, words = '' } = query;
  const mood = query.mood ? getMoodBySlug(sql, query.mood.toLowerCase()).key : undefined;
  const pages = query.pages && [...new Set(query.pages.map(normalizeWikiTitle))];
  if (!pages || words) return searcher.searchSeqs({ q: words, author, mood, pages, limit });

  const linkQuery = `SELECT seq FROM wikilinks CROSS JOIN events e USING (seq) WHERE page = $page
    AND ($mood IS NULL OR e.mood = $mood) AND ($author IS NULL OR e.author = $author COLLATE NOCASE)
    ORDER BY seq DESC LIMIT $limit`;
  const rows = pages.flatMap((page) =>
    sql.all<{ seq: number }>(linkQuery, { page, mood: mood ?? null, author: author || null, limit }),
  );
  return [...new Set(rows.map(({ seq }) => seq))].sort((a, b) => b - a).slice(0, limit);
}

export async function listMessages(context: SearchContext, query: ListingQuery): Promise<Listing> {
  const { sql } = context.record;
  const maxCount = query.count ? maxListingCount : query.limit;
  const seqs = await findNewestSeqs(context, query, maxCount + 1);
  const terms = [...(query.words?.match(/[\p{L}\p{N}]+/gu) ?? []), ...(query.pages ?? [])];
  const messages = readEventsBySeq(sql, query.count ? [] : seqs.slice(0, maxCount))
    .filter((event) => event.kind === 'message')
    .filter(({ erased }) => !erased)
    .reverse()
    .map(({ id, mood, author, at, height, text }) => {
      const moodTitle = getMoodBySlug(sql, mood).title;
      return { id, mood, moodTitle, author, at, height, excerpt: buildExcerpt(text, terms) };
    });
  return { messages, count: Math.min(seqs.length, maxCount), more: seqs.length > maxCount };
}
