// GitHub's webhook deliveries. A delivery only selects the watches to check, so a replayed or late one cannot post
// false text in a Mood.
import { createHmac, hkdfSync, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import type { WatchConfig } from '../../../protocol/config/watch.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { findGitHubRepo } from './branch.ts';
import { LenientJson } from './github.ts';
import type { WatchRow } from './watches.ts';

/** The result has the prefix of Magenta's tokens, so the redactor matches it. */
export const deriveWebhookSecret = (secret: string): string =>
  `mgt_${Buffer.from(hkdfSync('sha256', secret, '', 'github webhook', 32)).toString('base64url')}`;

export function requireSignature(secret: string, body: Buffer, signature: string): void {
  const expected = Buffer.from(
    `sha256=${createHmac('sha256', deriveWebhookSecret(secret)).update(body).digest('hex')}`,
  );
  const actual = Buffer.from(signature);
  if (actual.length !== expected.length || !timingSafeEqual(actual, expected))
    throw new MagentaError(
      'bad_signature',
      "The signature is wrong. `magenta watch webhook` shows the webhook's secret.",
    );
}

const NumberedItem = z.object({ number: z.number() }).optional();
const Delivery = z.object({
  repository: z.object({ full_name: z.string() }),
  issue: NumberedItem,
  pull_request: NumberedItem,
});

const checkEvents = new Set(['check_run', 'check_suite', 'status']);
const branchEvents = new Set(['push', 'create', 'delete']);

/** Returns a predicate for the watches that a delivery may affect. `body` is JSON, or a form with JSON in `payload`. */
export function createDeliveryMatcher(
  event: string,
  body: Buffer,
  settings: WatchConfig,
): (watch: WatchRow) => boolean {
  const text = body.toString();
  const json = text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text;
  const { data } = Delivery.safeParse(LenientJson.parse(json));
  if (!data) return () => false;
  const repo = data.repository.full_name.toLowerCase();
  const number = (data.issue ?? data.pull_request)?.number;
  return ({ source, target }) => {
    const lowercaseTarget = target.toLowerCase();
    if (source === 'branch') return branchEvents.has(event) && findGitHubRepo(target, settings)?.toLowerCase() === repo;
    if (source === 'pull' && checkEvents.has(event)) return lowercaseTarget.startsWith(`${repo}#`);
    return lowercaseTarget === `${repo}#${number}`;
  };
}
