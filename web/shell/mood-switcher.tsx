import { createPortal } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts, getAncestry, sortByLastActivity } from '../app/mood-list.ts';
import { buildMoodUrl, buildSearchUrl } from '../app/route.ts';
import { Dialog } from '../ui/dialog.tsx';
import { joinDetails } from '../ui/format.ts';
import { useListbox } from '../ui/listbox.tsx';
import { findBestMatches } from '../ui/text-matching.ts';

const maxResults = 8;
const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** A button that opens the Mood switcher. Ctrl+K or Cmd+K toggles it from any page. */
export function MoodSwitcher() {
  const [isOpen, setIsOpen] = useState(false);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (event.key?.toLowerCase() !== 'k' || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey)
        return;
      event.preventDefault();
      setIsOpen((wasOpen) => !wasOpen);
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <>
      <button
        type="button"
        class="shortcut"
        title="Go to a Mood"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setIsOpen(true)}
      >
        <span class="visually-hidden">Go to a Mood: </span>
        {isApple ? '⌘K' : 'Ctrl K'}
      </button>
      {/* A portal, because a narrow viewport hides the sidebar and its descendants. */}
      {isOpen && createPortal(<MoodSwitcherDialog onClose={() => setIsOpen(false)} />, document.body)}
    </>
  );
}

function MoodSwitcherDialog({ onClose }: { onClose(): void }) {
  const { moods, unread, router } = useApp();
  const [query, setQuery] = useState('');
  const getPriority = (mood: (typeof moods.all.value)[number]) =>
    Number(acceptsPosts(mood)) + Number(!!unread.data.value?.has(mood.key));
  const rankedMoods = sortByLastActivity(moods.all.value).sort((a, b) => getPriority(b) - getPriority(a));
  const moodOptions = findBestMatches(rankedMoods, query, ({ title, slug }) => [title, slug], maxResults).map(
    (mood) => {
      const ancestorTitles = getAncestry(moods.byKey.value, mood.thread?.parent).map(({ title }) => title);
      const state = mood.archived ? 'archived' : mood.thread?.closed && 'closed';
      return {
        label: mood.title,
        hint: joinDetails([ancestorTitles.join(' › '), state]),
        url: buildMoodUrl(mood.slug),
      };
    },
  );
  const searchOptions = query.trim()
    ? [{ label: `Search for “${query.trim()}”`, url: buildSearchUrl({ q: query }) }]
    : [];
  const listbox = useListbox('Moods', [...moodOptions, ...searchOptions], query, ({ url }) => {
    onClose();
    router.navigate(url);
  });
  return (
    <Dialog title="Go to" variant="picker" onClose={onClose}>
      <input
        {...listbox.inputProps}
        role="combobox"
        aria-expanded={!!listbox.element}
        aria-label="Go to a Mood, or search"
        placeholder="Go to a Mood, or search"
        autocomplete="off"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={listbox.handleKey}
      />
      {listbox.element}
    </Dialog>
  );
}
