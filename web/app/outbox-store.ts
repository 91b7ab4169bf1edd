import { effect, type ReadonlySignal, signal, untracked } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { createMutex } from '../../protocol/mutex.ts';
import type { DraftContent } from './draft-store.ts';
import { readStoredValues, watchStoredValues, writeStoredValue } from './local-storage.ts';

export interface PendingPost extends DraftContent {
  author: string;
  mood: { key: number; slug: string };
  /** The seq of the Mood's latest event when the post was written. */
  after: number;
  writtenAt: number;
  /** Idempotency key: constant across attempts, so that a retry after a lost response creates no duplicate. */
  nonce: string;
  /** A failure with `isTransient` is retried automatically. */
  failure?: { message: string; isTransient: boolean };
}

const retryDelaySeconds = 5;
const requestTimeoutSeconds = 20;

/**
 * Rejects if `request` exceeds `requestTimeoutSeconds`. A dead connection could otherwise block the queue for minutes.
 */
const withTimeout = <T>(request: Promise<T>): Promise<T> =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(
      reject,
      1000 * requestTimeoutSeconds,
      new MagentaError('unreachable', `The request timed out after ${requestTimeoutSeconds} s.`),
    );
    request.then(resolve, reject).finally(() => clearTimeout(timer));
  });

/**
 * Persists each post across reloads until the server acknowledges it or its author discards it. Sends posts one at a
 * time, in order, and only while their `author` equals `userName`.
 */
export function createOutboxStore(
  client: Client,
  userName: ReadonlySignal<string | undefined>,
  onSignedOut: () => void,
) {
  const posts = signal<PendingPost[]>([]);
  const getStorageKey = ({ author, nonce }: PendingPost) => `unsent/${author}/${nonce}`;
  const unstoredNonces = new Set<string>();
  const runExclusive = createMutex();
  let timer: ReturnType<typeof setTimeout> | undefined;

  function setFailure({ nonce }: PendingPost, failure: PendingPost['failure']): void {
    posts.value = posts.value.map((post) => (post.nonce === nonce ? { ...post, failure } : post));
  }

  function discardPost(post: PendingPost): void {
    writeStoredValue(getStorageKey(post), undefined);
    posts.value = posts.value.filter(({ nonce }) => nonce !== post.nonce);
  }

  async function deliverPost(post: PendingPost): Promise<void> {
    const index = posts.value.findIndex(({ nonce }) => nonce === post.nonce);
    if (index < 0 || post.author !== userName.value) return;
    const blockingPost = posts.value.slice(0, index).find(({ failure }) => failure?.isTransient);
    if (blockingPost) return setFailure(post, blockingPost.failure);
    try {
      const attachments = post.attachments.map(({ hash }) => hash);
      await withTimeout(client.say(post.mood.slug, post.text, post.nonce, { replyTo: post.replyTo, attachments }));
      discardPost(post);
    } catch (error) {
      const isTransient = getErrorCode(error) === 'unreachable' || getErrorCode(error) === 'rate_limited';
      const message =
        getErrorCode(error) === 'unreachable' ? 'It goes out once the server answers.' : getErrorMessage(error);
      setFailure(post, { message, isTransient });
      if (getErrorCode(error) === 'sign_in_required') onSignedOut();
      if (!isTransient) return;
      clearTimeout(timer);
      timer = setTimeout(
        retryTransientFailures,
        1000 * ((error instanceof MagentaError && error.retryAfter) || retryDelaySeconds),
      );
    }
  }

  function enqueuePost(post: PendingPost): void {
    void runExclusive(() => deliverPost(post));
  }

  function retryTransientFailures(): void {
    for (const post of posts.value) if (post.failure?.isTransient) enqueuePost(post);
  }

  effect(() => {
    const author = userName.value;
    if (!author) return;
    untracked(() => {
      const unstoredPosts = posts.value.filter((post) => post.author === author && unstoredNonces.has(post.nonce));
      posts.value = [...readStoredValues<PendingPost>(`unsent/${author}/`), ...unstoredPosts].sort(
        (a, b) => a.writtenAt - b.writtenAt,
      );
      posts.value.forEach(enqueuePost);
    });
  });

  // Drop a post that another tab has sent, discarded or moved back to the draft, so that this tab does not send it.
  watchStoredValues<PendingPost>('unsent/', (key, storedPost) => {
    if (!storedPost) posts.value = posts.value.filter((post) => getStorageKey(post) !== key);
  });

  addEventListener('beforeunload', (event) => {
    if (posts.value.some(({ nonce }) => unstoredNonces.has(nonce))) event.preventDefault();
  });

  return {
    posts,
    discardPost,
    /** Enqueues every post whose failure is transient. */
    retryTransientFailures,
    retryPost(post: PendingPost): void {
      retryTransientFailures();
      setFailure(post, undefined);
      enqueuePost(post);
    },
    sendPost(content: Omit<PendingPost, 'nonce' | 'writtenAt'>): void {
      // `crypto.randomUUID` is available only on HTTPS and loopback origins.
      const post = { ...content, writtenAt: Date.now(), nonce: crypto.getRandomValues(new Uint32Array(4)).join('-') };
      if (!writeStoredValue(getStorageKey(post), post)) unstoredNonces.add(post.nonce);
      retryTransientFailures();
      posts.value = [...posts.value, post];
      enqueuePost(post);
    },
  };
}
