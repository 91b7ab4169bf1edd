// Sends requests to the API. It imports only the types of the route table, so the page and the CLI load no schema.
import { type ErrorCode, MagentaError } from '../errors.ts';
import type { RequestArguments, RequestKey, ResponseBody } from './request-types.ts';

type QueryParameters = Record<string, string | number | boolean | undefined>;

/** Omits the parameters whose value is undefined. */
export const buildQueryString = (query: QueryParameters): string =>
  new URLSearchParams(
    Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, `${value}`]],
    ),
  ).toString();

/** Sends one request without following redirects. Rejects if no response arrives. */
export type Transport = (
  url: URL,
  request: { method: string; headers: Record<string, string>; body?: string | Blob },
) => Promise<{ status: number; retryAfter?: string | null; text: string }>;

const fetchTransport: Transport = async (url, request) => {
  const response = await fetch(url, { ...request, redirect: 'error' });
  return { status: response.status, retryAfter: response.headers.get('retry-after'), text: await response.text() };
};

interface UntypedOptions {
  params?: Record<string, string | number>;
  query?: QueryParameters;
  body?: object;
}

export function createRequestSender(server: string, token?: string, transport = fetchTransport) {
  /** Sends a request to a literal `path`, with no type checking. Prefer `request`. */
  async function send<Result>(method: string, path: string, body?: object): Promise<Result> {
    const isFile = body instanceof Blob;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': isFile ? 'application/octet-stream' : 'application/json' }),
    };
    const response = await transport(new URL(path, server), {
      method,
      headers,
      body: isFile ? body : JSON.stringify(body),
    })
      .then(({ text, ...rest }) => ({ ...rest, json: JSON.parse(text) as unknown }))
      .catch(() => undefined);
    if (response?.json && response.status < 300) return response.json as Result;
    const { error } = (response?.json ?? {}) as { error?: { code?: ErrorCode; message: string } };
    if (error?.code) throw new MagentaError(error.code, error.message, Number(response?.retryAfter) || undefined);
    throw new MagentaError(
      'unreachable',
      `No Magenta answers at ${server}. Check the address, and that it is running.`,
    );
  }

  /** Calls the route that the table declares as `key`, with `params` escaped into its path. */
  function request<Key extends RequestKey>(key: Key, ...options: RequestArguments<Key>): Promise<ResponseBody<Key>>;
  function request(key: string, { params = {}, query, body }: UntypedOptions = {}): Promise<unknown> {
    const [method = '', pattern = ''] = key.split(' ');
    const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(`${params[name]}`));
    return send(
      method,
      query ? `${path}?${buildQueryString(query)}` : path,
      body ?? (method === 'POST' ? {} : undefined),
    );
  }

  return { send, request };
}
