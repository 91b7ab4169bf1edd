// Caddy's configuration. It names no Mood, because every reload closes the open WebSockets. Instead, for each request
// to a host name other than the chat's, control authorizes the request and selects its upstream.
import type { HostConfig } from '../protocol/config/host.ts';

export const adminHostname = 'magenta';

export interface CaddyAddresses {
  /** Control's address and port. */
  control: string;
  adminSocket: string;
}

const buildProxyHandler = (dial: string) => ({ handler: 'reverse_proxy', upstreams: [{ dial }] });
const buildHeadersHandler = (request: object) => ({ handler: 'headers', request });
const formatResponseHeaderPlaceholder = (header: string) => `{http.reverse_proxy.header.${header}}`;

/** Forward authentication: a gate response with a status other than 200 is sent to the client unchanged. */
const buildGateHandler = (control: string) => ({
  ...buildProxyHandler(control),
  rewrite: { method: 'GET', uri: '/api/gate?' },
  headers: {
    request: {
      set: {
        Host: [control],
        'X-Forwarded-Method': ['{http.request.method}'],
        'X-Forwarded-Uri': ['{http.request.uri}'],
      },
      delete: ['Authorization', 'Connection', 'Upgrade'],
    },
  },
  handle_response: [
    {
      match: { status_code: [200] },
      routes: [
        {
          handle: [
            {
              // As a variable, an absent header is empty. Used directly, its placeholder would remain as literal text.
              handler: 'vars',
              upstream: formatResponseHeaderPlaceholder('X-Magenta-Upstream'),
              cookie: formatResponseHeaderPlaceholder('X-Magenta-Cookie'),
              route: formatResponseHeaderPlaceholder('X-Magenta-Route'),
            },
          ],
        },
      ],
    },
  ],
});

function buildRoutes(domain: string, control: string): object[] {
  const internalRouteMatcher = { host: [domain], path: ['/api/gate*', '/api/worker*'] };
  const forwardedHeadersHandler = buildHeadersHandler({
    set: { Cookie: ['{http.vars.cookie}'], 'X-Magenta-Route': ['{http.vars.route}'] },
  });
  return [
    { match: [internalRouteMatcher], handle: [{ handler: 'static_response', status_code: 404 }], terminal: true },
    { match: [{ host: [domain] }], handle: [buildProxyHandler(control)], terminal: true },
    { handle: [buildGateHandler(control), forwardedHeadersHandler] },
    { match: [{ vars: { cookie: [''] } }], handle: [buildHeadersHandler({ delete: ['Cookie'] })] },
    { handle: [buildProxyHandler('{http.vars.upstream}')] },
  ];
}

export function buildCaddyConfig(
  { domain, tls, email, httpPort, httpsPort }: HostConfig,
  { control, adminSocket }: CaddyAddresses,
): object {
  const issuers = [tls === 'internal' ? { module: 'internal' } : { module: 'acme', ...(email && { email }) }];
  return {
    admin: { listen: `unix/${adminSocket}`, origins: [adminHostname], config: { persist: false } },
    apps: {
      http: {
        http_port: httpPort,
        https_port: httpsPort,
        servers: {
          magenta: {
            listen: [`:${httpsPort}`],
            protocols: ['h1', 'h2'],
            tls_connection_policies: [{}],
            routes: buildRoutes(domain, control),
          },
        },
      },
      tls: {
        automation: {
          policies: [
            { subjects: [domain], issuers },
            { on_demand: true, issuers },
          ],
          on_demand: { ask: `http://${control}/api/gate/certificate` },
        },
      },
      ...(tls === 'internal' && { pki: { certificate_authorities: { local: { install_trust: false } } } }),
    },
  };
}
