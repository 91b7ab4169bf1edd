// The posts of one Mood that the server has not acknowledged.

import { useApp } from '../app/app-context.ts';
import type { PendingPost } from '../app/outbox-store.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount } from '../ui/format.ts';
import { Attachments } from './attachments.tsx';
import type { OpenMood } from './conversation.ts';
import { Entry } from './entry.tsx';
import type { MoodStore } from './mood-store.ts';
import { isRowContinuation } from './rows.ts';

/** Renders the posts in flight at the end of the timeline. */
export function SendingPosts({ store, mood }: { store: MoodStore; mood: OpenMood }) {
  // The socket may deliver a post before the response to its request arrives.
  const isDelivered = ({ after, author, text }: PendingPost) =>
    store.events.value.some((event) => event.seq > after && event.author === author && event.text === text);
  const posts = useApp().outbox.posts.value.filter(
    (post) => post.mood.key === mood.key && !post.failure && !isDelivered(post),
  );
  const previousRow = store.streamingRows.value.length > 0 ? undefined : store.rows.value.at(-1);
  return posts.map(({ nonce, author, text, attachments, writtenAt }, index) => (
    <Entry
      key={nonce}
      id={nonce}
      name={author}
      is="person"
      isContinuation={index > 0 || isRowContinuation(previousRow, { author, at: new Date(writtenAt).toISOString() })}
    >
      <div class="sending" title="Sending…">
        <Markdown text={text} />
        <Attachments attachments={attachments} author={author} />
      </div>
    </Entry>
  ));
}

/** Renders the failed posts above the composer, where they are visible at any scroll position. */
export function FailedPosts({ mood }: { mood: OpenMood }) {
  const { outbox, getDraft } = useApp();
  const posts = outbox.posts.value.filter((post) => post.mood.key === mood.key && post.failure);

  function moveToDraft(post: PendingPost): void {
    const { content, updateContent } = getDraft(mood.key);
    const text = [post.text, content.value.text].filter(Boolean).join('\n\n');
    const attachments = new Map([...post.attachments, ...content.value.attachments].map((file) => [file.hash, file]));
    updateContent({ text, replyTo: post.replyTo ?? content.value.replyTo, attachments: [...attachments.values()] });
    outbox.discardPost(post);
  }

  return (
    <ul class="unsent" aria-label="Unsent posts">
      {posts.map((post) => (
        <li key={post.nonce}>
          <div>
            <p class="unsent-text" dir="auto">
              {post.text || formatCount(post.attachments.length, 'attachment')}
            </p>
            <ErrorMessage text={`Not sent${post.failure?.isTransient ? ' yet' : ''}. ${post.failure?.message}`} />
          </div>
          <div class="buttons">
            <button type="button" class="button small" onClick={() => outbox.retryPost(post)}>
              Retry
            </button>
            {!post.failure?.isTransient && (
              <button type="button" class="button small" onClick={() => moveToDraft(post)}>
                Edit
              </button>
            )}
            <button type="button" class="button small" onClick={() => outbox.discardPost(post)}>
              Discard
            </button>
          </div>
        </li>
      ))}
    </ul>
  );
}
