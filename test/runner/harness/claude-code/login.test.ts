// The Claude login of the account that runs the server. The login is a dummy, and its token endpoint is scripted.
import { once } from 'node:events';
import { globSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startMagenta } from '../../../support/magenta.ts';
import { requirePrograms } from '../../../support/programs.ts';
import { createTempDirectory, writeFiles } from '../../../support/temp-files.ts';

function writeLogin({ env }, accessToken, expiresAt = Date.now() + 3_600_000) {
  const claudeAiOauth = { accessToken, refreshToken: 'dummy', expiresAt, scopes: ['user:inference', 'user:profile'] };
  writeFiles(env.HOME, {
    '.claude/.credentials.json': JSON.stringify({ claudeAiOauth }),
    '.claude.json': JSON.stringify({ oauthAccount: { emailAddress: 'ada@private.example', accountUuid: 'a' } }),
  });
}

const startWithoutKey = (config = {}, env = {}) => startMagenta({ config, env: { ANTHROPIC_API_KEY: '', ...env } });

/** A proxy that forwards nothing, and answers for the token endpoint itself. Returns the variables that select it. */
async function serveTokenEndpoint(accessToken) {
  requirePrograms('openssl');
  const directory = createTempDirectory();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(directory, name));
  await execa('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, '-subj', '/CN=test'],
    ...['-addext', 'subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com'],
  ]);
  const endpoint = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) => {
    response.writeHead(url === '/v1/oauth/token' ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ access_token: accessToken, expires_in: 3600, scope: 'user:inference user:profile' }));
  });
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    endpoint.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NODE_EXTRA_CA_CERTS: cert };
}

test.each([true, false])(
  "with `sandbox: %s`, the login serves its owner's turn without the account's extras",
  async (sandbox) => {
    const magenta = await startWithoutKey({ sandbox });
    writeLogin(magenta, 'dummy-access-token');

    expect((await (await magenta.createMood()).ask('@magent hello')).reply).toBe('Done.');

    const [{ headers, all, tools }] = magenta.model.requests;
    expect(headers.authorization).toBe('Bearer dummy-access-token');
    expect(all).not.toContain('private.example');
    expect(tools).not.toContain('RemoteTrigger');
  },
);

test("anyone else's mention is held until the agent has a key", async () => {
  const magenta = await startWithoutKey();
  writeLogin(magenta, 'dummy-access-token');
  const mood = await magenta.createMood();
  const posts = [
    await mood.say('@magent one', await magenta.signInAs('grace')),
    await mood.say('@magent two', await magenta.signInAs('bob')),
  ];

  const ownTurn = await mood.ask('@magent three');

  expect(ownTurn.start.posts).toHaveLength(1);
  expect((await mood.events('hold')).at(-1)).toMatchObject({
    reason: 'owner_login',
    text: expect.stringContaining('API key'),
  });
  expect(magenta.model.requests).toHaveLength(1);

  await magenta.reconfigure({ agents: [{ name: 'magent', env: { ANTHROPIC_API_KEY: 'dummy-team-key' } }] });
  for (const post of posts) expect((await mood.waitForTurn(post)).reply).toBe('Done.');
  const { headers } = magenta.model.requests.at(-1);
  expect([headers['x-api-key'], headers.authorization]).toEqual(['dummy-team-key', undefined]);
});

test("an expired login is refreshed, in the owner's own file", async () => {
  const magenta = await startWithoutKey({}, await serveTokenEndpoint('refreshed-token'));
  writeLogin(magenta, 'expired-token', 1000);
  await (await magenta.createMood()).ask('@magent hello');
  expect(magenta.model.requests[0].headers.authorization).toBe('Bearer refreshed-token');
  expect(readFileSync(join(magenta.env.HOME, '.claude/.credentials.json'), 'utf8')).toContain('refreshed-token');
});

test("a follow-up has the login's new token", async () => {
  const magenta = await startWithoutKey();
  writeLogin(magenta, 'first-token');
  const mood = await magenta.createMood();
  await mood.ask('@magent hello');
  writeLogin(magenta, 'second-token');
  const rejection = { status: 401, type: 'authentication_error', message: 'OAuth token has expired.' };
  magenta.model.script = ({ headers }) => (headers.authorization === 'Bearer second-token' ? 'Accepted.' : rejection);
  expect((await mood.ask('@magent again')).reply).toBe('Accepted.');
});

test("an agent's session in the owner's directory is moved into its own, and resumed", async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  await mood.ask('@magent hello');
  await magenta.stop();
  mkdirSync(join(magenta.env.HOME, '.claude'));
  renameSync(join(magenta.agentHome, '.claude/projects'), join(magenta.env.HOME, '.claude/projects'));
  await magenta.start();

  expect((await mood.ask('@magent again')).filterByKind('heap_started')).toEqual([]);

  const countTranscripts = (cwd) => globSync('.claude/projects/*/*.jsonl', { cwd }).length;
  expect([magenta.env.HOME, magenta.agentHome].map(countTranscripts)).toEqual([0, 1]);
});
