// Components and hooks that the lists on the social agent's page share.
import type { ComponentChildren } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import type { PageQuery } from '../../protocol/client/social.ts';
import { useApp } from '../app/app-context.ts';
import { ExternalLink } from '../ui/external-link.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { buildBlueskyUrl, stateTagClasses } from './social-labels.ts';
import { createPagedList, type SocialStore } from './social-store.ts';

/**
 * Refreshes the resource on mount and when `store.version`, the configuration, tab visibility or `dependencies` change.
 */
export function useSocialResource<Resource extends { refresh(): void }>(
  store: SocialStore,
  createResource: () => Resource,
  dependencies: unknown[] = [],
): Resource {
  const { configVersion, isTabVisible } = useApp();
  const resource = useMemo(createResource, []);
  useEffect(resource.refresh, [store.version.value, configVersion.value, isTabVisible.value, ...dependencies]);
  return resource;
}

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section class="page-section social-section" aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

interface PagedListProps<Item> {
  store: SocialStore;
  load(page: PageQuery): Promise<Item[]>;
  dependencies?: unknown[];
  pageSize?: number;
  emptyText: string;
  /** Returns a keyed `li`. */
  children(item: Item, index: number): ComponentChildren;
}

export function PagedList<Item>({
  store,
  load,
  dependencies,
  pageSize = 10,
  emptyText,
  children,
}: PagedListProps<Item>) {
  const { data, failure, loadMore } = useSocialResource(store, () => createPagedList(load, pageSize), dependencies);
  const { items, hasMore } = data.value ?? {};
  return (
    <>
      {items &&
        (items.length > 0 ? <ol class="listing">{items.map(children)}</ol> : <p class="empty-list">{emptyText}</p>)}
      <ErrorMessage text={failure.value} />
      {hasMore && (
        <button type="button" class="button small load-more" onClick={loadMore}>
          Show more
        </button>
      )}
    </>
  );
}

export const ItemHeading = ({
  title,
  state,
  at,
}: {
  title: string;
  state?: keyof typeof stateTagClasses;
  at: number;
}) => {
  const dateTime = new Date(at).toISOString();
  return (
    <p class="social-heading">
      <strong>{title}</strong> {state && <span class={`tag ${stateTagClasses[state] ?? ''}`}>{state}</span>}{' '}
      <time dateTime={dateTime}>{formatDateTime(dateTime)}</time>
    </p>
  );
};

/** Renders `text` in full and without Markdown, which could hide part of it. */
export const VerbatimText = ({ text }: { text: string }) => (
  <p class="verbatim" dir="auto">
    {text}
  </p>
);

/** Renders `label` and `text`, or nothing if `text` is empty. A Bluesky post or account is linked. */
export function LabelledValue({ label, text }: { label: string; text: string | undefined }) {
  if (!text) return null;
  const url = buildBlueskyUrl(text);
  return (
    <p class="labelled-value">
      <span>{label}</span> <bdi>{url ? <ExternalLink url={url}>{text}</ExternalLink> : text}</bdi>
    </p>
  );
}
