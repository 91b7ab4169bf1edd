import { computed, signal } from '@preact/signals';
import type { Viewer } from '../../protocol/api/core.ts';
import type { Client } from '../../protocol/client/client.ts';
import { listSocialAgents } from '../../protocol/client/social.ts';
import { createDraftStore, type DraftStore } from './draft-store.ts';
import { createMissingPagesStore } from './missing-pages-store.ts';
import { createMoodListStore } from './mood-list-store.ts';
import { createOutboxStore } from './outbox-store.ts';
import { getPermissions } from './permissions.ts';
import { closeStaleNotifications } from './push.ts';
import { coalesceCalls, coalesceRequests, createResource } from './resource.ts';
import { createRouter } from './router.ts';

/**
 * Creates the state that lives as long as the tab: the route, the signed-in user, the Mood list, drafts and the outbox.
 */
export function createAppStore(client: Client) {
  const me = signal<Viewer>();
  const meError = signal<unknown>();
  const userName = computed(() => me.value?.person?.name);

  /** Text of edits that were neither saved nor cancelled, keyed by the message id and its `editedAt`. */
  const unsavedEdits = new Map<string, string>();

  async function refreshMe(): Promise<void> {
    try {
      const response = await client.me();
      if (response.redaction !== me.value?.redaction) unsavedEdits.clear();
      // Every message view subscribes to `me`, and each window focus refetches it, so skip an equal `response`.
      if (JSON.stringify(response) !== JSON.stringify(me.value)) me.value = response;
      meError.value = undefined;
    } catch (error) {
      meError.value = error;
    }
  }

  const outbox = createOutboxStore(client, userName, refreshMe);
  const drafts = new Map<string, DraftStore>();
  const unread = createResource(async () => {
    const { moods } = userName.value ? await client.unread() : { moods: [] };
    void closeStaleNotifications();
    return new Map(moods.map((counts) => [counts.key, counts]));
  });
  const socialAgentList = createResource(() => listSocialAgents(client));
  /** Incremented when a setting, an era, a ban or the AZ5 state may have changed in any Mood. */
  const configVersion = signal(0);
  const scheduleMeRefresh = coalesceCalls(refreshMe);
  const moods = createMoodListStore(client, userName, {
    onUnreadChange: unread.refresh,
    onConfigChange() {
      configVersion.value++;
      socialAgentList.refresh();
      scheduleMeRefresh();
    },
    onConnection(connected) {
      // The server also closes the socket when it signs this device out.
      void refreshMe();
      if (!connected) return;
      outbox.retryTransientFailures();
      socialAgentList.refresh();
      unread.refresh();
    },
  });

  const isTabVisible = signal(!document.hidden);
  document.addEventListener('visibilitychange', () => {
    isTabVisible.value = !document.hidden;
  });
  // Another tab or device may have signed this user in or out.
  addEventListener('focus', refreshMe);
  void refreshMe();

  return {
    client,
    me,
    userName,
    permissions: computed(() => getPermissions(me.value)),
    meError,
    refreshMe,
    router: createRouter(),
    outbox,
    missingPages: createMissingPagesStore(client),
    /** Sends one request at a time, so that a slow wiki cannot exhaust the browser's connections and block posts. */
    searchWikiTitles: coalesceRequests(client.titles),
    moods,
    unread,
    socialAgentList,
    configVersion,
    /** The number of unread inbox entries. */
    mentionCount: computed(() =>
      [...(unread.data.value?.values() ?? [])].reduce((sum, counts) => sum + counts.mentions, 0),
    ),
    isTabVisible,
    unsavedEdits,
    isWorkPanelOpen: signal(false),
    getDraft(moodKey: number): DraftStore {
      const storageKey = `draft/${userName.value}/${moodKey}/`;
      const draft = drafts.get(storageKey) ?? createDraftStore(client, storageKey);
      drafts.set(storageKey, draft);
      return draft;
    },
  };
}
export type AppStore = ReturnType<typeof createAppStore>;
