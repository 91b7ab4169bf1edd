// A standard OAuth 2 server on the paths of MediaWiki's OAuth extension. Other paths are proxied to `realWiki`, if it
// is set.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { OAuth2Issuer, OAuth2Service } from 'oauth2-mock-server';
import { expect, onTestFinished } from 'vitest';
import { createClient } from '../../../../protocol/client/client.ts';

const oauthPath = '/rest.php/oauth2';
export const consumer = { clientId: 'a-consumer-key', clientSecret: 'the-secret-of-the-consumer' };

export async function startOAuthServer(realWiki) {
  const issuer = new OAuth2Issuer();
  await issuer.keys.generate('ES256');
  const service = new OAuth2Service(issuer, {
    authorize: `${oauthPath}/authorize`,
    token: `${oauthPath}/access_token`,
    userinfo: `${oauthPath}/resource/profile`,
  });
  const server = createServer((incoming, outgoing) => {
    if (!realWiki || incoming.url.startsWith(oauthPath)) return service.requestHandler(incoming, outgoing);
    const { method, headers } = incoming;
    const upstreamRequest = request(realWiki.url + incoming.url, { method, headers }, (upstreamResponse) =>
      upstreamResponse.pipe(outgoing.writeHead(upstreamResponse.statusCode, upstreamResponse.headers)),
    );
    incoming.pipe(upstreamRequest.on('error', () => outgoing.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  issuer.url = `http://127.0.0.1:${server.address().port}`;

  const oauth = {
    service,
    stop,
    config: { url: `${issuer.url}/wiki/$1`, api: `${issuer.url}/api.php`, name: 'PickiPedia', oauth: consumer },
    /** The profile of the logged-in wiki user, in the extension's format. */
    profile: undefined,
    logIn(id, username, overrides) {
      oauth.profile = { sub: `${id}`, username, editcount: 3, blocked: false, groups: ['*', 'user'], ...overrides };
    },
  };
  const issuedTokens = new Set();
  service.on('beforeResponse', (response, { body }) => {
    const hasValidCredentials = body.client_id === consumer.clientId && body.client_secret === consumer.clientSecret;
    if (hasValidCredentials && body.code_verifier) issuedTokens.add(`Bearer ${response.body.access_token}`);
    else Object.assign(response, { statusCode: 401, body: { error: 'invalid_client' } });
  });
  service.on('beforeUserinfo', (response, { headers }) => {
    if (issuedTokens.has(headers.authorization)) response.body = oauth.profile;
    else response.statusCode = 401;
  });
  return oauth;
}

/** Simulates a browser with a cookie jar. `followRedirect` requests `url`, and returns the redirect's target. */
export function createUserAgent() {
  const cookies = new Map();
  async function followRedirect(url) {
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const { status, headers } = await fetch(url, { redirect: 'manual', headers: { cookie } });
    expect(status).toBe(302);
    for (const line of headers.getSetCookie()) cookies.set(...line.split(';')[0].split('='));
    return new URL(headers.get('location'), url);
  }
  return { cookies, followRedirect };
}

/** Runs the whole flow. Returns a client of the new device with its `name`, or `refused` with the reason. */
export async function signInWithWiki(bare, oauth, ...account) {
  if (account.length > 0) oauth.logIn(...account);
  const { cookies, followRedirect } = createUserAgent();
  const finalUrl = await followRedirect(await followRedirect(await followRedirect(`${bare.url}/api/login/wiki`)));
  const token = cookies.get(`magenta-${finalUrl.port}`);
  if (!token) return { refused: finalUrl.searchParams.get('refused') };
  const client = createClient(bare.url, token);
  return { ...client, name: (await client.me()).person.name };
}
