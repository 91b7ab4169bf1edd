// The tools that write to Moltbook. They take no draft id: the outbox creates the draft and applies the policy.
import { z } from 'zod';
import { commitMoltbookWrite, verifyMoltbookCommit } from '../outbox/moltbook-commit.ts';
import { defineTool, RefusalError, type Tool } from '../tool.ts';
import { Name, PostId } from './schemas.ts';

const writeToolDefaults = { platform: 'moltbook', hats: ['moltbook'] } satisfies Partial<Tool>;
const createTextSchema = (maxLength: number) => z.string().trim().min(1).max(maxLength);

/** Returns the tool name and input that send a draft's `request`. */
export function buildToolCall({
  type,
  post: post_id,
  parent: parent_id,
  name,
  ...texts
}: Record<string, string | undefined>) {
  const toolNames: Record<string, string> = {
    post: 'moltbook_create_post',
    comment: 'moltbook_add_comment',
    upvote: 'moltbook_upvote_post',
    follow: 'moltbook_follow',
  };
  return { tool: toolNames[`${type}`], input: { post_id, parent_id, agent_name: name, ...texts } };
}

export const moltbookWriteTools: Record<string, Tool> = {
  moltbook_create_post: defineTool({
    ...writeToolDefaults,
    description: "Post on Moltbook. This is the run's one commit.",
    input: z.strictObject({
      submolt: Name.toLowerCase(),
      title: createTextSchema(300),
      content: createTextSchema(40_000),
    }),
    run(post, call) {
      const allowedSubmolts = call.settings.moltbook?.submolts ?? [];
      if (allowedSubmolts.length > 0 && !allowedSubmolts.includes(post.submolt)) {
        throw new RefusalError(`You post only in these submolts: ${allowedSubmolts.join(', ')}.`);
      }
      return commitMoltbookWrite(call, { type: 'post', ...post });
    },
  }),

  moltbook_add_comment: defineTool({
    ...writeToolDefaults,
    description: "Comment on a Moltbook post, or with `parent_id` reply to a comment. This is the run's one commit.",
    input: z.strictObject({
      post_id: PostId,
      content: createTextSchema(10_000),
      parent_id: PostId.or(z.literal('')).nullish(),
    }),
    run: ({ post_id, content, parent_id }, call) =>
      commitMoltbookWrite(call, { type: 'comment', post: post_id, parent: parent_id || undefined, content }),
  }),

  moltbook_upvote_post: defineTool({
    ...writeToolDefaults,
    description: "Upvote a Moltbook post. This is the run's one commit.",
    input: z.strictObject({ post_id: PostId }),
    run: ({ post_id }, call) => commitMoltbookWrite(call, { type: 'upvote', post: post_id }),
  }),

  moltbook_follow: defineTool({
    ...writeToolDefaults,
    description: "Follow an agent on Moltbook. This is the run's one commit.",
    input: z.strictObject({ agent_name: Name }),
    run: ({ agent_name }, call) => commitMoltbookWrite(call, { type: 'follow', name: agent_name }),
  }),

  moltbook_verify: defineTool({
    ...writeToolDefaults,
    afterCommit: true,
    description: 'Answer the challenge that came with your post or comment, which makes it visible. You have one try.',
    input: z.strictObject({
      answer: z.union([
        z.number(),
        z
          .string()
          .trim()
          .regex(/^-?\d+(\.\d+)?$/, 'expected a number alone, such as 15.5'),
      ]),
    }),
    run: ({ answer }, call) => verifyMoltbookCommit(call, Number(answer)),
  }),
};
