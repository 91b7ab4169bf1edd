// The checks that run before every route: the Host header, the Origin header, and the permission.
import type { AddressInfo } from 'node:net';
import type { FastifyRequest } from 'fastify';
import { MagentaError } from '../../protocol/errors.ts';
import { anonymousCaller } from '../access/callers.ts';
import { identifyCaller } from '../access/identify.ts';
import { requirePermission } from '../access/permissions.ts';
import type { Context } from '../context.ts';
import type { App } from './route.ts';

/** Browsers share a host's cookies between its ports, so two servers on loopback need two names. */
export const getCookieName = (origin: string): string =>
  origin.startsWith('https:') ? '__Host-magenta' : `magenta-${new URL(origin).port || 80}`;

const parseBearerToken = (request: FastifyRequest) => /^bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];

export interface RequestGuardOptions {
  ownerToken: string;
  /** The host names, in addition to loopback's, by which workers and the proxy reach this port. */
  names: string[];
  /** Whether requests come through a proxy, whose X-Forwarded-For header then identifies the client. */
  proxied: boolean;
}

export function addRequestGuard(app: App, context: Context, { ownerToken, names, proxied }: RequestGuardOptions): void {
  let port: number | undefined;

  /** Throws `wrong_host` for an unknown Host header, which prevents DNS rebinding. */
  function resolveOrigin(request: FastifyRequest): string {
    port ??= (app.server.address() as AddressInfo).port;
    const host = request.headers.host?.toLowerCase();
    const { url } = context.config();
    if (url && host === new URL(url).host) return url;
    if (['127.0.0.1', 'localhost', ...names].some((name) => host === `${name}:${port}`)) return `http://${host}`;
    throw new MagentaError(
      'wrong_host',
      'The Host header is not a host name of this server. To reach it through a proxy or a tunnel, set `url` in magenta.yaml.',
    );
  }

  app.addHook('onRoute', ({ method, url, config }) => {
    if (!config?.access) throw new Error(`${method} ${url} does not declare config.access.`);
  });

  app.decorateRequest('caller');
  app.decorateRequest('origin', '');
  app.decorateRequest('proxied', proxied);
  app.decorateRequest('identify', function (this: FastifyRequest) {
    const token = parseBearerToken(this) ?? this.cookies[getCookieName(this.origin)];
    const caller = (token && identifyCaller(context, ownerToken, token)) || anonymousCaller;
    // Workbench users can read each other's tokens, so those tokens are invalid at the public URL.
    return caller.is === 'shell' && this.origin === context.config().url ? anonymousCaller : caller;
  });

  app.addHook('onRequest', async (request) => {
    const { method, headers } = request;
    request.origin = resolveOrigin(request);
    request.caller = request.identify();

    if (headers.authorization !== undefined && request.caller === anonymousCaller) {
      throw new MagentaError(
        'sign_in_required',
        'This token is unknown or signed out. `magenta login --token` makes a new one.',
      );
    }
    if ((method !== 'GET' && method !== 'HEAD') || headers.upgrade !== undefined) {
      // Browsers always send Origin on a write or an upgrade. Other clients may omit it, but then cannot authenticate
      // by cookie.
      const isCookieAuthenticated = request.caller !== anonymousCaller && headers.authorization === undefined;
      if (headers.origin === undefined ? isCookieAuthenticated : headers.origin !== request.origin) {
        throw new MagentaError(
          'wrong_origin',
          `Only pages of ${request.origin} may do this. A program sends a bearer token.`,
        );
      }
    }
    requirePermission(request.caller, request.routeOptions.config.access ?? 'anonymous', context.config());
  });
}
