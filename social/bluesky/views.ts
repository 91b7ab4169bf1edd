// Converts AppView responses to the types in types.ts. A record can have any content, so each is parsed before use.
import { type AppBskyActorDefs, AppBskyFeedDefs, type AppBskyNotificationListNotifications } from '@atproto/api';
import { z } from 'zod';
import { parseUriAuthority } from './addresses.ts';
import type { Actor, DetailedPost, Notification, Post } from './types.ts';

const ignoreInvalid = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const Ref = z.object({ uri: z.string(), cid: z.string() });
const Media = z.object({
  images: ignoreInvalid(z.array(z.object({ alt: z.string() }))),
  video: z.unknown().optional(),
  alt: ignoreInvalid(z.string()),
  external: ignoreInvalid(z.object({ uri: z.string(), title: z.string() })),
});
const Feature = z.object({ did: ignoreInvalid(z.string()), uri: ignoreInvalid(z.string()) });

const PostRecord = z.object({
  text: z.string().catch(''),
  reply: ignoreInvalid(z.object({ root: Ref, parent: Ref })),
  facets: z.array(z.object({ features: z.array(Feature) })).catch([]),
  embed: ignoreInvalid(
    Media.extend({
      record: ignoreInvalid(z.union([Ref, z.object({ record: Ref }).transform(({ record }) => record)])),
      media: ignoreInvalid(Media),
    }),
  ),
});

type ActorView = Pick<AppBskyActorDefs.ProfileViewBasic, 'did' | 'handle' | 'displayName' | 'labels' | 'viewer'>;

export const toActor = ({ did, handle, displayName = '', labels = [], viewer = {} }: ActorView): Actor => ({
  did,
  handle,
  displayName,
  bot: labels.some(({ src, val, neg }) => src === did && val === 'bot' && !neg),
  blocked: Boolean(viewer.blocking || viewer.blockedBy),
  muted: Boolean(viewer.muted),
  isFollower: Boolean(viewer.followedBy),
  isFollowed: Boolean(viewer.following),
});

export function toPost({ uri, cid, author, record, indexedAt, viewer = {} }: AppBskyFeedDefs.PostView): Post {
  const { text, reply, facets, embed } = PostRecord.parse(record);
  return {
    uri,
    cid,
    author: toActor(author),
    text,
    at: indexedAt,
    root: reply?.root ?? { uri, cid },
    parent: reply?.parent,
    quoted: embed?.record?.uri,
    mentions: facets.flatMap(({ features }) => features.flatMap(({ did }) => did ?? [])),
    isLiked: Boolean(viewer.like),
    repliesClosed: Boolean(viewer.replyDisabled),
    quotesClosed: Boolean(viewer.embeddingDisabled),
  };
}

export function toDetailedPost(view: AppBskyFeedDefs.PostView): DetailedPost {
  const { facets, embed } = PostRecord.parse(view.record);
  const { images = [], video, alt, external } = embed?.media ?? embed ?? {};
  const attached = [
    ...images.map((image) => `image: ${image.alt || 'not described'}`),
    ...(video ? [`video: ${alt || 'not described'}`] : []),
    ...(external ? [`link: ${external.uri} ${external.title}`] : []),
    ...facets.flatMap(({ features }) => features.flatMap(({ uri }) => (uri ? `link: ${uri}` : []))),
  ];
  return { ...toPost(view), attached, likes: view.likeCount ?? 0, replies: view.replyCount ?? 0 };
}

/** Returns the ancestors from the root down, then the requested post, then its replies in depth-first order. */
export function flattenThread(thread: AppBskyFeedDefs.ThreadViewPost): DetailedPost[] {
  type Node = AppBskyFeedDefs.ThreadViewPost;
  const listAncestors = ({ parent }: Node): Node[] =>
    AppBskyFeedDefs.isThreadViewPost(parent) ? [...listAncestors(parent), parent] : [];
  const listDescendants = ({ replies = [] }: Node): Node[] =>
    replies
      .flatMap((reply) => (AppBskyFeedDefs.isThreadViewPost(reply) ? [reply] : []))
      .sort((left, right) => left.post.indexedAt.localeCompare(right.post.indexedAt))
      .flatMap((reply) => [reply, ...listDescendants(reply)]);
  return [...listAncestors(thread), thread, ...listDescendants(thread)].map(({ post }) => toDetailedPost(post));
}

export function toNotification(view: AppBskyNotificationListNotifications.Notification): Notification {
  const { uri, cid, reason, author, record, reasonSubject, indexedAt } = view;
  const post = uri.includes('/app.bsky.feed.post/') ? PostRecord.parse(record) : undefined;
  // Bluesky sends a `reply` notification to the authors of several ancestors, not only to the parent's author.
  const isReplyToAnother =
    reason === 'reply' && parseUriAuthority(post?.reply?.parent.uri) !== parseUriAuthority(reasonSubject);
  return {
    uri,
    cid,
    reason: isReplyToAnother ? 'reply-to-another' : reason,
    author: toActor(author),
    text: post?.text ?? '',
    root: post && (post.reply?.root.uri ?? uri),
    subject: reasonSubject,
    at: indexedAt,
  };
}
