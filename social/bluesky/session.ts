// Maintains the login session. It is stored across restarts, because Bluesky allows an account 30 logins in five
// minutes and 300 a day.
import { Agent, CredentialSession, XRPCError } from '@atproto/api';
import { z } from 'zod';
import { createEmptySecretError } from '../../protocol/config/social.ts';
import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import type { Collection, PluginHost } from '../../protocol/plugin/plugin.ts';
import { formatIsoTime } from '../time.ts';

export interface Account {
  /** The URL of the account's PDS. */
  service: string;
  handle: string;
  password: string;
}

export type SessionHost = Pick<PluginHost, 'clock' | 'state' | 'write' | 'log'>;

/** Runs `request` with a valid session, and converts its error to a `MagentaError`. */
export type WithSession = <Result>(request: AuthenticatedRequest<Result>) => Promise<Result>;
type AuthenticatedRequest<Result> = (agent: Agent, ownAccount: { did: string; handle: string }) => Promise<Result>;

const timeoutMs = 20_000;
/** At this interval, a wrong password uses less than a third of the daily login quota. */
const loginRetrySeconds = 15 * 60;
const defaultRetryAfterSeconds = 60;

const Session = z.object({
  did: z.string(),
  handle: z.string(),
  accessJwt: z.string(),
  refreshJwt: z.string(),
  active: z.boolean(),
});
type Session = z.infer<typeof Session>;

/** Keyed by handle and server, so that a token is sent only to the server that issued it. */
export const sessions: Collection<Session> = { name: 'bluesky_sessions', schema: Session, secret: true };

/** Whether `error` is a 4xx response other than 429. */
export const isClientError = (error: unknown): error is XRPCError =>
  error instanceof XRPCError && error.status >= 400 && error.status < 500 && error.status !== 429;

function toMagentaError(error: unknown, now: number): MagentaError {
  if (error instanceof MagentaError) return error;
  if (isClientError(error)) return new MagentaError('bad_request', `Bluesky refused: ${error.message}`);
  if (!(error instanceof XRPCError && error.status === 429)) {
    return new MagentaError('unreachable', `Bluesky gave no clear answer: ${getErrorMessage(error)}`);
  }
  const secondsUntilReset = Math.ceil(Number(error.headers?.['ratelimit-reset']) - now / 1000);
  const seconds = secondsUntilReset > 0 ? secondsUntilReset : defaultRetryAfterSeconds;
  const resetTime = formatIsoTime(now + seconds * 1000);
  return new MagentaError('rate_limited', `Bluesky's rate limit is reached. It lifts at ${resetTime}.`, seconds);
}

/** Logs in lazily, at the first request. */
export function createSessionRunner({ service, handle, password }: Account, host: SessionHost): WithSession {
  const getNow = () => host.clock.now();
  const sessionKey = `${handle} at ${service}`;
  let backoff: { until: number; error: MagentaError } | undefined;
  let pendingSave: Promise<unknown> | undefined;
  let pendingLogin: Promise<void> | undefined;

  const saveSession = (session: Session | undefined) =>
    host.write((tx) =>
      session ? tx.put(sessions, sessionKey, Session.parse(session)) : tx.remove(sessions, sessionKey),
    );

  const credentials = new CredentialSession(
    new URL(service),
    (request, init) => fetch(request, { ...init, redirect: 'error', signal: AbortSignal.timeout(timeoutMs) }),
    (_, session) => {
      pendingSave = saveSession(session).catch((error) => host.log.error(error));
    },
  );
  const agent = new Agent(credentials);

  async function resumeOrLogIn(): Promise<void> {
    if (!password) throw createEmptySecretError('bluesky.password');
    const storedSession = host.state.get(sessions, sessionKey);
    try {
      if (storedSession) return void (await credentials.resumeSession(storedSession));
    } catch (error) {
      // Only the refresh response names the account's PDS, so the session is cleared for the next request to retry it.
      credentials.session = undefined;
      if (!isClientError(error)) throw error;
    }
    try {
      await credentials.login({ identifier: handle, password });
    } catch (error) {
      if (!isClientError(error)) throw error;
      const advice = 'Check the handle and the app password in the config.';
      const failure = new MagentaError(
        'forbidden',
        `Bluesky refused to sign ${handle} in: ${error.message}. ${advice}`,
      );
      backoff = { until: getNow() + loginRetrySeconds * 1000, error: failure };
      throw failure;
    }
  }

  async function sendRequest<Result>(request: AuthenticatedRequest<Result>): Promise<Result> {
    if (!credentials.hasSession) {
      pendingLogin ??= resumeOrLogIn().finally(() => {
        pendingLogin = undefined;
      });
    }
    await pendingLogin;
    return request(agent, { did: agent.assertDid, handle: credentials.session?.handle ?? handle });
  }

  return async (request) => {
    if (backoff && getNow() < backoff.until) {
      throw new MagentaError(backoff.error.code, backoff.error.message, Math.ceil((backoff.until - getNow()) / 1000));
    }
    const hadSession = credentials.hasSession;
    try {
      return await sendRequest(request).catch((error) => {
        // The request failed because the session was revoked or expired, so it is retried after a new login.
        if (hadSession && !credentials.hasSession) return sendRequest(request);
        throw error;
      });
    } catch (error) {
      const failure = toMagentaError(error, getNow());
      if (failure.retryAfter) backoff = { until: getNow() + failure.retryAfter * 1000, error: failure };
      throw failure;
    } finally {
      await pendingSave;
    }
  };
}
