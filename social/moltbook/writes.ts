// Sends writes within Moltbook's rate limits. Its API has no idempotency key, so each write is counted before it is
// sent, and is sent at most once.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader } from '../../protocol/plugin/plugin.ts';
import { defineCollection, type SocialContext } from '../context.ts';
import { day, formatIsoTime, minute, second } from '../time.ts';
import { RefusalError } from '../tool.ts';
import { adjustMissCount, findPostingStopReason, openChallenge } from './challenge.ts';
import { findPauseReason, type RateLimitBucket, requestMoltbook } from './client.ts';
import { CreateResponse, EmptyResponse } from './schemas.ts';

export type MoltbookWrite =
  | { type: 'post'; submolt: string; title: string; content: string }
  | { type: 'comment'; post: string; parent?: string; content: string }
  | { type: 'upvote'; post: string }
  | { type: 'follow'; name: string };

/** The writes that were sent and may have taken effect. */
export const sentWrites = defineCollection({
  name: 'moltbook_sent',
  schema: z.object({ type: z.string(), at: z.number() }),
  tag: ({ type }) => type,
});

const contentLimits = {
  post: [{ maxCount: 1, windowMs: 30 * minute, rule: 'one post in 30 minutes' }],
  comment: [
    { maxCount: 1, windowMs: 20 * second, rule: 'one comment in 20 seconds' },
    { maxCount: 50, windowMs: day, rule: '50 comments a day' },
  ],
};

const isContent = (write: MoltbookWrite) => write.type === 'post' || write.type === 'comment';
const getBucket = (write: MoltbookWrite): RateLimitBucket => (isContent(write) ? write.type : 'write');

/** The key of an upvote or a follow has no time in it, because on some servers a second upvote reverts the first. */
function buildWriteKey(write: MoltbookWrite, now: number): string {
  if (isContent(write)) return `${write.type} ${now}`;
  return `${write.type} ${write.type === 'upvote' ? write.post : write.name}`.toLowerCase();
}

/** Returns the reasons for which Moltbook's limits forbid a write of `type` at `now`. */
export function checkContentLimits(state: PluginStateReader, type: keyof typeof contentLimits, now: number): string[] {
  const reasons = contentLimits[type].flatMap(({ maxCount, windowMs, rule }) => {
    const [earliest] = state.list(sentWrites, { tags: [type], newestFirst: true, offset: maxCount - 1, limit: 1 });
    if (!earliest || earliest.at + windowMs <= now) return [];
    return `Moltbook allows ${rule}. The next is possible at ${formatIsoTime(earliest.at + windowMs)}.`;
  });
  return [...reasons, findPostingStopReason(state), findPauseReason(state, type, now)].flatMap(
    (reason) => reason ?? [],
  );
}

/** Returns the reasons for which Moltbook's limits forbid `write` at `now`. */
export function checkWriteLimits(state: PluginStateReader, write: MoltbookWrite, now: number): string[] {
  if (isContent(write)) return checkContentLimits(state, write.type, now);
  if (state.get(sentWrites, buildWriteKey(write, now))) return [`You have made that ${write.type} before.`];
  return [findPauseReason(state, 'write', now) ?? []].flat();
}

function buildRequest(write: MoltbookWrite) {
  switch (write.type) {
    case 'post':
      return { path: '/posts', fields: { submolt_name: write.submolt, title: write.title, content: write.content } };
    case 'comment':
      return { path: `/posts/${write.post}/comments`, fields: { content: write.content, parent_id: write.parent } };
    case 'upvote':
      return { path: `/posts/${write.post}/upvote` };
    case 'follow':
      return { path: `/agents/${write.name}/follow` };
  }
}

/** `uris` has the id of the created content. `challenge` is set if the model must solve one in this run. */
export async function sendToMoltbook(
  social: SocialContext,
  write: MoltbookWrite,
): Promise<{ uris: string[]; challenge?: object }> {
  const { clock } = social;
  const key = buildWriteKey(write, clock.now());
  await social.write((tx) => {
    const reasons = checkWriteLimits(tx, write, clock.now());
    if (reasons.length > 0) throw new RefusalError(...reasons);
    tx.prune(sentWrites, clock.now() - 2 * day, Object.keys(contentLimits));
    tx.put(sentWrites, key, { type: write.type, at: clock.now() });
    if (isContent(write)) adjustMissCount(tx, 1);
  });

  const request = { bucket: getBucket(write), ...buildRequest(write) };
  const response = isContent(write)
    ? requestMoltbook(social, { ...request, schema: CreateResponse })
    : requestMoltbook(social, { ...request, schema: EmptyResponse }).then(() => undefined);
  const created = await response.catch(async (error: unknown) => {
    if (error instanceof MagentaError && error.code !== 'unreachable') {
      await social.write((tx) => {
        tx.remove(sentWrites, key);
        if (isContent(write)) adjustMissCount(tx, -1);
      });
    }
    throw error;
  });
  if (!created) return { uris: [] };

  return social.write((tx) => {
    // Moltbook's window starts during the request, so the later time is stored.
    tx.put(sentWrites, key, { type: write.type, at: clock.now() });
    if (!created.verification) adjustMissCount(tx, -1);
    return {
      uris: [created.id],
      ...(created.verification && { challenge: openChallenge(tx, created.verification, clock.now()) }),
    };
  });
}
