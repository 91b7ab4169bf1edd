// Tracks consent and opt-outs on Bluesky. Both are parsed from people's posts, and never taken from the model.
import { z } from 'zod';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import type { Notification } from '../bluesky/types.ts';
import { defineCollection } from '../context.ts';

const Person = z.object({
  /** The times of the person's last post to the agent, and of the agent's last reply to or quote of the person. */
  wroteAt: z.number().default(0),
  answeredAt: z.number().default(0),
  /** The person's latest statement of consent. */
  consents: z.boolean().optional(),
  /** When the agent received the person's opt-out. Only their consent clears it. */
  stoppedAt: z.number().optional(),
});
export type Person = z.infer<typeof Person>;

/** Keyed by DID. */
export const people = defineCollection({ name: 'people', schema: Person });

export const getPerson = (state: PluginStateReader, did: string): Person => state.get(people, did) ?? Person.parse({});

export const isAddressed = ({ reason }: Pick<Notification, 'reason'>): boolean =>
  ['mention', 'reply', 'quote'].includes(reason);

const normalizeText = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/@[\w.-]+[,:]?/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();

const optOutPatterns = [
  /(^|[.,!] |please |just )stop\b/,
  /\bstop (it|repl|answer|talk|messag|tag|mention|bother)/,
  /(not|n['’]?t) (consent|reply)|leave me alone|go away/,
];

/** Matches less than a withdrawal of consent does, because an opt-out also forbids the one reply allowed by default. */
export const isOptOutRequest = (text: string): boolean =>
  optOutPatterns.some((pattern) => pattern.test(normalizeText(text)));

/**
 * Returns true only if all of `text` is "I consent", because any other word could negate it. Returns false for any
 * other text with "consent", "stop" or an opt-out, and otherwise undefined.
 */
export function parseConsent(text: string): boolean | undefined {
  const normalized = normalizeText(text);
  if (/^i consent[.!]*$/.test(normalized)) return true;
  return /consent|\bstop\b/.test(normalized) || isOptOutRequest(text) ? false : undefined;
}

export function recordIncomingPost(tx: PluginTransaction, now: number, { author, text, at }: Notification): void {
  const person = getPerson(tx, author.did);
  const wroteAt = Date.parse(at);
  if (wroteAt < person.wroteAt) return;
  const consents = parseConsent(text) ?? person.consents;
  const stoppedAt = isOptOutRequest(text) ? now : consents ? undefined : person.stoppedAt;
  tx.put(people, author.did, { ...person, wroteAt, consents, stoppedAt });
}

/**
 * Stores an `answeredAt` of at least `wroteAt`, which is on Bluesky's clock. If the local clock were behind, the
 * person's earlier post would otherwise appear newer than the response.
 */
export function recordResponse(tx: PluginTransaction, now: number, did: string): void {
  const person = getPerson(tx, did);
  tx.put(people, did, { ...person, answeredAt: Math.max(now, person.wroteAt) });
}
