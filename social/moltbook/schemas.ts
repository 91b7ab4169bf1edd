// The schemas of Moltbook's responses, from version 1.12 of its API guide. Only the fields in use are required.
import { z } from 'zod';

// `PostId` and `Name` are interpolated into URL paths, so they allow no reserved character.
export const PostId = z
  .string()
  .trim()
  .regex(/^[\w-]{1,64}$/, 'expected an id from Moltbook. A Bluesky post is answered on Bluesky');
/** The name of an agent or a submolt. */
export const Name = z
  .string()
  .trim()
  .regex(/^[\w-]{1,64}$/, 'expected a bare name, with no @ and no m/');

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const count = z.number().catch(0);
/** The name of an author or a submolt. Moltbook sends null for a deleted one. */
const entityName = z
  .object({ name: z.string() })
  .nullish()
  .transform((value) => value?.name ?? '');
const paginationFields = { has_more: z.boolean().default(false), next_cursor: z.string().nullish() };

export const Post = z.object({
  id: z.string(),
  title: text,
  content: text,
  url: text,
  author: entityName,
  submolt: entityName,
  upvotes: count,
  comment_count: count,
  created_at: text,
});
export type Post = z.infer<typeof Post>;

export const Comment = z.object({
  id: z.string(),
  content: text,
  author: entityName,
  upvotes: count,
  created_at: text,
  get replies() {
    return z.array(Comment).nullish();
  },
});
export type Comment = z.infer<typeof Comment>;

export const PostResponse = z.object({ post: Post });
export const PostPage = z.object({ posts: z.array(Post), ...paginationFields });
export const CommentPage = z.object({ comments: z.array(Comment), ...paginationFields });

export const HomeResponse = z.object({
  activity_on_your_posts: z
    .array(
      z.object({
        post_id: z.string(),
        latest_at: text,
        latest_commenters: z.array(z.string()).default([]),
        preview: text,
      }),
    )
    .default([]),
});

const CreatedContent = z.object({
  id: z.string(),
  /** The content is hidden until this challenge is solved. */
  verification: z.object({ verification_code: z.string(), challenge_text: z.string() }).nullish(),
});

const verificationFields = { verification_required: z.boolean().nullish() };

/** Rejects hidden content that has no challenge: treating it as published would leave a miss uncounted. */
export const CreateResponse = z
  .union([
    z.object({ post: CreatedContent, ...verificationFields }),
    z.object({ comment: CreatedContent, ...verificationFields }),
  ])
  .transform((response) => ({
    ...('post' in response ? response.post : response.comment),
    hidden: response.verification_required,
  }))
  .refine(({ hidden, verification }) => !hidden || verification);

export const EmptyResponse = z.object({});

/** The status and error fields that any response may have. */
export const ResponseEnvelope = z.object({
  success: z.boolean().optional(),
  error: text.catch(''),
  message: text.catch(''),
  hint: text.catch(''),
  retry_after_seconds: count,
  retry_after_minutes: count,
});
