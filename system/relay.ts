// Proxies requests to previews. Used by the keeper's relay, and by control when embedded.
import { hash } from 'node:crypto';
import { Agent, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { Socket } from 'node:net';
import { createProxyServer } from 'httpxy';

export const routeHeader = 'x-magenta-route';

/** The routing data that control attaches to an authorized request. */
export interface RelayRoute {
  token: string;
  port: number;
  /** The host name's first label, and the visiting device. Empty for a public preview. */
  visitor: string;
}

export const formatRelayRoute = ({ token, port, visitor }: RelayRoute): string => `${token} ${port} ${visitor}`;

export function parseRelayRoute(header: unknown): RelayRoute {
  const [token = '', port, ...visitor] = String(header).split(' ');
  return { token, port: Number(port), visitor: visitor.join(' ') };
}

/**
 * Derives the token that control and the keeper share, so that the relay serves only requests that control authorized.
 */
export const deriveRelayToken = (keeperKey: string): string => hash('sha256', `relay ${keeperKey}`, 'base64url');

/** The response of an HTTP request, or the socket of an upgrade request. */
export type ResponseTarget = ServerResponse | Socket;

export interface UpstreamAddress {
  host: string;
  port: number;
}

export interface PageResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Builds an error page from `title` and `advice`. If `autoReload` is true, it reloads every 3 seconds. */
export const buildNoticePage = (status: number, title: string, advice: string, autoReload = false): PageResponse => ({
  status,
  headers: {
    'content-type': 'text/html; charset=utf-8',
    'cache-control': 'no-store',
    ...(autoReload && { refresh: '3' }),
  },
  body: `<!doctype html><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>${escapeHtml(title)}</title><body style="font:16px/1.5 system-ui;max-width:34em;margin:20vh auto;padding:0 1.5em">
<h1 style="font-size:1.4em">${escapeHtml(title)}</h1><p>${escapeHtml(advice).replace(/`([^`]+)`/g, '<code>$1</code>')}</p>`,
});

export function sendPageResponse(responseTarget: ResponseTarget, { status, headers, body }: PageResponse): void {
  if (responseTarget instanceof Socket)
    responseTarget.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
  else if (responseTarget.headersSent) responseTarget.destroy();
  else responseTarget.writeHead(status, headers).end(body);
}

/**
 * Returns a function that proxies a request, and rejects if the upstream is unreachable. `onResponse` may change the
 * response's headers.
 */
export function createForwarder(onResponse?: (response: IncomingMessage, request: IncomingMessage) => void) {
  // Shorter than the keep-alive timeout of Node's servers, which is 5 seconds.
  const proxy = createProxyServer({ agent: new Agent({ keepAlive: true, timeout: 4000 }) });
  if (onResponse) proxy.on('proxyRes', onResponse);
  return (
    request: IncomingMessage,
    responseTarget: ResponseTarget,
    { host, port }: UpstreamAddress,
    head?: Buffer,
  ): Promise<void> => {
    const target = { protocol: 'http:', host, hostname: host, port };
    return responseTarget instanceof Socket
      ? proxy.ws(request, responseTarget, { target, agent: false }, head)
      : proxy.web(request, responseTarget, { target });
  };
}
