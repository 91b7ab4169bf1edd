import { signal } from '@preact/signals';
import { parseRoute } from './route.ts';

/** Keeps `route` equal to the location, and handles clicks on links to the page's own routes without a reload. */
export function createRouter() {
  const route = signal(parseRoute(location));
  /** Incremented at each handled link click, including a click on a link to the current URL. */
  const linkClickCount = signal(0);
  const syncRoute = () => {
    route.value = parseRoute(location);
  };

  function navigate(url: string, historyMethod: 'pushState' | 'replaceState' = 'pushState'): void {
    history[historyMethod](null, '', url);
    syncRoute();
  }

  addEventListener('popstate', syncRoute);
  addEventListener('click', (event) => {
    const link = event.target instanceof Element ? event.target.closest('a') : null;
    if (!link || link.target || link.origin !== location.origin || parseRoute(link).page === 'unknown') return;
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.href, link.href === location.href ? 'replaceState' : 'pushState');
    linkClickCount.value++;
  });

  return { route, linkClickCount, navigate };
}
