import type { Event } from '../../protocol/events.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug } from '../moods/moods.ts';
import type { SearchParameters } from '../record/search.ts';
import type { Searcher } from '../record/searcher.ts';
import { getEra, getEraTimeRange } from './eras.ts';
import { getHeapById } from './heaps.ts';

export interface SearchContext extends Context {
  searcher: Searcher;
}

/**
 * Searches with `mood` as a slug, `heap` as an event id and `era` as a name. Returns no events if both `q` and `author`
 * are empty.
 */
export async function searchMessages(
  { record: { sql }, searcher }: SearchContext,
  {
    mood,
    heap,
    era,
    ...rest
  }: Omit<SearchParameters, 'mood' | 'timeRange' | 'pages'> & { mood?: string; era?: string },
): Promise<Event[]> {
  const parameters = {
    ...rest,
    mood: mood ? getMoodBySlug(sql, mood).key : undefined,
    heap: heap && getHeapById(sql, heap).id,
    timeRange: era ? getEraTimeRange(getEra(sql, era)) : undefined,
  };
  return parameters.q.trim() || parameters.author ? searcher.searchEvents(parameters) : [];
}
