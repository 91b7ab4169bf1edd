import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';

/**
 * A link to the wiki page `title`, red if the page does not exist. Without `href` (no wiki), it renders styled text.
 */
export function WikiLink({ title, href, children }: { title: string; href?: string; children: ComponentChildren }) {
  const { me, missingPages } = useApp();
  const isWikiReadable = me.value?.wiki?.readable;
  useEffect(() => (isWikiReadable ? missingPages.registerLink(title) : undefined), [title, isWikiReadable]);
  if (!href) {
    return (
      <span class="wikilink" title={title}>
        {children}
      </span>
    );
  }
  const isMissing = missingPages.titles.value.has(title);
  return (
    <a
      class={isMissing ? 'wikilink missing' : 'wikilink'}
      href={href}
      title={isMissing ? `${title} (no such page yet)` : title}
      target="_blank"
      rel="noopener noreferrer"
    >
      {children}
    </a>
  );
}
