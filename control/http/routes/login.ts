import type { FastifyReply, FastifyRequest } from 'fastify';
import * as api from '../../../protocol/api/core.ts';
import { createChallengeStore } from '../../access/challenges.ts';
import {
  addAppendOnlyDevice,
  getLinkIdentity,
  issueGrant,
  listDevices,
  redeemLink,
  removeDevice,
} from '../../access/devices.ts';
import { findActiveAz5, listBannedNames } from '../../access/moderation-state.ts';
import { findSignInProvider, getPersonName, hasPermission } from '../../access/permissions.ts';
import { deriveVapidKeys } from '../../chat/push.ts';
import type { Context } from '../../context.ts';
import type { Hooks } from '../../hooks.ts';
import { findLastRedactionSeq } from '../../record/events.ts';
import { getCookieName } from '../request-guard.ts';
import { type App, addRoute } from '../route.ts';

interface LoginRoutesContext extends Context {
  hooks: Hooks;
  enforceAccess(): void;
}

/** The maximum cookie lifetime that browsers allow. */
const cookieMaxAgeSeconds = 400 * 24 * 3600;

const buildCookieOptions = (origin: string) =>
  ({
    path: '/',
    httpOnly: true,
    sameSite: 'lax',
    secure: origin.startsWith('https:'),
    maxAge: cookieMaxAgeSeconds,
  }) as const;

export const setDeviceCookie = (reply: FastifyReply, origin: string, token: string) =>
  reply.setCookie(getCookieName(origin), token, buildCookieOptions(origin));

/**
 * Derives "browser on system" from the User-Agent. Order matters: a browser's User-Agent also contains the tokens
 * listed after its own.
 */
export function buildDeviceLabel({ headers }: FastifyRequest): string {
  const matchUserAgent = (names: Record<string, string>) =>
    Object.entries(names).find(([token]) => headers['user-agent']?.includes(token))?.[1];
  const browser = matchUserAgent({
    Edg: 'Edge',
    Firefox: 'Firefox',
    FxiOS: 'Firefox',
    CriOS: 'Chrome',
    Chrome: 'Chrome',
    Safari: 'Safari',
  });
  const system = matchUserAgent({
    iPhone: 'iPhone',
    iPad: 'iPad',
    Android: 'Android',
    Windows: 'Windows',
    Mac: 'macOS',
    Linux: 'Linux',
  });
  return [browser ?? 'A browser', system].filter(Boolean).join(' on ');
}

export function addLoginRoutes(app: App, context: LoginRoutesContext): void {
  const challenges = createChallengeStore(context);
  const pushKey = deriveVapidKeys(context.secret).publicKey;
  const findDeviceId = ({ caller }: FastifyRequest) => (caller.is === 'device' ? caller.device : undefined);

  addRoute(app, 'POST /api/login/challenge', ({ origin, body }) => challenges.issue(origin, body.purpose, body.keys));

  addRoute(app, 'POST /api/login/signature', async ({ origin, body }) => {
    const { purpose, ...identity } = await challenges.redeem(origin, body.challenge, body.signature);
    return issueGrant(context, origin, identity, purpose, body.label);
  });

  addRoute(app, 'POST /api/login/local', ({ origin, caller, body }) =>
    issueGrant(context, origin, { person: getPersonName(caller), key: null }, body.purpose),
  );

  addRoute(app, 'POST /api/login/peek', ({ body }) => ({ name: getLinkIdentity(context, body.code).person }));

  addRoute(app, 'POST /api/login/confirm', async (request, reply) => {
    const { name, token } = await redeemLink(context, request.body.code, buildDeviceLabel(request));
    setDeviceCookie(reply, request.origin, token);
    return { name };
  });

  addRoute(app, 'GET /api/me', (request, reply): api.Viewer => {
    const { caller, origin, cookies } = request;
    const config = context.config();
    const mayRead = hasPermission(caller, 'read', config);
    // Each visit renews the cookie, so a device in use stays signed in.
    const cookie = cookies[getCookieName(origin)];
    if (cookie && caller.is === 'device') setDeviceCookie(reply, origin, cookie);
    const members = [
      ...config.people.map(({ name }): api.Member => ({ name, is: 'person' })),
      ...context.externalAccounts.listNames(context.record.sql).map((name): api.Member => ({ name, is: 'person' })),
      ...config.agents.map(({ name }): api.Member => ({ name, is: 'agent' })),
    ];
    const person = 'person' in caller ? api.Viewer.shape.person.parse(caller.person) : null;
    const mayRunCode = hasPermission(caller, 'run_code', config);
    const featureFields: Partial<api.Viewer> = Object.assign(
      {},
      ...context.hooks.call('describeServer', { mayRead, mayRunCode }),
    );
    return {
      person,
      device: findDeviceId(request) ?? null,
      mayRead,
      appendOnly: caller.is === 'device' && caller.appendOnly,
      members: mayRead ? members : [],
      via: findSignInProvider(caller),
      az5: mayRead ? findActiveAz5(context.record.sql) : undefined,
      banned: mayRead ? listBannedNames(context.record.sql) : [],
      redaction: mayRead ? findLastRedactionSeq(context.record.sql) : undefined,
      pushKey,
      ...featureFields,
    };
  });

  addRoute(app, 'GET /api/devices', (request) => ({
    devices: listDevices(context, request.caller, findDeviceId(request)),
  }));

  addRoute(app, 'POST /api/devices', (request) => addAppendOnlyDevice(context, request.caller));

  addRoute(app, 'POST /api/logout', async (request) => {
    await removeDevice(context, request.caller, findDeviceId(request) ?? '');
    context.enforceAccess();
    return {};
  });

  addRoute(app, 'DELETE /api/devices/:id', async (request, reply) => {
    const { caller, params, origin } = request;
    await removeDevice(context, caller, params.id);
    if (params.id === findDeviceId(request)) reply.clearCookie(getCookieName(origin), buildCookieOptions(origin));
    context.enforceAccess();
    return {};
  });
}
