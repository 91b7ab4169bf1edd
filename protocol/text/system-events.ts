// The wording of system events, for both the page and the CLI.
import type { EventOf } from '../events.ts';

export interface EventDescription {
  text: string;
  /** A title, command or URL that follows `text`. The page renders it as a link or as code. */
  subject?: string;
}

/** The kinds of event whose stored `text` is their whole description. */
type SelfDescribingKind =
  | 'notice'
  | 'chain_stopped'
  | 'watch_changed'
  | 'thread_closed'
  | 'thread_reopened'
  | 'operation_started'
  | 'operation_failed'
  | 'repos_changed'
  | 'worktree_made'
  | 'worktree_removed'
  | 'branch_pushed'
  | 'preview_ended';

type ComposedKind =
  | 'mood_archived'
  | 'mood_renamed'
  | 'thread_opened'
  | 'preview_started'
  | 'preview_ready'
  | 'watch_added'
  | 'watch_removed';

export type DescribedEvent = EventOf<SelfDescribingKind | ComposedKind>;

export function describeSystemEvent(event: DescribedEvent): EventDescription {
  const { author, text } = event;
  switch (event.kind) {
    case 'mood_archived':
      return { text: `${author} ${event.archived ? 'archived' : 'unarchived'} this Mood.` };
    case 'mood_renamed':
      return { text: `After a rename by ${author}, this is “${text}”, at ${event.slug}.` };
    case 'thread_opened':
      return { text: `${author} opened the thread `, subject: text };
    case 'preview_started':
      return { text: `${author} started a ${event.public ? 'public ' : ''}preview: `, subject: text };
    case 'preview_ready':
      return { text: 'The preview is at ', subject: event.url };
    case 'watch_added':
      return { text: `${author} added to the watchlist: ${text}` };
    case 'watch_removed':
      return { text: `${author} removed from the watchlist: ${text}` };
    default:
      event.kind satisfies SelfDescribingKind;
      return { text };
  }
}
