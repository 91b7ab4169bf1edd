import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { buildRowId } from '../app/route.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { SendingPosts } from '../chat/pending-posts.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { Icon } from '../ui/icon.tsx';
import { RowView } from './row-view.tsx';
import { createScrollAnchor, type ScrollAnchor } from './scroll-anchor.ts';

/** The next page is fetched when the viewport is within this distance of either end of the loaded range. */
const prefetchDistancePx = 600;

interface Props {
  store: MoodStore;
  mood: OpenMood;
  /** The event id of the current permalink. */
  targetId: string | undefined;
}

export function Timeline({ store, mood, targetId }: Props) {
  const { outbox, router, isTabVisible } = useApp();
  const scrollerRef = useRef<HTMLElement>(null);
  const contentRef = useRef<HTMLDivElement>(null);
  const scrollAnchor = useRef<ScrollAnchor | undefined>(undefined);
  const isJumping = useRef(false);
  const [isAtEnd, setIsAtEnd] = useState(false);
  const [completedJump, setCompletedJump] = useState<{ id: string | undefined }>();
  const rows = store.rows.value;

  function loadAdjacentPage(): void {
    if (!scrollerRef.current || isJumping.current || store.isPaging.value || store.pagingFailure.value) return;
    const { scrollTop, scrollHeight, clientHeight } = scrollerRef.current;
    if (store.hasOlder.value && scrollTop < prefetchDistancePx) void store.loadOlder();
    else if (store.hasNewer.value && scrollHeight - scrollTop - clientHeight < prefetchDistancePx)
      void store.loadNewer();
  }

  /** Scrolls to the message `id`, or to the latest event. Prefetching is suspended until the jump completes. */
  async function jumpTo(id?: string): Promise<void> {
    isJumping.current = true;
    await (id ? store.loadAround(id) : store.loadLatest());
    setCompletedJump({ id });
  }

  useLayoutEffect(() => {
    if (!scrollerRef.current || !contentRef.current) return undefined;
    scrollAnchor.current = createScrollAnchor(scrollerRef.current, contentRef.current, (reachedEnd) => {
      setIsAtEnd(reachedEnd);
      // Do not pin to the end of a historical range: that would page through all newer events.
      if (store.hasNewer.value) scrollAnchor.current?.unpin();
      else if (reachedEnd) store.trimEvents();
      loadAdjacentPage();
    });
    const unreadDivider = !targetId && document.getElementById('m-unread');
    if (unreadDivider) scrollAnchor.current.scrollToElement(unreadDivider);
    return scrollAnchor.current.stop;
  }, []);

  useLayoutEffect(() => {
    if (!completedJump) return;
    isJumping.current = false;
    const row = completedJump.id && document.getElementById(buildRowId(completedJump.id));
    if (row) scrollAnchor.current?.scrollToElement(row);
    else if (!completedJump.id) scrollAnchor.current?.scrollToEnd();
  }, [completedJump]);

  useLayoutEffect(() => scrollAnchor.current?.restorePosition(), [rows, store.isPaging.value]);

  useEffect(() => {
    if (targetId) void jumpTo(targetId);
  }, [targetId, router.linkClickCount.value]);

  const isViewingEnd = isAtEnd && isTabVisible.value && !store.hasNewer.value;
  useEffect(
    () => store.updateReadState(isViewingEnd && !isJumping.current),
    [isViewingEnd, store.lastMessageSeq.value, completedJump],
  );

  const sendingNonce = outbox.posts.value.findLast((post) => post.mood.key === mood.key && !post.failure)?.nonce;
  useLayoutEffect(() => {
    if (sendingNonce) void jumpTo();
  }, [sendingNonce]);

  /** Unpins when the user expands a row, so that it stays in view. A running turn stays pinned, to follow its steps. */
  function onClick({ target: clicked }: Event): void {
    if (clicked instanceof Element && clicked.closest('details:not(.running) > summary, .dot'))
      scrollAnchor.current?.unpin();
  }

  return (
    <div class="timeline">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take focus to scroll by keyboard. */}
      <section ref={scrollerRef} class="scroller" aria-label="Conversation" tabIndex={0} onClickCapture={onClick}>
        <div ref={contentRef} class="rows">
          {store.hasOlder.value ? (
            <p class="paging-indicator">Loading earlier messages…</p>
          ) : (
            <TimelineStart mood={mood} />
          )}
          {[...rows, ...(store.hasNewer.value ? [] : store.streamingRows.value)].map((row) => (
            <RowView key={row.key} row={row} store={store} isTarget={row.key === targetId} />
          ))}
          {store.hasNewer.value ? (
            <p class="paging-indicator">Loading later messages…</p>
          ) : (
            <SendingPosts store={store} mood={mood} />
          )}
        </div>
      </section>
      {store.pagingFailure.value && (
        <div class="floating paging-failure">
          <ErrorMessage text={store.pagingFailure.value} />
          <button
            type="button"
            class="button small"
            onClick={() => {
              store.pagingFailure.value = undefined;
              loadAdjacentPage();
            }}
          >
            Continue
          </button>
        </div>
      )}
      {(!isAtEnd || store.hasNewer.value) && (
        <button type="button" class="button floating latest" onClick={() => jumpTo()}>
          <Icon name="down" />
          Latest
        </button>
      )}
    </div>
  );
}

const TimelineStart = ({ mood }: Pick<Props, 'mood'>) => (
  <div class="timeline-start">
    <h2 dir="auto">{mood.title}</h2>
    {mood.thread ? (
      <p>
        This is the start of the thread. Its changes to a repo go on the branch <code>{mood.thread.branch}</code>
      </p>
    ) : (
      <p>
        This is the start of the Mood. An agent that is mentioned here works in <code>{mood.directory}</code>
      </p>
    )}
  </div>
);
