// The page that lists a Mood's heaps and the server's eras, with links to search each.
import { useState } from 'preact/hooks';
import type { HeapList } from '../../protocol/api/agents.ts';
import { useApp } from '../app/app-context.ts';
import { buildSearchUrl } from '../app/route.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAsyncData, useDocumentTitle } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { findNextCursor } from '../ui/paging.ts';
import { MoodBreadcrumb, PageBody, TopBar } from '../ui/top-bar.tsx';
import { Eras } from './eras.tsx';
import { SearchResult } from './search-results.tsx';
import './memory.css';

export function MemoryPage({ slug }: { slug: string }) {
  const { client, moods } = useApp();
  const { data, failure } = useAsyncData(() => client.heaps(slug), [slug]);
  useDocumentTitle('Heaps and eras');
  const breadcrumb = <MoodBreadcrumb slug={slug} title={moods.getTitle(slug)} />;
  return (
    <>
      <TopBar title="Heaps and eras" breadcrumb={breadcrumb} />
      <PageBody>
        <Eras />
        <section class="page-section memory" aria-label="Heaps">
          <h2>Heaps</h2>
          <p class="hint">
            A heap is one context window of an agent here: from a session's start or a compaction to the next.
          </p>
          <ErrorMessage text={failure} />
          {data && (
            <ul class="listing">
              {data.heaps.length === 0 && <li class="muted">No agent has had a session here.</li>}
              {data.heaps.map((heap) => (
                <HeapItem key={heap.id} heap={heap} />
              ))}
            </ul>
          )}
        </section>
      </PageBody>
    </>
  );
}

const heapStartLabels = { new: 'new session', fork: 'forked session', compaction: 'after a compaction' };

function HeapItem({ heap: { id, mood, agent, tier, start, at } }: { heap: HeapList['heaps'][number] }) {
  const summary = (
    <span>
      <strong>{agent}</strong> {heapStartLabels[start]} · {formatDateTime(at)}{' '}
      {tier === 'look' && <span class="tag">look only</span>}
    </span>
  );
  return (
    <li>
      <Disclosure class="period" summary={summary}>
        {() => (
          <>
            <a class="button small" href={buildSearchUrl({ q: '', mood, heap: id, steps: true })}>
              <Icon name="search" />
              Search this heap
            </a>
            <div class="search-results">
              <HeapEvents id={id} />
            </div>
          </>
        )}
      </Disclosure>
    </li>
  );
}

const pageSize = 50;

function HeapEvents({ id, after }: { id: string; after?: number }) {
  const { client, moods } = useApp();
  const { data, failure } = useAsyncData(() => client.heap(id, { after, limit: pageSize }), [moods.editVersion.value]);
  const [showsNextPage, setShowsNextPage] = useState(false);
  if (!data) return <ErrorMessage text={failure} />;
  const lastSeq = findNextCursor(data.events, pageSize);
  return (
    <>
      {data.events.map(
        (event) => event.text && <SearchResult key={event.id} event={event} query="" isUnread={false} />,
      )}
      {lastSeq && showsNextPage && <HeapEvents id={id} after={lastSeq} />}
      {lastSeq && !showsNextPage && (
        <button type="button" class="button load-more" onClick={() => setShowsNextPage(true)}>
          Show later
        </button>
      )}
    </>
  );
}
