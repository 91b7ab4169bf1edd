import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { limits } from '../../protocol/limits.ts';
import { useApp } from '../app/app-context.ts';
import { buildSearchUrl, type SearchQuery } from '../app/route.ts';
import { useAsyncData, useDocumentTitle } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { MoodSelect } from '../ui/mood-select.tsx';
import { TopBar } from '../ui/top-bar.tsx';
import { SearchResults } from './search-results.tsx';

const debounceMs = 150;

/** The URL holds all of `query`, so navigating back from a message restores the results. */
export function SearchPage({ query }: { query: SearchQuery }) {
  const { client, me, router } = useApp();
  const [inputText, setInputText] = useState(query.q);
  const inputRef = useRef<HTMLInputElement>(null);
  const updateQuery = (changes: Partial<SearchQuery>) =>
    router.navigate(buildSearchUrl({ ...query, q: inputText, ...changes }), 'replaceState');
  const eras = useAsyncData(client.eras, []).data?.eras ?? [];
  useDocumentTitle('Search');
  useLayoutEffect(() => inputRef.current?.focus(), []);
  useLayoutEffect(() => setInputText(query.q), [query.q]);
  useEffect(() => {
    if (inputText === query.q) return undefined;
    const timer = setTimeout(updateQuery, debounceMs, {});
    return () => clearTimeout(timer);
  }, [inputText, query]);

  return (
    <>
      <TopBar title="Search" />
      <div class="page-body">
        <search class="filters">
          <input
            ref={inputRef}
            type="search"
            aria-label="Words to find"
            placeholder='Words, or a "whole phrase"'
            maxLength={limits.searchCharacters}
            value={inputText}
            onInput={(event) => setInputText(event.currentTarget.value)}
          />
          <MoodSelect slug={query.mood} onChange={(mood) => updateQuery({ mood, heap: undefined })} />
          <select
            aria-label="Author"
            value={query.author ?? ''}
            onChange={(event) => updateQuery({ author: event.currentTarget.value })}
          >
            <option value="">From anyone</option>
            {me.value?.members.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          {eras.length > 0 && (
            <select
              aria-label="Era"
              value={query.era ?? ''}
              onChange={(event) => updateQuery({ era: event.currentTarget.value })}
            >
              <option value="">In all eras</option>
              {eras.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          )}
          {query.heap && (
            <button
              type="button"
              class="button"
              title="Search beyond this heap"
              onClick={() => updateQuery({ heap: undefined })}
            >
              In one heap
              <Icon name="close" />
            </button>
          )}
          <label class="checkbox">
            <input
              type="checkbox"
              checked={query.steps}
              onChange={(event) => updateQuery({ steps: event.currentTarget.checked })}
            />
            Include agents' steps
          </label>
        </search>
        <section class="search-results" aria-label="Results">
          {query.q.trim() || query.author ? (
            <SearchResults
              load={(page) => client.search({ ...query, ...page })}
              dependencies={[buildSearchUrl(query)]}
              query={query.q}
              emptyText="Nothing matches. Every word must be there in full, so try fewer."
            />
          ) : (
            <p class="empty">Everything that was said is here to be found.</p>
          )}
        </section>
      </div>
    </>
  );
}
