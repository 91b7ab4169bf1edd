import type { IncomingHttpHeaders } from 'node:http';
import { MagentaError } from '../../../protocol/errors.ts';
import { buildNoticePage, deriveRelayToken, formatRelayRoute, type PageResponse } from '../../../system/relay.ts';
import type { Caller } from '../../access/callers.ts';
import { findDeviceCaller } from '../../access/devices.ts';
import { deriveKey, generateToken, verifyDerivedKey } from '../../access/keys.ts';
import { type Action, hasPermission } from '../../access/permissions.ts';
import { minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import type { Workers } from '../../workers/workers.ts';
import type { Site, SiteResolver } from './hostnames.ts';
import type { Previews } from './previews.ts';

interface AuthorizerContext extends Context {
  sites: SiteResolver;
  previews: Previews;
  workers: Workers;
}

/** A request to a preview's host, or to code-server's. */
export interface SiteRequest {
  host: string;
  method: string;
  /** The path and the query. */
  uri: string;
  headers: IncomingHttpHeaders;
}

/** The upstream of an authorized request, and the route and cookie headers to forward. */
export interface ProxyTarget {
  upstream: string;
  route: string;
  cookie: string;
}

const ticketPath = '/.magenta/ticket/';
const magentaCookiePattern = /^(__Host-)?magenta(-(visit|\d+))?=/;
const cookieMaxAgeSeconds = 30 * 24 * 3600;

const getRequiredAction = (site: Site): Action => (site.kind === 'code' ? 'run_code' : 'manage');

const buildRedirect = (location: string, extraHeaders = {}): PageResponse => ({
  status: 302,
  headers: { location, 'cache-control': 'no-store', ...extraHeaders },
  body: '',
});

/**
 * Authorizes requests to previews and code-server. The chat's cookie is never sent to their hosts: a signed-in device
 * gets a one-time ticket from the chat, and exchanges it for a cookie that is valid for one host.
 */
export class PreviewAuthorizer {
  readonly #context: AuthorizerContext;
  readonly #pass: string;
  readonly #tickets = new Map<string, { device: string; label: string; uri: string }>();

  constructor(context: AuthorizerContext) {
    this.#context = context;
    this.#pass = deriveRelayToken(deriveKey(context.secret, { is: 'keeper' }));
  }

  /** Runs on the chat's host. Issues a ticket, and redirects the device to the host of `targetUrl`. */
  issueTicket(caller: Caller, targetUrl: string): PageResponse {
    const { sites, config, clock } = this.#context;
    const url = URL.parse(targetUrl);
    const label = url ? sites.parseHostLabel(url.host) : undefined;
    const site = sites.findSite(label);
    if (!url || !label || !site)
      throw new MagentaError('not_found', 'That is not the address of a preview on this server.');
    if (caller.is !== 'device' || !hasPermission(caller, getRequiredAction(site), config())) {
      return site.kind === 'code'
        ? buildNoticePage(
            403,
            'This needs shell access',
            'Sign in with `magenta login`, as someone who has `shell: true` in magenta.yaml.',
          )
        : buildNoticePage(
            403,
            'Sign in to see this preview',
            'Run `magenta login`, open its link in this browser, and then come back here.',
          );
    }
    const ticket = generateToken();
    this.#tickets.set(ticket, { device: caller.device, label, uri: url.pathname + url.search });
    clock.after(minute, () => this.#tickets.delete(ticket));
    return buildRedirect(sites.buildOrigin(label) + ticketPath + ticket);
  }

  authorizeRequest(request: SiteRequest): ProxyTarget | PageResponse {
    const { sites, previews } = this.#context;
    const label = sites.parseHostLabel(request.host);
    const site = sites.findSite(label);
    if (!label || !site)
      return buildNoticePage(404, 'There is no such Mood', "A preview's host name is its Mood's slug and one digit.");
    if (request.uri.startsWith(ticketPath)) return this.#redeemTicket(label, request.uri.slice(ticketPath.length));

    const cookies = (request.headers.cookie ?? '').split(/; */).filter(Boolean);
    let visitor = '';
    if (site.kind === 'code' || !previews.isPublic(site.mood.root, site.slot)) {
      if (!this.#isTrustedInitiator(site, request))
        return buildNoticePage(403, 'Refused', 'Only its own pages may send requests here.');
      const device = cookies
        .map((cookie) => this.#parseDeviceCookie(cookie, label))
        .find((id) => this.#isDeviceAuthorized(id, site));
      visitor = `${label} ${device}`;
      if (!device) {
        const targetUrl = encodeURIComponent(sites.buildOrigin(label) + request.uri);
        return request.method === 'GET'
          ? buildRedirect(`${sites.getChatOrigin()}/enter?to=${targetUrl}`)
          : buildNoticePage(401, 'Sign in first', 'Reload the page.');
      }
    }
    const upstream = sites.upstreams.previews;
    if (!upstream)
      return buildNoticePage(
        502,
        'The keeper is not connected',
        'Run `magenta doctor`. This page reloads by itself.',
        true,
      );
    return {
      upstream,
      route: formatRelayRoute({ token: this.#pass, port: site.port, visitor }),
      cookie: cookies.filter((cookie) => !magentaCookiePattern.test(cookie)).join('; '),
    };
  }

  /** Makes the relay close the open sockets and responses of devices that are no longer authorized. */
  async closeUnauthorized(): Promise<void> {
    const { workers, sites } = this.#context;
    for (const keeper of workers.listKeepers()) {
      const visitors = (await keeper.link.call('list_visitors', {})).visitors.filter((visitor) => {
        const [label, device] = visitor.split(' ');
        return !this.#isDeviceAuthorized(device, sites.findSite(label));
      });
      if (visitors.length > 0) await keeper.link.call('disconnect_visitors', { visitors });
    }
  }

  #redeemTicket(label: string, ticket: string): PageResponse {
    const { sites, secret } = this.#context;
    const issued = this.#tickets.get(ticket);
    this.#tickets.delete(ticket);
    if (issued?.label !== label)
      return buildNoticePage(403, 'This link has been used', 'Open the preview again from its Mood.');
    const origin = sites.buildOrigin(label);
    const value = deriveKey(secret, { is: 'visit', device: issued.device, host: label });
    const cookie = `magenta-visit=${value}; Path=/; HttpOnly; SameSite=Lax; Max-Age=${cookieMaxAgeSeconds}`;
    return buildRedirect(origin + issued.uri, {
      'set-cookie': origin.startsWith('https:') ? `__Host-${cookie}; Secure` : cookie,
    });
  }

  #parseDeviceCookie(cookie: string, label: string): string | undefined {
    const claim = magentaCookiePattern.test(cookie)
      ? verifyDerivedKey(this.#context.secret, cookie.replace(magentaCookiePattern, ''))
      : undefined;
    return claim?.is === 'visit' && claim.host === label ? claim.device : undefined;
  }

  #isDeviceAuthorized(device: string | undefined, site: Site | undefined): boolean {
    const caller = device && findDeviceCaller(this.#context, 'id', device);
    return Boolean(caller && site && hasPermission(caller, getRequiredAction(site), this.#context.config()));
  }

  /**
   * Browsers treat all these hosts as same-site, and send their cookies on requests between them. So another origin may
   * navigate here, but may not fetch, embed or frame this host. The previews of one Mood trust each other.
   */
  #isTrustedInitiator(site: Site, { headers, method }: SiteRequest): boolean {
    const { sites } = this.#context;
    if (headers.origin !== undefined) {
      const label = sites.parseHostLabel(URL.parse(headers.origin)?.host ?? '');
      const originSite = label && headers.origin === sites.buildOrigin(label) ? sites.findSite(label) : undefined;
      return originSite?.kind === 'preview' && site.kind === 'preview'
        ? originSite.mood.key === site.mood.key
        : originSite?.kind === site.kind;
    }
    const isCrossOrigin = headers['sec-fetch-site'] === 'same-site' || headers['sec-fetch-site'] === 'cross-site';
    return !isCrossOrigin || (method === 'GET' && headers['sec-fetch-dest'] === 'document');
  }
}
