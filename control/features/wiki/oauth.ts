// The authorization code flow of MediaWiki's OAuth extension, with state and PKCE. No access token is stored.
import type { OAuth2Namespace } from '@fastify/oauth2';
import Fastify, { type FastifyReply, type FastifyRequest } from 'fastify';
import { z } from 'zod';
import { wikiCallbackPath } from '../../../protocol/wiki/accounts.ts';
import type { Context } from '../../context.ts';
import { getCookieName } from '../../http/request-guard.ts';
import type { WikiProfile } from './accounts.ts';

/** Long enough to log in or register on the wiki. */
const flowTtlSeconds = 30 * 60;
const timeoutMs = 20_000;

/** A hidden account has no name, and counts as blocked. Older releases give `sub` as a number. */
const ProfileResponse = z.union([
  z.object({ blocked: z.literal(true) }),
  z.object({
    sub: z.coerce.number().int().positive(),
    username: z.string().min(1),
    blocked: z.literal(false),
    groups: z.array(z.string()).default([]),
  }),
]);

/** The names and options of the cookies that store the flow's state during the redirect to the wiki. */
export const getFlowCookies = (origin: string) => ({
  names: {
    state: `${getCookieName(origin)}-state`,
    verifier: `${getCookieName(origin)}-pkce`,
    to: `${getCookieName(origin)}-to`,
  },
  options: {
    path: '/',
    httpOnly: true,
    sameSite: 'lax',
    secure: origin.startsWith('https:'),
    maxAge: flowTtlSeconds,
  } as const,
});

/**
 * Creates the flow for browsers at `origin` from the current config. Returns undefined if wiki sign-in is not
 * configured.
 */
export async function createOauthFlow({ config, httpClient }: Context, origin: string) {
  const { url, api, oauth } = config().wiki ?? {};
  if (!url || !api || !oauth) return undefined;
  const buildEndpointUrl = (name: string) => new URL(`rest.php/oauth2/${name}`, api);
  const { names, options } = getFlowCookies(origin);

  // The plug-in reads its options once, but the config can be reloaded. So each flow gets its own Fastify instance,
  // which never listens.
  const pluginHost = Fastify();
  await pluginHost.register((await import('@fastify/oauth2')).default, {
    name: 'wiki',
    credentials: {
      client: { id: oauth.clientId, secret: oauth.clientSecret },
      auth: {
        // `api` may be an address that only this server reaches.
        authorizeHost: new URL(url).origin,
        authorizePath: buildEndpointUrl('authorize').pathname,
        tokenHost: new URL(api).origin,
        tokenPath: buildEndpointUrl('access_token').pathname,
      },
      options: { authorizationMethod: 'body' },
      http: { timeout: timeoutMs, maxBytes: 64 * 1024, redirects: 0 },
    },
    callbackUri: origin + wikiCallbackPath,
    // An empty scope requests the consumer's own grants. Without `scope`, the library would request "undefined".
    scope: [],
    pkce: 'S256',
    userAgent: 'Magenta',
    cookie: options,
    redirectStateCookieName: names.state,
    verifierCookieName: names.verifier,
  });
  const flow = pluginHost.getDecorator<OAuth2Namespace>('wiki');

  return {
    /** Sets the cookies, and returns the wiki's authorization URL. */
    start: (request: FastifyRequest, reply: FastifyReply) => flow.generateAuthorizationUri(request, reply),

    /** Exchanges the authorization code, and fetches the profile. Rejects if the wiki returns none. */
    async finish(request: FastifyRequest, reply: FastifyReply): Promise<WikiProfile | 'blocked'> {
      const { token } = await flow.getAccessTokenFromAuthorizationCodeFlow(request, reply);
      const headers = { authorization: `Bearer ${token.access_token}`, 'user-agent': 'Magenta' };
      const { status, text } = await httpClient(buildEndpointUrl('resource/profile').href, {
        headers,
        allowPrivate: true,
      });
      const profile = status === 200 && ProfileResponse.safeParse(JSON.parse(text.trim())).data;
      if (!profile) throw new Error(`oauth2/resource/profile gave no profile (HTTP ${status}).`);
      return profile.blocked ? 'blocked' : { id: profile.sub, username: profile.username, groups: profile.groups };
    },
  };
}
