import { computed, signal } from '@preact/signals';
import type { MoodState } from '../../protocol/api/core.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { EventOf, Frame } from '../../protocol/events.ts';
import { createMutex } from '../../protocol/mutex.ts';
import type { AppStore } from '../app/app-store.ts';
import { createLiveStore, hasEventKind } from '../app/live-store.ts';
import { coalesceCalls } from '../app/resource.ts';
import { isUnaskedTurn } from '../app/unasked-turn.ts';
import {
  appendPage,
  applyChangeToEvents,
  applyFrame,
  applyHeights,
  type ChangeEvent,
  type Conversation,
  createConversation,
  findFirstUnreadId,
  hasNewer,
  isChangeEvent,
  pageSize,
  prependPage,
  replaceWithPage,
  trimOldestEvents,
} from './conversation.ts';
import { buildRows, buildStreamingRows } from './rows.ts';
import { createTypingStore } from './typing-store.ts';

/** Identifies the open dialog and its initial values. */
export type DialogRequest =
  | { kind: 'thread'; title?: string; sourceMessage?: EventOf<'message'> }
  | { kind: 'rename'; title?: string }
  | { kind: 'clone'; url?: string }
  | { kind: 'move' | 'close' | 'watchlist' | 'catch-up' | 'az5' }
  | { kind: 'delete' | 'react'; message: EventOf<'message'> };

