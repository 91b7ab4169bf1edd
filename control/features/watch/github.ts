// A client of GitHub's REST API that follows its best practices: requests are serial and conditional, and none is sent
// during a rate limit.

import { z } from 'zod';
import { getBackoffMs } from '../../../protocol/backoff.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { createMutex } from '../../../protocol/mutex.ts';
import { formatIsoTime, hour, minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { type FetchResponse, type FetchUrl, findHeader } from './fetch-url.ts';
import { countGitHubRequestsPerRound } from './watches.ts';

/**
 * GitHub allows 5,000 requests an hour with a token. Without one it allows 60, including 304 responses. Polling stays
 * below both limits, to leave quota for new watches and for checks that webhooks trigger.
 */
const pollingLimits = {
  token: { minIntervalMs: minute, requestsPerHour: 3600 },
  anonymous: { minIntervalMs: 5 * minute, requestsPerHour: 45 },
};

const maxCacheSize = 5000;
const maxPageCount = 10;

interface CachedPage<T> {
  value: T;
  nextUrl: string | undefined;
  etag: string | undefined;
  /** From X-Poll-Interval. */
  notBefore: number;
}

const getApiUrl = (siteUrl: string): string =>
  siteUrl === 'https://github.com' ? 'https://api.github.com' : `${siteUrl}/api/v3`;

export const LenientJson = z.string().transform((text): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
});

function createStatusError(status: number, useToken: boolean): MagentaError {
  if (status === 404 || status === 410) {
    const advice = useToken ? 'that the token may read it' : 'if it is private, have an admin add it with the token';
    return new MagentaError('not_found', `GitHub does not show this. Check the name, and ${advice}.`);
  }
  if (useToken && (status === 401 || status === 403))
    return new MagentaError(
      'forbidden',
      `GitHub refused the token (${status}). Check watch.github.token and its rights.`,
    );
  return new MagentaError('unreachable', `GitHub answered ${status}.`);
}

export function createGitHubClient({ config, clock, record }: Context, fetchUrl: FetchUrl) {
  const cache = new Map<string, CachedPage<unknown>>();
  const pauses = { token: { until: 0, rejectionCount: 0 }, anonymous: { until: 0, rejectionCount: 0 } };
  const getQuotaName = (useToken: boolean) => (useToken ? 'token' : 'anonymous');
  const runExclusive = createMutex();

  const createRateLimitError = (until: number) =>
    new MagentaError(
      'rate_limited',
      `GitHub's rate limit is used up until ${formatIsoTime(until).slice(11, 16)} UTC.`,
      Math.ceil((until - clock.now()) / 1000),
    );

  /** Records the pause that `response` requests. Throws `rate_limited` if `response` is itself a rate limit error. */
  function applyRateLimitHeaders(response: FetchResponse, useToken: boolean): void {
    const pause = pauses[getQuotaName(useToken)];
    const readHeaderMs = (name: string) => (Number(findHeader(response, name)) || 0) * 1000;
    const retryAfter = readHeaderMs('retry-after');
    const reset = findHeader(response, 'x-ratelimit-remaining') === '0' ? readHeaderMs('x-ratelimit-reset') : 0;
    const requestedUntil = Math.max(reset, retryAfter && clock.now() + retryAfter);
    const isRateLimited =
      response.status === 429 || (response.status === 403 && (requestedUntil > 0 || /rate limit/i.test(response.text)));
    pause.until = requestedUntil;
    pause.rejectionCount = isRateLimited ? pause.rejectionCount + 1 : 0;
    if (!isRateLimited) return;
    if (requestedUntil <= clock.now()) pause.until = clock.now() + getBackoffMs(pause.rejectionCount - 1, minute, hour);
    throw createRateLimitError(pause.until);
  }

  async function requestPage<T>(url: string, schema: z.ZodType<T>, useToken: boolean): Promise<CachedPage<T>> {
    const { token, url: siteUrl } = config().watch.github;
    if (!url.startsWith(`${getApiUrl(siteUrl)}/`))
      throw new MagentaError('unreachable', 'GitHub pointed outside its API.');
    if (useToken && !token)
      throw new MagentaError('bad_config', 'There is no GitHub token. Set watch.github.token in magenta.yaml.');
    // The key includes the quota name, so that a response read with the token is never returned to a watch without it.
    const key = `${getQuotaName(useToken)} ${url}`;
    const cached = cache.get(key) as CachedPage<T> | undefined;
    if (cached && clock.now() < cached.notBefore) return cached;
    const { until } = pauses[getQuotaName(useToken)];
    if (clock.now() < until) throw createRateLimitError(until);

    const response = await fetchUrl(url, {
      headers: {
        accept: 'application/vnd.github+json',
        'x-github-api-version': '2022-11-28',
        ...(useToken && { authorization: `Bearer ${token}` }),
        ...(cached?.etag && { 'if-none-match': cached.etag }),
      },
    });
    applyRateLimitHeaders(response, useToken);
    const notBefore = clock.now() + (Number(findHeader(response, 'x-poll-interval')) || 0) * 1000;
    if (cached && response.status === 304) return Object.assign(cached, { notBefore });
    if (response.status !== 200) throw createStatusError(response.status, useToken);

    const parsed = schema.safeParse(LenientJson.parse(response.text));
    if (!parsed.success) throw new MagentaError('unreachable', "GitHub's answer is not in its documented form.");
    const nextUrl = /<([^>]+)>; rel="next"/.exec(findHeader(response, 'link') ?? '')?.[1];
    const page = { value: parsed.data, nextUrl, etag: findHeader(response, 'etag'), notBefore };
    if (cache.size >= maxCacheSize) cache.clear();
    cache.set(key, page);
    return page;
  }

  const buildUrl = (path: string) => getApiUrl(config().watch.github.url) + path;

  return {
    /** Always use the same `schema` for a `path`, because the cache holds the parsed value. */
    get: async <T>(path: string, schema: z.ZodType<T>, useToken: boolean): Promise<T> =>
      (await runExclusive(() => requestPage(buildUrl(path), schema, useToken))).value,

    async listPages<T>(path: string, schema: z.ZodType<T>, useToken: boolean): Promise<T[]> {
      const values: T[] = [];
      for (let url: string | undefined = buildUrl(`${path}?per_page=100`); url;) {
        if (values.length === maxPageCount)
          throw new MagentaError('too_large', `GitHub lists more than ${maxPageCount * 100} checks for this commit.`);
        const pageUrl: string = url;
        const page: CachedPage<T> = await runExclusive(() => requestPage(pageUrl, schema, useToken));
        values.push(page.value);
        url = page.nextUrl;
      }
      return values;
    },

    /** Returns the interval in ms at which all GitHub watches can be checked within the quota. */
    getPollInterval(useToken: boolean): number {
      const { minIntervalMs, requestsPerHour } = pollingLimits[getQuotaName(useToken)];
      return Math.max(
        minIntervalMs,
        Math.ceil((countGitHubRequestsPerRound(record.sql, useToken) * hour) / requestsPerHour),
      );
    },
  };
}
export type GitHubClient = ReturnType<typeof createGitHubClient>;
