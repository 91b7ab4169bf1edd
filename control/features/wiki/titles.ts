// Title completion and existence checks for the page, with a short timeout and a cache.

import { type MediaWiki, WikiApiError } from '../../../protocol/client/mediawiki.ts';
import { getErrorMessage, MagentaError } from '../../../protocol/errors.ts';
import { isValidWikiTitle, normalizeWikiTitle } from '../../../protocol/wiki/titles.ts';
import { minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { createWikiSession, listMissingTitles, listTitlesByPrefix } from './api-client.ts';
import { listLinkedTitles } from './link-queries.ts';

const requestTimeoutMs = 3000;
/** After a failure, no request is sent for this long. */
const cooldownMs = 30_000;
const maxConcurrentRequests = 12;
const maxSuggestions = 20;
const maxCacheSize = 20_000;
/** A red link prompts someone to create the page, so a `missing` result expires sooner. */
const cacheTtlMs = { present: 5 * minute, missing: 5000 };

export function createTitleLookup(context: Context) {
  const { config, clock, record, log } = context;
  const cache = new Map<string, { missing: boolean; until: number }>();
  let cachedApiUrl: string | undefined;
  let cooldownEndTime = 0;
  let activeRequestCount = 0;

  /** Clears the cache and the cooldown if `wiki.api` has changed. */
  function resetIfWikiChanged(): void {
    if (cachedApiUrl === config().wiki?.api) return;
    cachedApiUrl = config().wiki?.api;
    cache.clear();
    cooldownEndTime = 0;
  }

  async function queryWiki<T>(sendRequest: (wiki: MediaWiki) => Promise<T>): Promise<T> {
    if (clock.now() < cooldownEndTime || activeRequestCount >= maxConcurrentRequests)
      throw new MagentaError(
        'unreachable',
        'The wiki is overloaded or unreachable. Try again in a minute.',
        cooldownMs / 1000,
      );
    const wiki = createWikiSession(context, AbortSignal.timeout(requestTimeoutMs));
    activeRequestCount++;
    try {
      return await sendRequest(wiki);
    } catch (error) {
      // Any other API error is specific to one request. It starts no cooldown, or one user could disable lookups for
      // everyone.
      if (!(error instanceof WikiApiError) || error.reason === 'readapidenied') {
        if (clock.now() >= cooldownEndTime) log.warn(getErrorMessage(error));
        cooldownEndTime = clock.now() + cooldownMs;
      }
      throw error;
    } finally {
      activeRequestCount--;
    }
  }

  /** Returns the `titles` that have no page. Rejects with `unreachable` if the wiki does not respond. */
  async function listMissing(titles: string[]): Promise<string[]> {
    resetIfWikiChanged();
    if (cache.size > maxCacheSize) cache.clear();
    const entries = new Map(titles.filter(isValidWikiTitle).map((title) => [title, cache.get(title)]));
    const uncachedTitles = [...entries].flatMap(([title, entry]) => (entry && entry.until > clock.now() ? [] : title));
    const missingTitles =
      uncachedTitles.length > 0 ? await queryWiki((wiki) => listMissingTitles(wiki, uncachedTitles)) : [];
    for (const title of uncachedTitles) {
      const missing = missingTitles.includes(title);
      const entry = { missing, until: clock.now() + cacheTtlMs[missing ? 'missing' : 'present'] };
      for (const map of [entries, cache]) map.set(title, entry);
    }
    return titles.filter((title) => entries.get(title)?.missing ?? true);
  }

  /**
   * Returns the wiki's titles that start with `input`, and the linked titles that contain it. If the wiki is
   * unavailable, returns only the latter.
   */
  async function completeTitle(input: string): Promise<string[]> {
    resetIfWikiChanged();
    const linkedTitles = listLinkedTitles(record.sql, input);
    const prefix = normalizeWikiTitle(input);
    // The wiki's prefix search is case-sensitive after the first letter, and many titles are capitalized names.
    const prefixes = new Set(
      [prefix, prefix.replace(/ \p{Ll}/gu, (letter) => letter.toUpperCase())].filter(isValidWikiTitle),
    );
    try {
      const [missingTitles = [], ...results] = await Promise.all([
        listMissing(linkedTitles),
        ...[...prefixes].map((variant) => queryWiki((wiki) => listTitlesByPrefix(wiki, variant, maxSuggestions))),
      ]);
      const prefixMatches = results.flat();
      const existingLinked = linkedTitles.filter((title) => !missingTitles.includes(title));
      return [
        ...new Set([
          ...existingLinked.filter((title) => prefixMatches.includes(title)),
          ...prefixMatches,
          ...existingLinked,
        ]),
      ].slice(0, maxSuggestions);
    } catch (error) {
      if (error instanceof MagentaError) return linkedTitles;
      throw error;
    }
  }

  return { listMissing, completeTitle };
}
