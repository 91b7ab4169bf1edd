// The types of the Bluesky client. client.ts implements them.

/** A reference to one version of a post. */
export interface PostRef {
  uri: string;
  cid: string;
}

export interface Actor {
  did: string;
  handle: string;
  /** Untrusted text. */
  displayName: string;
  /** Whether the account has the self-label `bot`. Its name and third-party labels are ignored. */
  bot: boolean;
  /** Whether this account or the agent's blocks the other. */
  blocked: boolean;
  muted: boolean;
  isFollower: boolean;
  isFollowed: boolean;
}

export interface Post extends PostRef {
  author: Actor;
  /** Untrusted text. */
  text: string;
  /** When the AppView indexed the post. The record's own date is not used, because its author sets it. */
  at: string;
  /** The first post of the thread, which may be this post. */
  root: PostRef;
  parent: PostRef | undefined;
  /** The URI of the quoted post. */
  quoted: string | undefined;
  /** The DIDs that it mentions. */
  mentions: string[];
  isLiked: boolean;
  /** Whether a thread gate disallows the agent's replies, and a post gate its quotes. */
  repliesClosed: boolean;
  quotesClosed: boolean;
}

export interface Notification {
  /** The record that caused the notification. For a mention, a reply or a quote, that is the post to respond to. */
  uri: string;
  cid: string;
  /** `mention`, `reply`, `reply-to-another`, `quote`, `like`, `repost`, `follow`, or another that Bluesky adds. */
  reason: string;
  author: Actor;
  /** Untrusted text. Empty if the record is not a post. */
  text: string;
  /** The URI of the thread's first post, if the record is a post. */
  root: string | undefined;
  /** The URI of the agent's post that was liked, reposted, quoted or replied to. */
  subject: string | undefined;
  at: string;
}

export interface Page<Item> {
  items: Item[];
  /** Absent on the last page. */
  cursor: string | undefined;
}

/** One side effect. A thread is one write, regardless of its length. `did` is never a handle. Stored in drafts. */
export type BlueskyWrite =
  | { type: 'post'; text: string; lang: string }
  | { type: 'thread'; texts: string[]; lang: string }
  | { type: 'reply'; text: string; lang: string; parent: PostRef; root: PostRef }
  | { type: 'quote'; text: string; lang: string; subject: PostRef }
  | { type: 'like'; subject: PostRef }
  | { type: 'follow'; did: string }
  | { type: 'mute'; did: string }
  | { type: 'block'; did: string };

/** Makes a resent write idempotent. Store it before the first attempt. */
export interface IdempotencyStamp {
  /** One record key for each record that the write creates. */
  rkeys: string[];
  createdAt: string;
}

/**
 * Every method rejects with a `MagentaError` that contains no credential. Its code is `unreachable` if there was no
 * definite response, so that a write may have taken effect; `rate_limited`, with `retryAfter`; or another code if the
 * server rejected the request.
 */
export interface BlueskyClient extends BlueskyReader {
  /** Returns the agent's account. */
  getOwnAccount(): Promise<{ did: string; handle: string }>;
  /**
   * `uri` is an at:// URI or a bsky.app address. Returns undefined if the post is deleted, blocked or does not exist.
   */
  findPost(uri: string): Promise<Post | undefined>;
  /** `actor` is a DID or a handle. Returns undefined if the account does not exist. */
  findActor(actor: string): Promise<Actor | undefined>;
  /** Newest first. */
  listNotifications(cursor?: string): Promise<Page<Notification>>;
  /**
   * Applies `write` atomically, and returns its records (none for a mute). A second call with the same `stamp` changes
   * nothing and returns the same records. `beforeSend` is called just before the request, and may throw to cancel it.
   */
  publish(write: BlueskyWrite, stamp: IdempotencyStamp, beforeSend?: () => void): Promise<PostRef[]>;
  /** Read-only. Returns the records of `write` if it has taken effect, and otherwise undefined. */
  findPublished(write: BlueskyWrite, stamp: IdempotencyStamp): Promise<PostRef[] | undefined>;
}

export interface DetailedPost extends Post {
  /** Descriptions of the post's images, video and links. Untrusted text. */
  attached: string[];
  likes: number;
  replies: number;
}

export interface Profile extends Actor {
  /** Untrusted text. */
  description: string;
  followers: number;
  follows: number;
  posts: number;
}

/** The methods that the read-only tools use. */
export interface BlueskyReader {
  /** Returns undefined if no account has the handle `actor`. */
  resolveDid(actor: string): Promise<string | undefined>;
  findProfile(actor: string): Promise<Profile | undefined>;
  /** Returns up to 20 ancestors of the post, the post, and `depth` levels of replies, in depth-first order. */
  findThread(uri: string, depth: number): Promise<DetailedPost[] | undefined>;
  /** Lists the posts of `actor`, or without it the agent's timeline, newest first. */
  listFeed(query: { actor?: string; limit: number; cursor?: string }): Promise<Page<DetailedPost> | undefined>;
}
