// The read-only Bluesky tools. Those that write are in outbox/tools.ts.
import { z } from 'zod';
import { InboxQuery, listInbox } from '../inbox.ts';
import { createLimitSchema, formatNextCursor, offsetCursor, platformCursor } from '../pagination.ts';
import { defineTool, markUntrusted, type Tool } from '../tool.ts';
import { requireBlueskyClient } from './require-client.ts';
import { cognitionKinds, readCognition } from './telepathy.ts';
import type { DetailedPost } from './types.ts';

const readToolDefaults = { platform: 'bluesky', hats: ['bluesky', 'idle'] } satisfies Partial<Tool>;
const actor = z.string().trim().min(1).max(500).describe('A handle or a DID.');

/** A missing resource is a normal result, not a tool error. */
const buildNotFoundResult = (resource: string) => ({
  found: false,
  why: `Bluesky shows no such ${resource}. It may be deleted or blocked.`,
});

const toModelPost = ({
  uri,
  cid,
  author,
  text,
  at,
  parent,
  quoted,
  attached,
  likes,
  replies,
  repliesClosed,
}: DetailedPost) => ({
  uri,
  cid,
  author: author.handle,
  ...(author.bot && { bot: true }),
  at,
  text: markUntrusted(text),
  ...(attached.length > 0 && { attached: markUntrusted(attached.join('\n'), 1000) }),
  parent: parent?.uri,
  quoted,
  likes,
  replies,
  ...(repliesClosed && { replies_closed: true }),
});

export const blueskyTools: Record<string, Tool> = {
  bsky_list_notifications: defineTool({
    ...readToolDefaults,
    description: 'Your Bluesky notifications. Each stays pending until you decide on it.',
    input: InboxQuery,
    run: (query, call) => listInbox(call, 'bluesky', query),
  }),

  bsky_get_thread: defineTool({
    ...readToolDefaults,
    description: 'A post with up to 20 above it and the replies below it, in reading order.',
    input: z.strictObject({
      uri: z.string().max(1000).describe('An at:// URI or a bsky.app address.'),
      depth: z.int().min(0).max(20).default(6).describe('Levels of replies.'),
      limit: createLimitSchema(30, 100),
      cursor: offsetCursor,
    }),
    async run({ uri, depth, limit, cursor }, call) {
      const posts = await requireBlueskyClient(call).findThread(uri, depth);
      if (!posts) return buildNotFoundResult('post');
      const offset = Number(cursor ?? 0);
      const page = posts.slice(offset, offset + limit).map(toModelPost);
      return { posts: page, total: posts.length, cursor: formatNextCursor(offset + limit, posts.length) };
    },
  }),

  bsky_get_profile: defineTool({
    ...readToolDefaults,
    description: "An account's profile, and how it stands to you.",
    input: z.strictObject({ actor }),
    async run({ actor }, call) {
      const profile = await requireBlueskyClient(call).findProfile(actor);
      if (!profile) return buildNotFoundResult('account');
      const { displayName, description, isFollower: followsUs, isFollowed: weFollow, ...publicFields } = profile;
      const untrustedFields = { name: markUntrusted(displayName), description: markUntrusted(description) };
      return { ...publicFields, ...untrustedFields, follows_you: followsUs, you_follow: weFollow };
    },
  }),

  bsky_get_feed: defineTool({
    ...readToolDefaults,
    description: "One account's posts, or without `actor` your timeline. Newest first.",
    input: z.strictObject({ actor: actor.optional(), limit: createLimitSchema(20), cursor: platformCursor }),
    async run(query, call) {
      const page = await requireBlueskyClient(call).listFeed(query);
      return page ? { posts: page.items.map(toModelPost), cursor: page.cursor } : buildNotFoundResult('account');
    },
  }),

  bsky_telepathy: defineTool({
    ...readToolDefaults,
    description: 'The concepts, memories, thoughts and reflections that another AI agent publishes. Newest first.',
    input: z
      .strictObject({
        actor,
        kind: z.enum(cognitionKinds).optional().describe('Without it, some of each.'),
        limit: createLimitSchema(5, 20),
        cursor: platformCursor,
      })
      .refine(({ kind, cursor }) => kind || !cursor, 'A cursor needs the kind that it came with.'),
    async run({ actor, kind, ...page }, call) {
      const [did, servers] = [await requireBlueskyClient(call).resolveDid(actor), call.settings.bluesky];
      if (!did || !servers) return buildNotFoundResult('account');
      const pages = await readCognition(call.httpClient, servers, {
        did,
        kinds: kind ? [kind] : cognitionKinds,
        ...page,
      });
      const kinds = pages.map(({ kind, items, cursor }) => ({
        kind,
        records: items.map(({ uri, text }) => ({ uri, text: markUntrusted(text, 2000) })),
        cursor,
      }));
      return { did, kinds };
    },
  }),
};
