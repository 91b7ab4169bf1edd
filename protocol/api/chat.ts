// The schemas of the routes for editing, reactions, unread counts and push.
import { z } from 'zod';
import { wikiBatchSize } from '../wiki/accounts.ts';
import { NewMessage } from './core.ts';

export const EditRequest = NewMessage.pick({ text: true });

export const ReactionRequest = z.object({
  emoji: z
    .string()
    .max(32)
    .refine(
      (text) => /^\p{RGI_Emoji}$/v.test(text) || /^\p{Extended_Pictographic}\uFE0F?$/u.test(text),
      'expected one emoji',
    ),
  on: z.boolean().default(true),
});

export const ReadMark = z.object({
  seq: z.number().int().min(0).describe('All up to here is read. A mark never goes back.'),
});

export const UnreadCounts = z.object({
  moods: z
    .array(
      z.object({
        key: z.number(),
        read: z.number().describe('The seq of your read mark.'),
        unread: z.number().describe('Messages after it, counted up to 100.'),
        mentions: z.number().describe('Those of them that are in your inbox.'),
      }),
    )
    .describe('Only the Moods with something unread.'),
  seq: z.number(),
});
export type UnreadCounts = z.infer<typeof UnreadCounts>;

export const TitleList = z.object({ titles: z.array(z.string()) });
export type TitleList = z.infer<typeof TitleList>;

const createKeySchema = (byteCount: number) =>
  z
    .string()
    .refine(
      (text) => /^[\w-]+={0,2}$/.test(text) && Math.floor((text.replace(/=/g, '').length * 3) / 4) === byteCount,
      `expected ${byteCount} bytes in base64url`,
    );

/** The JSON form of a browser's PushSubscription. */
export const PushSubscription = z.object({
  endpoint: z.url({ protocol: /^https$/, error: 'expected an https address' }).max(2000),
  keys: z.object({ p256dh: createKeySchema(65), auth: createKeySchema(16) }),
});
export type PushSubscription = z.infer<typeof PushSubscription>;

/** The payload of a push notification. `url` is a path on the server. */
export interface PushMessage {
  title: string;
  body: string;
  url: string;
  /** Equal for all notifications of one Mood, so that a newer one replaces an older one. */
  tag: string;
  /** The seq of the inbox entry, and the key of its Mood. Absent when this only replaces one that was withdrawn. */
  entry?: { seq: number; mood: number };
}

export const TitleBatch = z.object({ titles: z.array(z.string().min(1).max(255)).max(wikiBatchSize) });

export const MissingPages = z.object({
  missing: z.array(z.string()).describe('Those of the titles, as given, that the wiki has no page for.'),
});
export type MissingPages = z.infer<typeof MissingPages>;
