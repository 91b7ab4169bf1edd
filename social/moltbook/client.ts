// The Moltbook HTTP client. It sends the API key only to the configured URL, and never retries a request.
import { z } from 'zod';
import { createEmptySecretError } from '../../protocol/config/social.ts';
import { type ErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { truncateText } from '../../protocol/limits.ts';
import type { HttpResponse } from '../../protocol/plugin/http-client.ts';
import type { PluginStateReader } from '../../protocol/plugin/plugin.ts';
import { defineCollection, type SocialContext } from '../context.ts';
import { day, formatIsoTime, minute, second } from '../time.ts';
import { RefusalError } from '../tool.ts';
import { ResponseEnvelope } from './schemas.ts';

/** The categories that Moltbook rate-limits separately. `post` and `comment` also count as `write`. */
export type RateLimitBucket = 'read' | 'write' | 'post' | 'comment';

/** Keyed by bucket. The value is the time until which Moltbook has requested a pause. */
export const pauses = defineCollection({ name: 'moltbook_pauses', schema: z.number() });

/** Moltbook did not process the request. */
export class RateLimitError extends RefusalError {}

const getParentBucket = (bucket: RateLimitBucket): RateLimitBucket => (bucket === 'read' ? 'read' : 'write');
const formatPauseReason = (until: number) => `Moltbook has asked for a pause until ${formatIsoTime(until)}.`;

/** Returns the reason if `bucket` or its parent is paused at `now`, and otherwise undefined. */
export function findPauseReason(state: PluginStateReader, bucket: RateLimitBucket, now: number): string | undefined {
  const until = Math.max(...[bucket, getParentBucket(bucket)].map((key) => state.get(pauses, key) ?? 0));
  return until > now ? formatPauseReason(until) : undefined;
}

/**
 * Returns `now` plus the longest delay in a 429 response, by default one minute. `Retry-After` is seconds or a date.
 */
function getRetryTime({ headers }: HttpResponse, envelope: z.infer<typeof ResponseEnvelope>, now: number): number {
  const header = String(headers['retry-after']);
  const delaysMs = [
    /^\d+$/.test(header) ? Number(header) * second : Date.parse(header) - now,
    envelope.retry_after_seconds * second,
    envelope.retry_after_minutes * minute,
  ];
  return now + (Math.max(0, ...delaysMs.filter((delayMs) => delayMs > 0)) || minute);
}

function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const errorCodesByStatus: Record<number, ErrorCode> = { 401: 'forbidden', 403: 'forbidden', 404: 'not_found' };

interface MoltbookRequest<Schema> {
  bucket: RateLimitBucket;
  path: string;
  /** The query parameters of a read, or the JSON body of a write. */
  fields?: Record<string, string | number | undefined>;
  schema: Schema;
}

/** Rejects with the code `unreachable` if a write may have taken effect, and with `RateLimitError` during a pause. */
export async function requestMoltbook<Schema extends z.ZodType>(
  { settings, state, write, clock, httpClient }: SocialContext,
  { bucket, path, fields = {}, schema }: MoltbookRequest<Schema>,
): Promise<z.infer<Schema>> {
  if (!settings.moltbook) throw new RefusalError('Your team has not set up Moltbook.');
  if (!settings.moltbook.apiKey) throw createEmptySecretError('moltbook.apiKey');
  const pauseReason = findPauseReason(state, bucket, clock.now());
  if (pauseReason) throw new RateLimitError(pauseReason);

  const url = new URL(settings.moltbook.url + path);
  const headers = { authorization: `Bearer ${settings.moltbook.apiKey}`, 'content-type': 'application/json' };
  if (bucket === 'read')
    for (const [name, value] of Object.entries(fields)) if (value) url.searchParams.set(name, `${value}`);
  const requestOptions = bucket === 'read' ? {} : { method: 'POST' as const, body: JSON.stringify(fields) };
  const response = await httpClient(url.href, { ...requestOptions, headers, allowPrivate: true }).catch(
    (error: unknown) => {
      throw new MagentaError('unreachable', `Moltbook did not answer: ${getErrorMessage(error)}`);
    },
  );

  const { status } = response;
  const body = tryParseJson(response.text);
  const envelope = ResponseEnvelope.safeParse(body).data ?? ResponseEnvelope.parse({});
  const resetTime = Number(response.headers['x-ratelimit-reset']) * second;
  if (response.headers['x-ratelimit-remaining'] === '0' && resetTime > clock.now()) {
    await write((tx) => tx.put(pauses, getParentBucket(bucket), Math.min(resetTime, clock.now() + day)));
  }
  if (status === 429) {
    const until = Math.min(getRetryTime(response, envelope, clock.now()), clock.now() + day);
    await write((tx) => tx.put(pauses, bucket, Math.max(until, tx.get(pauses, bucket) ?? 0)));
    throw new RateLimitError(formatPauseReason(until));
  }
  if (status >= 300 && status < 400) {
    const advice = 'Set `url` to the address that serves its API, with the www.';
    throw new MagentaError('bad_config', `Moltbook redirects, and its key is not sent on. ${advice}`);
  }
  if (status >= 500) throw new MagentaError('unreachable', `Moltbook failed, with status ${status}.`);
  if (status >= 400 || envelope.success === false) {
    const detail =
      truncateText(`${envelope.error || envelope.message} ${envelope.hint}`.trim(), 300) || `status ${status}`;
    throw new MagentaError(errorCodesByStatus[status] ?? 'bad_request', `Moltbook refused: ${detail}`);
  }
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new MagentaError('unreachable', "Moltbook's answer is not what its guide describes.");
  return parsed.data;
}
