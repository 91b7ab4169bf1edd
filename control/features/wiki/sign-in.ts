// Signing a browser in with the wiki. Both routes are visited, not fetched, so a refusal is a redirect to /login.

import type { FastifyReply, FastifyRequest } from 'fastify';
import { getErrorMessage } from '../../../protocol/errors.ts';
import type { WikiLoginErrorKey } from '../../../protocol/wiki/accounts.ts';
import type { Context } from '../../context.ts';
import type { App } from '../../http/route.ts';
import { addRoute } from '../../http/route.ts';
import { buildDeviceLabel, setDeviceCookie } from '../../http/routes/login.ts';
import { slugifyTitle } from '../../moods/slug.ts';
import { addWikiDevice, resolveAccountAccess, upsertAccount, type WikiProfile } from './accounts.ts';
import { createOauthFlow, getFlowCookies } from './oauth.ts';

/** Only a Mood's page is gone back to, so that no link can lead through here to another site. */
const sanitizeReturnPath = (to = ''): string =>
  /^\/moods\/\w[\w.-]{0,200}\/(#m-[\w-]{1,64})?$/.test(to) ? to : '/moods/';

const redirectWithError = (reply: FastifyReply, reason: WikiLoginErrorKey) =>
  reply.redirect(`/login?refused=${reason}`);

export function addWikiSignIn(app: App, context: Context): void {
  const { record, config, log } = context;

  async function registerDevice(
    profile: WikiProfile,
    request: FastifyRequest,
  ): Promise<{ token: string } | WikiLoginErrorKey> {
    const asciiName = await slugifyTitle(profile.username, 20);
    return record.write((tx) => {
      const account = upsertAccount(tx, config(), profile, asciiName);
      const person = resolveAccountAccess(tx, config(), account);
      if (typeof person === 'string') return person;
      return addWikiDevice(context, tx, account.key, person.name, `${buildDeviceLabel(request)}, by the wiki`);
    });
  }

  addRoute(app, 'GET /api/login/wiki', async (request, reply) => {
    const { caller, origin, query } = request;
    // Any site can send a browser here. That must not replace a device that a key vouched for.
    if (caller.is === 'device') return reply.redirect(sanitizeReturnPath(query.to));
    const flow = await createOauthFlow(context, origin);
    if (!flow) return redirectWithError(reply, 'off');
    const { names, options } = getFlowCookies(origin);
    reply.setCookie(names.to, sanitizeReturnPath(query.to), options);
    return reply.redirect(await flow.start(request, reply));
  });

  addRoute(app, 'GET /api/login/wiki/callback', async (request, reply) => {
    const { origin, query, cookies } = request;
    const flow = await createOauthFlow(context, origin);
    if (!flow) return redirectWithError(reply, 'off');
    const { names, options } = getFlowCookies(origin);
    reply.clearCookie(names.to, options);
    if (!query.code) return redirectWithError(reply, 'cancelled');
    // The library refuses this too, but with an error that cannot be told from the wiki's.
    if (!query.state || query.state !== cookies[names.state]) return redirectWithError(reply, 'stale');

    const profile = await flow.finish(request, reply).catch((error) => {
      log.warn(`A sign-in with the wiki failed. Check wiki.api and wiki.oauth. ${getErrorMessage(error)}`);
      return 'failed' as const;
    });
    const result = typeof profile === 'string' ? profile : await registerDevice(profile, request);
    if (typeof result === 'string') return redirectWithError(reply, result);
    setDeviceCookie(reply, origin, result.token);
    return reply.redirect(sanitizeReturnPath(cookies[names.to]));
  });
}
