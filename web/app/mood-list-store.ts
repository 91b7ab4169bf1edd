import { computed, type ReadonlySignal, signal } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import type { Event, EventKind } from '../../protocol/events.ts';
import { createLiveStore, hasEventKind } from './live-store.ts';
import { type MoodListItem, moodListKinds, reduceMoodList, slugChangeKinds, toMoodListItem } from './mood-list.ts';
import { isUnaskedTurn } from './unasked-turn.ts';

interface Listeners {
  /** Called when the unread counts may have changed. */
  onUnreadChange(): void;
  /** Called when a setting, an era, a ban or the AZ5 state may have changed, and after a redaction. */
  onConfigChange(): void;
  onConnection(connected: boolean): void;
}

const configChangeKinds: EventKind[] = ['setting_changed', 'era_named', 'ban', 'az5', 'redaction'];

export function createMoodListStore(
  client: Client,
  userName: ReadonlySignal<string | undefined>,
  { onUnreadChange, onConfigChange, onConnection }: Listeners,
) {
  /** Incremented when a message in any Mood may have been edited or erased. */
  const editVersion = signal(0);
  const turnEndVersion = signal(0);
  const unaskedTurnIds = new Set<string | undefined>();

  /** Returns false for the start and the end of an unasked turn, which must not change a Mood's `working` agents. */
  function affectsList(event: Event): boolean {
    if (event.kind === 'turn_started' && isUnaskedTurn(event)) unaskedTurnIds.add(event.id);
    return event.kind === 'turn_ended' ? !unaskedTurnIds.delete(event.turn) : !unaskedTurnIds.has(event.id);
  }

  const live = createLiveStore<MoodListItem[]>(client, {
    kinds: [...moodListKinds, ...configChangeKinds, 'edit', 'erasure', 'card', 'card_settled'],
    async load() {
      const { moods, seq } = await client.moods();
      unaskedTurnIds.clear();
      if (live.state.peek()) editVersion.value++;
      onUnreadChange();
      onConfigChange();
      return { state: moods.map(toMoodListItem), after: seq, signals: userName.value ? ['read'] : undefined };
    },
    reduce: (moods, frame) =>
      frame
        .filter((item) => item.kind !== 'delta')
        .filter(affectsList)
        .reduce(reduceMoodList, moods),
    onFrame(frame) {
      if (hasEventKind(frame, 'turn_ended')) turnEndVersion.value++;
      if (hasEventKind(frame, 'edit', 'erasure')) editVersion.value++;
      if (hasEventKind(frame, ...configChangeKinds)) onConfigChange();
      if (hasEventKind(frame, ...slugChangeKinds)) void live.start();
      else if (frame.some(({ kind }) => kind !== 'turn_started')) onUnreadChange();
    },
    onSignal: onUnreadChange,
    onConnection,
  });
  const all = computed(() => live.state.value ?? []);
  const bySlug = computed(() => new Map(all.value.map((mood) => [mood.slug, mood])));
  return {
    ...live,
    all,
    editVersion,
    turnEndVersion,
    byKey: computed(() => new Map(all.value.map((mood) => [mood.key, mood]))),
    bySlug,
    getTitle: (slug: string | undefined) => (slug ? (bySlug.value.get(slug)?.title ?? slug) : undefined),
  };
}
