import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { signText } from '../../../cli/ssh-keys.ts';
import { buildSignedText } from '../../../protocol/api/login-signature.ts';
import { createClient } from '../../../protocol/client/client.ts';
import { startBareControl } from '../../support/control.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { sendRequest } from '../../support/http.ts';
import { createSshKey, signInWith } from '../../support/people.ts';
import { createTempDirectory } from '../../support/temp-files.ts';

async function startWithKey(type, config) {
  const key = await createSshKey(createTempDirectory(), 'ada', type);
  const bare = await startBareControl({ people: [{ name: 'ada', keys: [key.line] }, { name: 'bob' }], ...config });
  const createLinkCode = async () => new URL((await signInWith(bare.url, key, 'link')).link).hash.slice(1);
  const confirmLink = (code, headers) =>
    sendRequest(bare.url, 'POST', '/api/login/confirm', { body: { code }, headers });
  return { key, bare, createLinkCode, confirmLink, anonymous: createClient(bare.url) };
}

test.each(['ed25519', 'ecdsa', 'rsa'])('an %s key authenticates its owner until it is removed', async (type) => {
  const { bare, key } = await startWithKey(type);
  const client = createClient(bare.url, (await signInWith(bare.url, key, 'token')).token);
  expect((await client.me()).person).toEqual({ name: 'ada', trusted: false, shell: false, admin: false });
  bare.reconfigure({ people: [{ name: 'ada' }] });
  await expect(client.me()).rejects.toMatchObject({ code: 'sign_in_required' });
  await expect(signInWith(bare.url, key, 'token')).rejects.toMatchObject({ code: 'unknown_key' });
});

test('a signed challenge is valid once, for two minutes, and only for its key, origin and purpose', async () => {
  const { bare, key, anonymous } = await startWithKey();
  async function signChallenge({ origin = bare.url, purpose = 'link', signer = key } = {}) {
    const { challenge } = await anonymous.challenge('link', [key.line]);
    const signature = await signText(signer, buildSignedText(origin, purpose, challenge));
    return (client = anonymous) => client.answerChallenge(challenge, signature, 'test');
  }
  const expectBadSignature = (result) => expect(result).rejects.toMatchObject({ code: 'bad_signature' });

  const submitValid = await signChallenge();
  expect(await submitValid()).toEqual({ name: 'ada', link: expect.stringContaining(`${bare.url}/login#`) });
  await expectBadSignature(submitValid());
  await expectBadSignature((await signChallenge({ origin: 'https://other.example' }))());
  await expectBadSignature((await signChallenge())(createClient(bare.url.replace('127.0.0.1', 'localhost'))));
  await expectBadSignature((await signChallenge({ purpose: 'token' }))());
  await expectBadSignature((await signChallenge({ signer: await createSshKey(createTempDirectory(), 'eve') }))());
  const submitExpired = await signChallenge();
  bare.clock.advance(120_000);
  await expectBadSignature(submitExpired());
});

test('a link is consumed only by confirming, once, within 15 minutes, and only hashes are stored', async () => {
  const { bare, createLinkCode, confirmLink, anonymous } = await startWithKey();
  const [code, expiredCode] = [await createLinkCode(), await createLinkCode()];
  expect((await sendRequest(bare.url, 'GET', `/login?${code}`)).status).toBe(200);
  expect(await anonymous.peekLink(code)).toEqual({ name: 'ada' });

  bare.clock.advance(15 * 60_000 - 1);
  const responses = await Promise.all([confirmLink(code), confirmLink(code)]);
  expect(responses.map(({ status }) => status).sort()).toEqual([200, 410]);
  bare.clock.advance(1);
  expect((await confirmLink(expiredCode)).code).toBe('link_spent');

  const [cookie] = responses.find(({ status }) => status === 200).headers['set-cookie'];
  expect(cookie).toMatch(/HttpOnly; SameSite=Lax/);
  expect(cookie).not.toMatch(/Domain/i);
  const stored = ['record.db', 'record.db-wal'].map((name) => readFileSync(join(bare.root, name), 'latin1')).join();
  expect(stored).not.toContain('mgt_');
});

test("a cookie authenticates writes and sockets only from the server's origin", async () => {
  const { bare, createLinkCode, confirmLink } = await startWithKey();
  const cookie = (await confirmLink(await createLinkCode())).headers['set-cookie'][0].split(';')[0];
  const createMood = (origin) =>
    sendRequest(bare.url, 'POST', '/api/moods', { body: { title: 'Mine' }, headers: { cookie, ...origin } });

  expect((await createMood({ origin: bare.url })).status).toBe(200);
  for (const origin of ['https://other.example', 'http://127.0.0.1:1', 'null', undefined]) {
    const headers = origin ? { origin } : {};
    expect((await createMood(headers)).code).toBe('wrong_origin');
    await expect(openLiveSocket(bare.url, {}, { cookie, ...headers })).rejects.toThrow('403');
  }
  await expect(openLiveSocket(bare.url, {}, { origin: 'https://other.example' })).rejects.toThrow('403');
  await openLiveSocket(bare.url, {}, { cookie, origin: bare.url });
});

test('the server binds loopback, and rejects unknown Host headers', async () => {
  const { bare, createLinkCode, confirmLink } = await startWithKey('ed25519', { url: 'https://chat.example.org/' });
  expect(bare.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const host of ['rebound.example', `rebound.example:${new URL(bare.url).port}`, 'localhost:1']) {
    expect((await sendRequest(bare.url, 'GET', '/api/moods', { headers: { host } })).code).toBe('wrong_host');
  }
  const proxied = await confirmLink(await createLinkCode(), {
    host: 'chat.example.org',
    origin: 'https://chat.example.org',
  });
  expect(proxied.headers['set-cookie'][0]).toMatch(/^__Host-magenta=.*Secure/);
});

test('a person can list and sign out only their own devices', async () => {
  const { bare } = await startWithKey();
  const [laptop, bob] = [await bare.signInAs('ada'), await bare.signInAs('bob')];
  const { device } = await laptop.me();
  expect((await laptop.devices()).devices.filter(({ current }) => current)).toMatchObject([{ id: device }]);
  expect((await bob.devices()).devices).toHaveLength(1);

  await expect(bob.signOut(device)).rejects.toMatchObject({ code: 'not_found' });
  await bare.owner.signOut(device);

  await expect(laptop.devices()).rejects.toMatchObject({ code: 'sign_in_required' });
  expect((await bare.owner.devices()).devices).toHaveLength(1);
});

test('sign-in attempts are rate-limited', async () => {
  const { confirmLink } = await startWithKey();
  for (let attempt = 0; attempt < 120; attempt++) expect((await confirmLink('guess')).code).toBe('link_spent');
  expect((await confirmLink('guess')).code).toBe('rate_limited');
});

test('an append-only token can post, cannot erase, wakes only the look tier, and expires', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const appendOnlyClient = createClient(bare.url, (await bare.owner.appendOnlyToken()).token);
  const post = await mood.say('@magent deploy', appendOnlyClient);
  expect([post.author, (await runner.waitForJob(0)).tier]).toEqual(['ada', 'look']);
  await expect(appendOnlyClient.erase(post.id)).rejects.toMatchObject({ code: 'forbidden' });
  bare.clock.advance(12 * 3_600_000);
  expect((await sendRequest(bare.url, 'GET', '/api/me', { token: appendOnlyClient.token })).status).toBe(401);
});
