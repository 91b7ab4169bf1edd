/** A scroll position within this distance of the end counts as the end. */
const endTolerancePx = 24;

/**
 * Preserves the scroll position of `scroller` while `content` changes: pinned to the end if it was there, and otherwise
 * relative to the top visible `[data-anchor]` element. Native scroll anchoring is disabled at offset 0, where history
 * loads.
 */
export function createScrollAnchor(scroller: HTMLElement, content: HTMLElement, onScroll: (isPinned: boolean) => void) {
  let isPinned = true;
  let lastScrollTop = 0;
  let anchor: { element: Element; offset: number } | undefined;

  const getOffset = (element: Element) => element.getBoundingClientRect().top - content.getBoundingClientRect().top;
  const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < endTolerancePx;

  function recordPosition(): void {
    // `content` can grow between a programmatic scroll and its event, so only an upward scroll unpins.
    isPinned = isAtEnd() || (isPinned && scroller.scrollTop >= lastScrollTop);
    lastScrollTop = scroller.scrollTop;
    const candidates = [...content.querySelectorAll('[data-anchor]')];
    const element = candidates.findLast((candidate) => getOffset(candidate) <= lastScrollTop) ?? candidates[0];
    anchor = element && { element, offset: getOffset(element) };
    onScroll(isPinned);
  }

  function restorePosition(): void {
    // The user may have scrolled since the last scroll event.
    if (scroller.scrollTop < lastScrollTop && !isAtEnd()) isPinned = false;
    const shift = anchor?.element.isConnected ? getOffset(anchor.element) - anchor.offset : 0;
    if (isPinned) scroller.scrollTop = scroller.scrollHeight;
    else if (shift !== 0) scroller.scrollTop += shift;
    recordPosition();
  }

  const resizeObserver = new ResizeObserver(restorePosition);
  resizeObserver.observe(scroller);
  resizeObserver.observe(content);
  scroller.addEventListener('scroll', recordPosition, { passive: true });

  return {
    /** Call after changing `content` and before the next paint. */
    restorePosition,
    /** Stops following the end until the user scrolls to it again. */
    unpin(): void {
      isPinned = false;
    },
    scrollToEnd(): void {
      scroller.scrollTop = scroller.scrollHeight;
      recordPosition();
    },
    scrollToElement(element: Element): void {
      isPinned = false;
      element.scrollIntoView({ block: 'center' });
      recordPosition();
    },
    stop(): void {
      resizeObserver.disconnect();
      scroller.removeEventListener('scroll', recordPosition);
    },
  };
}
export type ScrollAnchor = ReturnType<typeof createScrollAnchor>;