/** Creates the store of the Mood `slug`. Its fields are separate signals, so that a delta rerenders only its block. */
export function createMoodStore({ client, me, permissions, unread }: AppStore, slug: string) {
  const fetchPageBefore = async (before: number) => (await client.events(slug, { before, limit: pageSize })).events;
  const fetchPageAfter = async (after: number) => (await client.events(slug, { after, limit: pageSize })).events;

  /** The latest message or turn end from the socket, announced to screen readers. */
  const announcement = signal<EventOf<'message' | 'turn_ended'>>();
  const typingStore = createTypingStore();
  /** The id of the message below the unread divider. */
  const firstUnreadId = signal<string>();
  /** Incremented at each edit and erasure, whose target may be a quoted message that is not loaded. */
  const editVersion = signal(0);
  const agents = signal<MoodState['agents']>([]);
  /** Each counter is incremented when that resource must be refetched. */
  const versions = { watches: signal(0), summary: signal(0) };
  const dialog = signal<DialogRequest>();
  /** The id of the message that is being edited. */
  const editingId = signal<string>();
  let readSeq = 0;
  /** Changes received while a page request is in flight. The response may predate them. */
  let concurrentChanges: ChangeEvent[] | undefined;

  /** Clears the announcement, dialog and editor that hold the previous text of the message `target`. */
  function clearStaleCopies({ kind, target }: ChangeEvent): void {
    if (kind === 'reaction') return;
    if (announcement.value?.seq === target) announcement.value = undefined;
    const request = dialog.value;
    const quotedMessage =
      request?.kind === 'thread' ? request.sourceMessage : request?.kind === 'delete' ? request.message : undefined;
    if (quotedMessage?.seq === target) dialog.value = undefined;
    if (events.value.some(({ id, erased }) => erased && id === editingId.value)) editingId.value = undefined;
  }

  const isUnaskedTurnEnd = (item: Frame[number]): boolean =>
    item.kind === 'turn_ended' &&
    events.value.some((event) => event.id === item.turn && event.kind === 'turn_started' && isUnaskedTurn(event));

  function updateUnreadDivider(state: Conversation): void {
    const person = me.value?.person;
    firstUnreadId.value = (person && findFirstUnreadId(state, readSeq, person.name)) ?? firstUnreadId.value;
  }

  const live = createLiveStore<Conversation>(client, {
    async load() {
      const mood = await client.mood(slug);
      const state = createConversation(mood, await fetchPageBefore(mood.seq + 1));
      readSeq = mood.read;
      agents.value = mood.agents;
      updateUnreadDivider(state);
      return { state, mood: mood.slug, after: mood.seq, signals: ['typing', 'heights'] };
    },
    reduce: applyFrame,
    onFrame(frame) {
      const textEvents = frame.filter((item) => item.kind === 'message' || item.kind === 'turn_ended');
      announcement.value = textEvents.findLast((event) => event.text && !isUnaskedTurnEnd(event)) ?? announcement.value;
      for (const change of frame.filter(isChangeEvent)) {
        concurrentChanges?.push(change);
        clearStaleCopies(change);
      }
      for (const { author } of textEvents) typingStore.removeName(author);
      if (hasEventKind(frame, 'edit', 'erasure')) editVersion.value++;
      if (hasEventKind(frame, 'mood_renamed', 'thread_moved')) refreshDirectory();
      if (hasEventKind(frame, 'turn_ended', 'session_dropped')) refreshAgents();
      if (hasEventKind(frame, 'watch_added', 'watch_removed', 'watch_changed')) versions.watches.value++;
      if (hasEventKind(frame, 'message', 'erasure', 'summary_requested', 'turn_ended')) versions.summary.value++;
    },
    onOpen: () => fetchMissingHeights(),
    onSignal(signal) {
      if (signal.kind === 'typing' && signal.name !== me.value?.person?.name) typingStore.addName(signal.name);
      if (signal.kind === 'heights') live.updateState((state) => applyHeights(state, signal.heights));
    },
  });
  const events = computed(() => live.state.value?.events ?? []);
  const rows = computed(() => buildRows(events.value, firstUnreadId.value));
  const blocks = computed(() => live.state.value?.blocks ?? []);
  const streamingReplies = computed(() => blocks.value.filter(({ of }) => of === 'message'));
  /** Changes when a reply starts or ends, but not at each delta. */
  const streamingReplyIds = computed(() => streamingReplies.value.map(({ block }) => block).join());
  const lastMessageSeq = computed(
    () => events.value.findLast(({ kind }) => kind === 'message' || kind === 'turn_ended')?.seq ?? 0,
  );

  const refreshDirectory = coalesceCalls(async () => {
    const { directory } = await client.mood(slug);
    live.updateState((state) => ({ ...state, mood: { ...state.mood, directory } }));
  });

  const fetchMissingHeights = coalesceCalls(async () => {
    if (!me.value?.chain) return;
    const eventsWithoutHeight = events.value.filter((event) => event.kind === 'message' && event.height === undefined);
    for (let next = eventsWithoutHeight[0]; next;) {
      const page = (await client.events(slug, { after: next.seq - 1, limit: pageSize, kinds: 'message' })).events;
      const heightEntries = page.flatMap((event) =>
        event.kind === 'message' && event.height ? [[event.seq, event.height]] : [],
      );
      live.updateState((state) => applyHeights(state, Object.fromEntries(heightEntries)));
      next = eventsWithoutHeight.find(({ seq }) => seq > (page.at(-1)?.seq ?? Infinity));
    }
  });

  const refreshAgents = coalesceCalls(async () => {
    agents.value = (await client.mood(slug)).agents;
  });

  const sendReadMark = coalesceCalls(async () => {
    if (!permissions.value.canEditOwnData) return;
    await client.markRead(slug, readSeq);
    unread.refresh();
  });

  /** If `isViewingEnd`, advances the read mark to `lastMessageSeq`. Otherwise updates the unread divider. */
  function updateReadState(isViewingEnd: boolean): void {
    if (!live.state.value || !me.value?.person || lastMessageSeq.value <= readSeq) return;
    if (isViewingEnd) {
      readSeq = lastMessageSeq.value;
      sendReadMark();
    } else updateUnreadDivider(live.state.value);
  }

  const isPaging = signal(false);
  const pagingFailure = signal<string>();
  const runExclusive = createMutex();

  /** Serializes page loads, so that each `loadPage` receives the state that the previous one produced. */
  function enqueuePaging(
    loadPage: (state: Conversation) => Promise<((state: Conversation) => Conversation) | undefined>,
  ) {
    return runExclusive(async () => {
      if (!live.state.value) return;
      isPaging.value = true;
      pagingFailure.value = undefined;
      const missedChanges: ChangeEvent[] = [];
      concurrentChanges = missedChanges;
      try {
        const transform = await loadPage(live.state.value);
        live.updateState((state) => {
          const nextState = transform?.(state);
          return nextState
            ? { ...nextState, events: missedChanges.reduce(applyChangeToEvents, nextState.events) }
            : state;
        });
      } catch (error) {
        pagingFailure.value = getErrorMessage(error);
      }
      concurrentChanges = undefined;
      isPaging.value = false;
    });
  }

  return {
    ...live,
    announcement,
    events,
    editVersion,
    versions,
    agents,
    refreshAgents,
    lastMessageSeq,
    updateReadState,
    typingNames: typingStore.names,
    dialog,
    createDialogOpener: (request: DialogRequest) => () => {
      dialog.value = request;
    },
    editingId,
    trimEvents: () => live.updateState(trimOldestEvents),
    isPaging,
    pagingFailure,
    mood: computed(() => live.state.value?.mood),
    rows,
    streamingRows: computed(() =>
      streamingReplyIds.value ? buildStreamingRows(streamingReplies.peek(), rows.value.at(-1)) : [],
    ),
    blocks,
    hasOlder: computed(() => live.state.value?.hasOlder ?? false),
    hasNewer: computed(() => !!live.state.value && hasNewer(live.state.value)),
    loadOlder: () =>
      enqueuePaging(async ({ events: [first] }) => {
        const older = await fetchPageBefore(first?.seq ?? 0);
        // If the range was trimmed during the request, prepending `older` would leave a gap.
        return (state) => (state.events[0]?.seq === first?.seq ? prependPage(state, older) : state);
      }),
    loadNewer: () =>
      enqueuePaging(async ({ events }) => {
        const newer = await fetchPageAfter(events.at(-1)?.seq ?? 0);
        return (state) => appendPage(state, newer);
      }),
    loadLatest: () =>
      enqueuePaging(async (current) => {
        if (!hasNewer(current)) return undefined;
        const latest = await fetchPageBefore(current.latestSeq + 1);
        return (state) => replaceWithPage(state, latest);
      }),
    /** Replaces the loaded range with the pages before and after the event `id`. */
    loadAround: (id: string) =>
      enqueuePaging(async ({ events }) => {
        if (events.some((event) => event.id === id)) return undefined;
        const { seq, mood } = await client.event(id);
        if (mood !== live.state.value?.mood.slug) throw new Error(`That message is in another Mood: ${mood}.`);
        const [before, after] = await Promise.all([fetchPageBefore(seq + 1), fetchPageAfter(seq)]);
        return (state) => appendPage(replaceWithPage(state, before), after);
      }),
  };
}
export type MoodStore = ReturnType<typeof createMoodStore>;
