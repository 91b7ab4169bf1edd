import type { ComponentChildren } from 'preact';
import { buildMoodUrl } from '../app/route.ts';
import { Icon } from './icon.tsx';

interface Props {
  title: string;
  /** A link to the parent page. */
  breadcrumb?: ComponentChildren;
  children?: ComponentChildren;
}

/** The page's header. On a phone the Mood list is a separate screen, which the back link opens. */
export const TopBar = ({ title, breadcrumb, children }: Props) => (
  <header class="top-bar">
    <a class="icon-button back" href="/moods/" aria-label="All Moods">
      <Icon name="back" />
    </a>
    <div class="titles">
      {breadcrumb}
      <h1 class="truncated" dir="auto">
        {title}
      </h1>
    </div>
    {children}
  </header>
);

/** The scrollable body of a page. */
export const PageBody = ({ children }: { children: ComponentChildren }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take focus to scroll by keyboard.
  <div class="page-body" tabIndex={0}>
    {children}
  </div>
);

/** A `TopBar` breadcrumb that links to the Mood `slug`. */
export const MoodBreadcrumb = ({ slug, title }: { slug: string; title: string | undefined }) => (
  <a class="parent truncated" dir="auto" href={buildMoodUrl(slug)}>
    {title}
  </a>
);
