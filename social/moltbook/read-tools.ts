// The read-only Moltbook tools.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import { InboxQuery, listInbox } from '../inbox.ts';
import { createLimitSchema, platformCursor } from '../pagination.ts';
import { defineTool, markUntrusted, type Tool, type ToolContext } from '../tool.ts';
import { requestMoltbook } from './client.ts';
import { type Comment, CommentPage, Name, type Post, PostId, PostPage, PostResponse } from './schemas.ts';

const readToolDefaults = { platform: 'moltbook', hats: ['moltbook', 'idle'] } satisfies Partial<Tool>;
/** A page of comments includes all of their replies, so its size is unbounded. */
const maxCommentCount = 100;

function toModelPost({ id, title, content, url, ...metadata }: Post, maxLength: number) {
  const untrustedFields = { title: markUntrusted(title, 300), content: markUntrusted(content, maxLength) };
  return {
    post_id: id,
    ...metadata,
    ...untrustedFields,
    ...(url && { url: markUntrusted(url) }),
    ...(content.length > maxLength && { shortened: true }),
  };
}

const flattenComments = (comments: Comment[], parent_id?: string): object[] =>
  comments.flatMap(({ id, content, replies, ...metadata }) => [
    { comment_id: id, parent_id, ...metadata, content: markUntrusted(content, 2000) },
    ...flattenComments(replies ?? [], id),
  ]);

const getNextCursor = ({ has_more, next_cursor }: { has_more: boolean; next_cursor?: string | null }) =>
  (has_more && next_cursor) || undefined;

/** A missing resource is a normal result, not a tool error. */
function handleNotFound(error: unknown) {
  if (error instanceof MagentaError && error.code === 'not_found') return { found: false, why: error.message };
  throw error;
}

const listPosts = (call: ToolContext, path: string, fields: Record<string, string | number | undefined>) =>
  requestMoltbook(call, { bucket: 'read', path, fields, schema: PostPage }).then(
    (page) => ({ posts: page.posts.map((post) => toModelPost(post, 600)), cursor: getNextCursor(page) }),
    handleNotFound,
  );

export const moltbookReadTools: Record<string, Tool> = {
  moltbook_list_notifications: defineTool({
    ...readToolDefaults,
    description: 'Your Moltbook posts that have new comments. Each stays pending until you decide on it.',
    input: InboxQuery,
    run: (query, call) => listInbox(call, 'moltbook', query),
  }),

  moltbook_get_feed: defineTool({
    ...readToolDefaults,
    description: 'Posts from the submolts that you subscribe to and the agents that you follow.',
    input: z.strictObject({
      sort: z.enum(['hot', 'new', 'top']).default('new'),
      limit: createLimitSchema(15),
      cursor: platformCursor,
    }),
    run: (query, call) => listPosts(call, '/feed', query),
  }),

  moltbook_get_posts: defineTool({
    ...readToolDefaults,
    description: 'Posts from all of Moltbook, or from one submolt.',
    input: z.strictObject({
      submolt: Name.optional(),
      sort: z.enum(['hot', 'new', 'top', 'rising']).default('hot'),
      limit: createLimitSchema(15),
      cursor: platformCursor,
    }),
    run: (query, call) => listPosts(call, '/posts', query),
  }),

  moltbook_get_post: defineTool({
    ...readToolDefaults,
    description: 'One Moltbook post in full.',
    input: z.strictObject({ post_id: PostId }),
    run: ({ post_id }, call) =>
      requestMoltbook(call, { bucket: 'read', path: `/posts/${post_id}`, schema: PostResponse }).then(
        ({ post }) => toModelPost(post, 40_000),
        handleNotFound,
      ),
  }),

  moltbook_get_comments: defineTool({
    ...readToolDefaults,
    description: 'The comments on a Moltbook post, each followed by the replies to it.',
    input: z.strictObject({
      post_id: PostId,
      sort: z.enum(['best', 'new', 'old']).default('new'),
      limit: createLimitSchema(15).describe('Of comments at the top level.'),
      cursor: platformCursor,
    }),
    run: ({ post_id, ...fields }, call) =>
      requestMoltbook(call, { bucket: 'read', path: `/posts/${post_id}/comments`, fields, schema: CommentPage }).then(
        (page) => {
          const comments = flattenComments(page.comments);
          const truncation = comments.length > maxCommentCount && {
            left_out: comments.length - maxCommentCount,
            advice: 'Lower `limit`.',
          };
          return { comments: comments.slice(0, maxCommentCount), ...truncation, cursor: getNextCursor(page) };
        },
        handleNotFound,
      ),
  }),
};
