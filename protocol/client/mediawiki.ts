// A client of MediaWiki's Action API, with `formatversion=2`.
import { z } from 'zod';
import type { WikiConfig } from '../config/wiki.ts';
import { getErrorCode, MagentaError } from '../errors.ts';

/** Sends one request without following redirects. */
export type SendRequest = (
  url: string,
  options: { method: 'GET' | 'POST'; headers: Record<string, string>; body?: string },
) => Promise<{ status: number; headers: Record<string, string | string[] | undefined>; text: string }>;

/** An array is sent as a multi-value parameter. The API accepts at most 50 values. */
export type ApiParameters = Record<string, string | number | string[]>;

/** An error response of the API. `reason` is MediaWiki's error code, such as `readapidenied`. */
export class WikiApiError extends MagentaError {
  readonly reason: string;

  constructor(reason: string, info: string) {
    super('unreachable', `The wiki refused (${reason}): ${info.slice(0, 300)}`);
    this.reason = reason;
  }
}

const ErrorResponse = z.object({ error: z.object({ code: z.string(), info: z.string().default('') }) });
const TokensResponse = z.object({ query: z.object({ tokens: z.record(z.string(), z.string()) }) });
const LoginResponse = z.object({ login: z.object({ result: z.string(), reason: z.string().default('') }) });

/** The API's alternative multi-value separator, for values that may contain `|`. */
const separator = '\x1f';

function encodeParameters(parameters: ApiParameters): string {
  const pairs = Object.entries({ format: 'json', formatversion: 2, ...parameters }).map(
    ([name, value]): [string, string] => [name, Array.isArray(value) ? separator + value.join(separator) : `${value}`],
  );
  return new URLSearchParams(pairs).toString();
}

function parseJson(text: string): unknown {
  try {
    // A byte order mark in LocalSettings.php is prepended to every response.
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

/** Creates a session that is anonymous until `logIn`. A failed call rejects with `unreachable`, or a `WikiApiError`. */
export function createMediaWiki(apiUrl: string, send: SendRequest) {
  const { host } = new URL(apiUrl);
  const cookies = new Map<string, string>();

  async function callApi<T>(method: 'GET' | 'POST', parameters: ApiParameters, schema: z.ZodType<T>): Promise<T> {
    const form = encodeParameters(parameters);
    const headers = {
      'user-agent': 'Magenta',
      ...(cookies.size > 0 && { cookie: [...cookies.values()].join('; ') }),
      ...(method === 'POST' && { 'content-type': 'application/x-www-form-urlencoded' }),
    };
    const pendingResponse =
      method === 'GET' ? send(`${apiUrl}?${form}`, { method, headers }) : send(apiUrl, { method, headers, body: form });
    const response = await pendingResponse.catch((error) => {
      // The error's message may contain the request's credentials, so only its code is used.
      const cause = error instanceof Error && error.name === 'TimeoutError' ? 'timed out' : getErrorCode(error);
      throw new MagentaError('unreachable', `The wiki at ${host} gave no answer${cause ? ` (${cause})` : ''}.`);
    });
    for (const line of [response.headers['set-cookie'] ?? []].flat()) {
      const [pair = ''] = line.split(';');
      cookies.set(pair.slice(0, pair.indexOf('=')), pair);
    }
    const json = parseJson(response.text);
    const apiError = ErrorResponse.safeParse(json).data?.error;
    if (apiError) throw new WikiApiError(apiError.code, apiError.info);
    const parsed = schema.safeParse(json);
    if (response.status === 200 && parsed.success) return parsed.data;
    throw new MagentaError(
      'unreachable',
      `The wiki at ${host} did not answer as MediaWiki's API does (HTTP ${response.status}). If that lasts, check wiki.api in magenta.yaml.`,
    );
  }

  async function token(type: 'login' | 'csrf'): Promise<string> {
    const { query } = await callApi('GET', { action: 'query', meta: 'tokens', type }, TokensResponse);
    return query.tokens[`${type}token`] ?? '';
  }

  return {
    get: <T>(parameters: ApiParameters, schema: z.ZodType<T>) => callApi('GET', parameters, schema),
    post: <T>(parameters: ApiParameters, schema: z.ZodType<T>) => callApi('POST', parameters, schema),
    token,

    /** Starts a new session as the bot. */
    async logIn({ username, password }: NonNullable<WikiConfig['bot']>): Promise<void> {
      cookies.clear();
      const credentials = { lgname: username, lgpassword: password, lgtoken: await token('login') };
      const { login } = await callApi('POST', { action: 'login', ...credentials }, LoginResponse);
      if (login.result !== 'Success')
        throw new WikiApiError('login', `${login.reason || login.result} Check wiki.bot in magenta.yaml.`);
    },
  };
}
export type MediaWiki = ReturnType<typeof createMediaWiki>;
