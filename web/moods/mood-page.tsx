import { useEffect, useRef, useState } from 'preact/hooks';
import { getErrorCode } from '../../protocol/errors.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import { buildMoodUrl, buildPermalink } from '../app/route.ts';
import { Composer } from '../chat/composer.tsx';
import type { OpenMood } from '../chat/conversation.ts';
import { createMoodStore, type MoodStore } from '../chat/mood-store.ts';
import { FailedPosts } from '../chat/pending-posts.tsx';
import { ActivityLine } from '../turns/activity-line.tsx';
import { ErrorMessage, LoadErrorPanel, NotFoundPanel, SignInInstructions } from '../ui/fallbacks.tsx';
import { useAction, useDocumentTitle, useStore } from '../ui/hooks.ts';
import { WorkPanel } from '../work/work-panel.tsx';
import { MoodBar } from './mood-bar.tsx';
import { MoodDialog } from './mood-dialogs.tsx';
import { Timeline } from './timeline.tsx';

interface Props {
  store: MoodStore;
  targetId: string | undefined;
}

/** Reuses the store when `slug` changes because of a rename or a move, which preserves the scroll position. */
export function MoodPage({ slug, targetId }: { slug: string; targetId: string | undefined }) {
  const app = useApp();
  const previous = useRef<{ slug: string; store: MoodStore } | undefined>(undefined);
  const isSameMood = previous.current?.slug === slug || previous.current?.store.mood.peek()?.slug === slug;
  const store = (isSameMood && previous.current?.store) || createMoodStore(app, slug);
  previous.current = { slug, store };
  return <LiveMood key={store} store={store} targetId={targetId} />;
}

function LiveMood({ store, targetId }: Props) {
  useStore(() => store);
  const loadError = store.loadError.value;
  if (getErrorCode(loadError) === 'not_found') return <NotFoundPanel resourceName="Mood" />;
  if (loadError) return <LoadErrorPanel error={loadError} onRetry={store.start} />;
  return store.mood.value ? <LoadedMood store={store} mood={store.mood.value} targetId={targetId} /> : null;
}

/** Returns the props of a file drop target. Drops are ignored if `onFiles` is undefined. */
function useFileDrop(onFiles: ((files: FileList) => void) | undefined) {
  const [isDraggingOver, setIsDraggingOver] = useState(false);
  function handleDrag(event: DragEvent, isHovering: boolean): void {
    if (!onFiles || !event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setIsDraggingOver(isHovering);
    if (!isHovering) onFiles(event.dataTransfer.files);
  }
  return {
    'data-dropping': isDraggingOver,
    onDragOver: (event: DragEvent) => handleDrag(event, true),
    onDragLeave: () => setIsDraggingOver(false),
    onDrop: (event: DragEvent) => handleDrag(event, false),
  };
}

function LoadedMood({ store, mood, targetId }: Props & { mood: OpenMood }) {
  const { client, me, userName, permissions, router, getDraft, isWorkPanelOpen } = useApp();
  const { busy, failure, run } = useAction();
  const author = acceptsPosts(mood) ? userName.value : undefined;
  const isLocked = !!me.value?.az5;
  const dropProps = useFileDrop(author && !isLocked ? getDraft(mood.key).attachFiles : undefined);
  useDocumentTitle(mood.title);
  useEffect(() => {
    // The server also resolves previous slugs and other spellings, so replace the URL with the canonical one.
    if (location.pathname !== buildMoodUrl(mood.slug))
      router.navigate(buildMoodUrl(mood.slug) + location.hash, 'replaceState');
  }, [mood.slug]);

  const route = router.route.value;
  const citedSeq = route.page === 'mood' ? route.citedSeq : undefined;
  async function navigateToCitation(seq: number): Promise<void> {
    const [event] = (await client.events(mood.slug, { after: seq - 1, limit: 1, kinds: 'message' })).events;
    if (event?.seq !== seq) throw new Error(`#${seq} is no message of this Mood.`);
    if (router.route.peek() === route) router.navigate(buildPermalink(event), 'replaceState');
  }
  useEffect(() => void (citedSeq && run(() => navigateToCitation(citedSeq))), [route]);

  const readOnlyState = mood.archived
    ? { message: 'This Mood is archived.', buttonLabel: 'Unarchive', reopen: () => client.archive(mood.slug, false) }
    : { message: 'This thread is closed.', buttonLabel: 'Reopen', reopen: () => client.reopenThread(mood.slug) };

  return (
    <div class="mood">
      <div class="mood-main" {...dropProps}>
        <MoodBar store={store} mood={mood} onArchive={() => run(() => client.archive(mood.slug, true))} />
        <Timeline store={store} mood={mood} targetId={targetId} />
        <Announcer store={store} />
        <footer class="mood-footer">
          <ErrorMessage text={failure} />
          <ActivityLine store={store} mood={mood} />
          <FailedPosts mood={mood} />
          {author ? (
            <fieldset class="locked" disabled={isLocked}>
              <Composer store={store} mood={mood} author={author} />
            </fieldset>
          ) : (
            <div class="closed-composer">
              {acceptsPosts(mood) ? (
                <SignInInstructions purpose="post" />
              ) : (
                <p>{readOnlyState.message} It can be read, but not posted in.</p>
              )}
              {permissions.value.canManageMoods && (
                <button type="button" class="button" disabled={busy} onClick={() => run(readOnlyState.reopen)}>
                  {readOnlyState.buttonLabel}
                </button>
              )}
            </div>
          )}
        </footer>
      </div>
      {isWorkPanelOpen.value && permissions.value.canManageMoods && <WorkPanel store={store} mood={mood} />}
      <MoodDialog store={store} mood={mood} />
    </div>
  );
}

/**
 * Announces complete messages to screen readers. A live region on the timeline would also announce deltas and history.
 */
function Announcer({ store }: { store: MoodStore }) {
  const event = store.announcement.value;
  return (
    <div class="visually-hidden" aria-live="polite">
      {event && <p key={event.id}>{`${event.author}: ${event.text}`}</p>}
    </div>
  );
}
