import type { Mood } from '../../protocol/api/core.ts';
import type { Event, EventKind } from '../../protocol/events.ts';

export type ThreadInfo = Pick<NonNullable<Mood['thread']>, 'parent' | 'branch' | 'closed'>;

export type MoodListItem = Pick<Mood, 'key' | 'slug' | 'title' | 'archived' | 'lastAt' | 'working'> & {
  thread: ThreadInfo | undefined;
};

/** Events of these kinds carry a slug that the list does not have yet, so they trigger a reload of the list. */
export const slugChangeKinds: EventKind[] = ['mood_renamed', 'thread_moved'];

/** The event kinds that change the Mood list. */
export const moodListKinds: EventKind[] = [
  ...slugChangeKinds,
  'mood_created',
  'mood_archived',
  'thread_closed',
  'thread_reopened',
  'turn_started',
  'turn_ended',
  'message',
];

export const getThreadInfo = ({ thread }: Mood): ThreadInfo | undefined =>
  thread && { parent: thread.parent, branch: thread.branch, closed: thread.closed };

export function toMoodListItem(mood: Mood): MoodListItem {
  const { key, slug, title, archived, lastAt, working } = mood;
  return { key, slug, title, archived, lastAt, working, thread: getThreadInfo(mood) };
}

export function reduceThreadInfo(thread: ThreadInfo | undefined, event: Event): ThreadInfo | undefined {
  if (!thread) return undefined;
  if (event.kind === 'thread_moved') return { ...thread, parent: event.parent, branch: event.branch };
  if (event.kind === 'thread_closed') return { ...thread, closed: true };
  if (event.kind === 'thread_reopened') return { ...thread, closed: false };
  return thread;
}

function getItemChanges(mood: MoodListItem, event: Event): Partial<MoodListItem> {
  const otherAgents = mood.working.filter((agent) => agent !== event.author);
  if (event.kind === 'message') return { lastAt: event.at };
  if (event.kind === 'mood_archived') return { archived: event.archived };
  if (event.kind === 'turn_started') return { working: [...otherAgents, event.author] };
  if (event.kind === 'turn_ended') return { working: otherAgents };
  return { thread: reduceThreadInfo(mood.thread, event) };
}

export function reduceMoodList(moods: MoodListItem[], event: Event): MoodListItem[] {
  if (event.kind === 'mood_created') {
    const { seq: key, mood: slug, text: title, at: lastAt } = event;
    const thread = event.thread && { parent: event.thread.parent, branch: event.thread.branch, closed: false };
    return [{ key, slug, title, archived: false, lastAt, working: [], thread }, ...moods];
  }
  return moods.map((mood) => (mood.slug === event.mood ? { ...mood, ...getItemChanges(mood, event) } : mood));
}

export const sortByLastActivity = (moods: MoodListItem[]): MoodListItem[] =>
  moods.toSorted((a, b) => Date.parse(b.lastAt) - Date.parse(a.lastAt));

export const acceptsPosts = (mood: Pick<MoodListItem, 'archived' | 'thread'>): boolean =>
  !mood.archived && !mood.thread?.closed;

/** Returns the Mood `key` and its ancestors, root first. */
export function getAncestry(byKey: Map<number, MoodListItem>, key: number | undefined): MoodListItem[] {
  const mood = key === undefined ? undefined : byKey.get(key);
  return mood ? [...getAncestry(byKey, mood.thread?.parent), mood] : [];
}

export interface MoodTreeNode {
  mood: MoodListItem;
  threads: MoodTreeNode[];
  /** True if `mood` or one of its descendants accepts posts. */
  isOpen: boolean;
}

/** Returns the root Moods by latest activity, each with its threads in creation order. */
export function buildMoodTree(moods: MoodListItem[]): MoodTreeNode[] {
  const children = Map.groupBy(moods, ({ thread }) => thread?.parent);
  function buildNode(mood: MoodListItem): MoodTreeNode {
    const threads = (children.get(mood.key) ?? []).toSorted((a, b) => a.key - b.key).map(buildNode);
    return { mood, threads, isOpen: acceptsPosts(mood) || threads.some(({ isOpen }) => isOpen) };
  }
  return sortByLastActivity(children.get(undefined) ?? []).map(buildNode);
}
