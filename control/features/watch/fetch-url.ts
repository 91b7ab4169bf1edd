// HTTP requests for watches: the private host allow-list, redirects, and error messages that are safe to show.
import { getErrorCode, MagentaError } from '../../../protocol/errors.ts';
import type { HttpRequestOptions, HttpResponse } from '../../../protocol/plugin/http-client.ts';
import type { Context } from '../../context.ts';

const redirectStatuses = new Set([301, 302, 303, 307, 308]);
const maxRedirectCount = 5;

export interface FetchResponse extends HttpResponse {
  /** The final URL, after redirects. */
  url: string;
}

export const findHeader = ({ headers }: HttpResponse, name: string): string | undefined => [headers[name]].flat()[0];

/**
 * Follows redirects, and checks each URL against the allow-list. A request with `authorization` follows only
 * same-origin redirects. Rejects with `unreachable` if there is no response, with `too_large`, or with `forbidden` for
 * a private address that is not listed.
 */
export type FetchUrl = (url: string, options?: Omit<HttpRequestOptions, 'allowPrivate'>) => Promise<FetchResponse>;

function toPublicError(error: unknown, { host }: URL): MagentaError {
  // Uses only the error's code, because a library's message may quote the request.
  const code = error instanceof Error && error.name === 'TimeoutError' ? 'timed out' : getErrorCode(error);
  if (code === 'forbidden')
    return new MagentaError(
      'forbidden',
      `${host} is not a public address. An admin can list it under watch.privateHosts in magenta.yaml.`,
    );
  if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
    return new MagentaError('too_large', `The answer from ${host} is too large. Watch a smaller page.`);
  return new MagentaError('unreachable', `${host} gave no answer${code ? ` (${code})` : ''}.`);
}

export function createUrlFetcher({ httpClient, config }: Context): FetchUrl {
  function isAllowedPrivateHost({ hostname, port, protocol }: URL): boolean {
    const hostWithPort = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
    return config().watch.privateHosts.some((host) => host === hostname || host === hostWithPort);
  }

  return async (initialUrl, options = {}) => {
    const headers: Record<string, string> = { 'user-agent': 'Magenta', ...options.headers };
    let url = new URL(initialUrl);
    for (let redirectCount = 0; redirectCount <= maxRedirectCount; redirectCount++) {
      const response = await httpClient(url.href, {
        ...options,
        headers,
        allowPrivate: isAllowedPrivateHost(url),
      }).catch((error) => {
        throw toPublicError(error, url);
      });
      const location = redirectStatuses.has(response.status) && findHeader(response, 'location');
      if (!location) return { ...response, url: url.href };
      const nextUrl = URL.parse(location, url.href);
      if (!nextUrl || !/^https?:$/.test(nextUrl.protocol) || (headers.authorization && nextUrl.origin !== url.origin))
        throw new MagentaError('unreachable', `${url.host} redirects to an address that cannot be followed.`);
      url = nextUrl;
    }
    throw new MagentaError('unreachable', `${url.host} redirects more than ${maxRedirectCount} times.`);
  };
}
