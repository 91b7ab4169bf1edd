import { pino } from 'pino';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { formatEventLine } from '../../../../cli/event-lines.ts';
import { hour, minute } from '../../../../control/clock.ts';
import { parseConfig } from '../../../../protocol/config/config.ts';
import { startBareControl } from '../../../support/control.ts';
import { openLiveSocket } from '../../../support/conversation.ts';
import { team } from '../../../support/people.ts';
import { createSharedWiki } from '../../../support/wiki/mediawiki.ts';
import { consumer, createUserAgent, signInWithWiki, startOAuthServer } from './oauth-server.ts';

const getWiki = createSharedWiki();
const buildPeopleWithWiki = (wiki) => team.map((person) => (person.name === 'ada' ? { ...person, wiki } : person));
const forbidden = { code: 'forbidden' };
const isSignedOut = (device) =>
  device.me().then(
    () => false,
    ({ code }) => code === 'sign_in_required',
  );

async function startFixture(config = {}, realWiki = undefined) {
  const oauth = await startOAuthServer(realWiki);
  const bare = await startBareControl({ wiki: oauth.config, ...config });
  const signIn = (...account) => signInWithWiki(bare, oauth, ...account);
  return { oauth, bare, signIn, loginUrl: `${bare.url}/api/login/wiki` };
}

describe('the flow', () => {
  test('it uses state and a PKCE challenge, and returns to the starting page with an unprivileged device', async () => {
    const { oauth, bare, loginUrl } = await startFixture();
    oauth.logIn(7, 'Bill Monroe');
    const { followRedirect, cookies } = createUserAgent();
    const authorize = await followRedirect(`${loginUrl}?to=/moods/kitchen/`);
    expect(authorize.pathname).toBe('/rest.php/oauth2/authorize');
    expect(Object.fromEntries(authorize.searchParams)).toEqual({
      response_type: 'code',
      client_id: consumer.clientId,
      redirect_uri: `${loginUrl}/callback`,
      scope: '',
      state: expect.stringMatching(/.{20}/),
      code_challenge: expect.stringMatching(/^.{43}$/),
      code_challenge_method: 'S256',
    });
    expect((await followRedirect(await followRedirect(authorize))).href).toBe(`${bare.url}/moods/kitchen/`);
    const cookie = [...cookies].flatMap((pair) => (pair[1] ? pair.join('=') : []));
    expect(cookie).toHaveLength(1);
    expect(await (await fetch(`${bare.url}/api/me`, { headers: { cookie } })).json()).toMatchObject({
      person: { name: 'bill-monroe.wiki', trusted: false, shell: false, admin: false },
      via: 'wiki',
    });
  });

  test.each(['https://example.org/', '//example.org/moods/x/', '/moods/../', '/enter?to=x'])(
    'it does not redirect to %s',
    async (to) => {
      const { oauth, bare, loginUrl } = await startFixture();
      oauth.logIn(7, 'Bill');
      const { followRedirect } = createUserAgent();
      const finalUrl = await followRedirect(
        await followRedirect(await followRedirect(`${loginUrl}?${new URLSearchParams({ to })}`)),
      );
      expect(finalUrl.href).toBe(`${bare.url}/moods/`);
    },
  );

  test("another browser's code, a reused code and a denial on the wiki are each rejected", async () => {
    const { oauth, loginUrl } = await startFixture();
    oauth.logIn(7, 'Bill');
    const [bill, other] = [createUserAgent(), createUserAgent()];
    const callback = await bill.followRedirect(await bill.followRedirect(loginUrl));
    expect((await other.followRedirect(callback)).search).toBe('?refused=stale');

    // With a valid state, the code still requires its own PKCE verifier.
    const withOwnState = new URL(callback);
    withOwnState.searchParams.set('state', (await other.followRedirect(loginUrl)).searchParams.get('state'));
    expect((await other.followRedirect(withOwnState)).search).toBe('?refused=failed');
    expect((await other.followRedirect(withOwnState)).search).toBe('?refused=stale');
    expect((await other.followRedirect(`${loginUrl}/callback?error=unauthorized_client`)).search).toBe(
      '?refused=cancelled',
    );
    expect([...other.cookies.values()].filter((value) => value.startsWith('mgt_'))).toEqual([]);
  });

  test('it applies config changes, and never replaces a key-authenticated device', async () => {
    const { oauth, bare, signIn, loginUrl } = await startFixture();
    const bill = await signIn(7, 'Bill');
    const keyDevice = createUserAgent();
    keyDevice.cookies.set(`magenta-${new URL(bare.url).port}`, bare.owner.token);
    expect((await keyDevice.followRedirect(loginUrl)).href).toBe(`${bare.url}/moods/`);

    bare.reconfigure({ wiki: { ...oauth.config, oauth: { ...consumer, clientSecret: 'not-the-secret' } } });
    expect(await signIn()).toEqual({ refused: 'failed' });
    bare.reconfigure({ wiki: { url: oauth.config.url } });
    expect((await createUserAgent().followRedirect(loginUrl)).search).toBe('?refused=off');
    expect(await isSignedOut(bill)).toBe(true);
  });

  test('a blocked or hidden account is rejected, and so is an invalid profile', async () => {
    const { oauth, signIn } = await startFixture();
    expect(await signIn(7, 'Bill', { blocked: true })).toEqual({ refused: 'blocked' });
    expect(await signIn(7, 'Bill', { blocked: undefined })).toEqual({ refused: 'failed' });
    expect(await signIn(0, 'Bill')).toEqual({ refused: 'failed' });
    oauth.profile = { sub: '7', blocked: true };
    expect(await signIn()).toEqual({ refused: 'blocked' });
    expect((await signIn(7, 'Bill', { sub: 7 })).name).toBe('bill.wiki');
  });
});

describe('names', () => {
  test('no wiki name is, or looks like, that of a person, an agent or the server', async () => {
    const { signIn } = await startFixture();
    const confusableNames = [
      'Ada',
      'ADA',
      'Аdа',
      'Ａｄａ',
      'A\u200bda',
      'Àda',
      'A.d.a',
      'B0b',
      'Rnagent',
      'Magent',
      'Magenta',
      '42',
    ];
    for (const [index, name] of confusableNames.entries())
      expect((await signIn(index + 1, name)).name).toBe(`user-${index + 1}.wiki`);
    expect((await signIn(50, 'User 1')).name).toBe('user-1-50.wiki');
    expect((await signIn(51, 'Ada Lovelace of Ockham, Countess')).name).toBe('ada-lovelace-of.wiki');
  });

  test('an account keeps its name and posts after a rename, and a new account with its old name gets neither', async () => {
    const { bare, signIn } = await startFixture();
    const { slug } = await bare.createMood();
    const post = await (await signIn(7, 'Bill')).say(slug, 'hello');
    const [renamed, newAccount] = [await signIn(7, 'William'), await signIn(8, 'Bill')];
    expect([renamed.name, newAccount.name]).toEqual(['bill.wiki', 'bill-8.wiki']);
    await expect(newAccount.edit(post.id, 'mine now')).rejects.toMatchObject(forbidden);
    expect(await renamed.edit(post.id, 'hello again')).toMatchObject({ author: 'bill.wiki', via: 'wiki' });
  });

  test('a person added later with the same name is a separate identity, and is mentioned separately', async () => {
    const { bare, signIn } = await startFixture();
    const mood = await bare.createMood();
    const wikiClient = await signIn(7, 'Bill');
    bare.reconfigure({ people: [...team, { name: 'bill', admin: true }] });
    expect((await wikiClient.me()).person).toMatchObject({ name: 'bill.wiki', admin: false });
    expect((await mood.say('@bill hello')).mentions).toEqual(['bill']);
    expect((await mood.say('@Bill.wiki. And @nobody.wiki, @magent.wiki')).mentions).toEqual(['bill.wiki']);
    expect((await wikiClient.inbox()).events).toHaveLength(1);
  });

  test("the same id on another wiki is not the first wiki's account", async () => {
    const { bare, signIn } = await startFixture();
    const first = await signIn(7, 'Bill');
    const other = await startOAuthServer();
    bare.reconfigure({ wiki: other.config });
    expect((await signInWithWiki(bare, other, 7, 'Bill')).name).toBe('bill-7.wiki');
    expect(await isSignedOut(first)).toBe(true);
  });
});

describe('people[].wiki', () => {
  test('the name is bound to the first id that signs in with it, and an id in the config overrides that', async () => {
    const { bare, signIn } = await startFixture({ people: buildPeopleWithWiki(' ada_Example ') });
    const first = await signIn(7, 'Ada Example');
    expect((await first.me()).person).toEqual({ name: 'ada', trusted: false, shell: false, admin: false });
    expect((await signIn(9, 'Ada example')).name).not.toBe('ada');
    expect((await signIn(7, 'Ada Married')).name).toBe('ada');
    expect((await signIn(8, 'Ada Example')).name).toBe('ada-example-8.wiki');

    bare.reconfigure({ people: buildPeopleWithWiki(8) });
    expect(await isSignedOut(first)).toBe(true);
    expect((await signIn(8, 'Ada Example')).name).toBe('ada');
    expect((await signIn(7, 'Ada Married')).name).toBe('ada-example.wiki');
  });

  test('a wiki device cannot change the posts or devices that the same person authenticated with a key', async () => {
    const { bare, signIn } = await startFixture({ people: buildPeopleWithWiki('Ada') });
    const mood = await bare.createMood();
    const [byKey, ada] = [await mood.say('by key'), await signIn(7, 'Ada')];
    await expect(ada.edit(byKey.id, 'by key, and more')).rejects.toMatchObject(forbidden);
    await expect(ada.erase(byKey.id)).rejects.toMatchObject(forbidden);
    expect((await ada.devices()).devices).toMatchObject([{ current: true }]);
    await expect(ada.signOut((await bare.owner.me()).device)).rejects.toMatchObject({ code: 'not_found' });

    const byWiki = await ada.say(mood.slug, 'by wiki');
    expect(byWiki).toMatchObject({ author: 'ada', via: 'wiki', trusted: false });
    expect(formatEventLine(byWiki, false)).toContain('ada (via wiki)');
    expect(formatEventLine(byKey, false)).not.toContain('via wiki');
    await ada.erase(byWiki.id);
    await bare.owner.signOut((await ada.me()).device);
    expect(await isSignedOut(ada)).toBe(true);
  });

  test('one account cannot belong to two people', () => {
    const people = 'people:\n  - { name: ada, wiki: Ada Example }\n  - { name: bob, wiki: ada_Example }';
    expect(() => parseConfig(people)).toThrow(/:3: people\[1\].wiki: this wiki account already belongs/);
  });

  test('wiki.oauth requires wiki.api', () => {
    const wiki = 'wiki:\n  url: https://wiki.example.org/wiki/\n  oauth: { clientId: a, clientSecret: b }';
    expect(() => parseConfig(wiki)).toThrow(/wiki.api: oauth.* need the address/);
  });
});

describe('agents', () => {
  test('a mention, reply, command or edit that addresses an agent is rejected with the reason', async () => {
    const { bare, signIn } = await startFixture();
    const [mood, runner, bill] = [await bare.createMood(), await bare.connectRunner(), await signIn(7, 'Bill')];
    await mood.say('@magent hello');
    await runner.reportStep(await runner.waitForJob(0), { kind: 'message', text: 'Hello.' });
    await runner.end(await runner.waitForJob(0));
    const agentPost = (await mood.events('message')).at(-1);
    const ownPost = await bill.say(mood.slug, '@ada what does `@magent` do?');

    const expectedError = { ...forbidden, message: expect.stringMatching(/signed in with the wiki.*Leave magent out/) };
    for (const text of ['@magent hi', 'so, @MAGENT?', '@magent /compact', '- **@magent**'])
      await expect(bill.say(mood.slug, text), text).rejects.toMatchObject(expectedError);
    await expect(bill.say(mood.slug, 'go on', 'n', { replyTo: agentPost.id })).rejects.toMatchObject(expectedError);
    await expect(bill.edit(ownPost.id, '@magent now')).rejects.toMatchObject(expectedError);
    expect(await mood.listTexts('message')).toEqual(['@magent hello', 'Hello.', ownPost.text]);
    expect(await mood.events('turn_started')).toHaveLength(1);
  });

  test("a wiki device's posts trigger no look, and a later look receives them as untrusted", async () => {
    const { bare, signIn } = await startFixture({ settings: { listening: 'listening', summaries: true } });
    const [mood, runner, bill] = [await bare.createMood(), await bare.connectRunner(), await signIn(7, 'Bill')];
    await bill.say(mood.slug, 'magent, what is in the files?');
    for (let posts = 0; posts < 6; posts++) await bill.say(mood.slug, 'la '.repeat(2600));
    for (let hours = 0; hours < 3; hours++) {
      bare.clock.advance(hour);
      await bill.say(mood.slug, 'Anyone?');
    }
    expect(await mood.events('turn_started')).toEqual([]);

    await mood.say('A question for nobody in particular');
    await mood.say('@magent see above', await bare.signInAs('bob'));
    expect((await runner.waitForJob(0)).prompt).toMatch(/"author":"bill.wiki".*"untrusted":true.*Anyone\?/);
    expect((await bare.owner.send('POST', '/api/verify')).faults).toEqual([]);
  });

  test("a wiki device's reaction does not reset an agent's count of unprompted messages", async () => {
    const { bare, signIn } = await startFixture({ settings: { listening: 'listening', unpromptedMessages: 1 } });
    const [mood, runner, bill] = [await bare.createMood(), await bare.connectRunner(), await signIn(7, 'Bill')];
    async function postAndAdvance() {
      await mood.say('more talk');
      bare.clock.advance(minute);
    }
    await postAndAdvance();
    await runner.end(await runner.waitForJob(0), { text: 'PASS' });
    await runner.reportStep(await runner.waitForJob(1), { kind: 'message', text: 'A fact.' });
    await runner.end(await runner.waitForJob(1));
    const { id } = (await mood.events('message')).at(-1);

    await bill.react(id, '👍', true);
    await postAndAdvance();
    await expect.poll(() => bare.owner.mood(mood.slug)).toMatchObject({ holds: [{ reason: 'unanswered' }] });
    expect(runner.jobs).toHaveLength(2);
    await bare.owner.react(id, '👍', true);
    await postAndAdvance();
    await runner.waitForJob(2);
  });
});

describe('limits', () => {
  test("wiki uploads are limited to 10 a minute and to the server's 1 GB a day, and key devices are not", async () => {
    const { bare, signIn } = await startFixture();
    const [bill, earl] = [await signIn(7, 'Bill'), await signIn(8, 'Earl')];
    const body = await sharp({ create: { width: 1, height: 1, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    async function upload({ token }) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'image/png' };
      const response = await fetch(`${bare.url}/api/media`, { method: 'POST', headers, body });
      return (await response.json()).error?.message ?? 'stored';
    }
    for (let files = 0; files < 10; files++) expect(await upload(bill)).toBe('stored');
    expect(await upload(await signIn(7, 'Bill'))).toContain('more than 10 uploads');
    expect([await upload(earl), await upload(bare.owner)]).toEqual(['stored', 'stored']);

    const large = ['0'.repeat(64), JSON.stringify({ bytes: 1024 ** 3 }), bare.clock.now()];
    await bare.control.services.record.write((tx) => tx.run('INSERT INTO media VALUES (?, ?, ?)', ...large));
    expect([await upload(earl), await upload(bare.owner)]).toEqual([expect.stringContaining('1 GB'), 'stored']);
    bare.clock.advance(24 * hour);
    expect(await upload(earl)).toBe('stored');
  });

  test('an account keeps its 20 newest devices, and evicts no key-authenticated device', async () => {
    const { bare, signIn } = await startFixture({ people: buildPeopleWithWiki('Ada') });
    const devices = [];
    for (let count = 0; count < 21; count++) devices.push(await signIn(7, 'Ada'));
    expect(await Promise.all([...devices, bare.owner].map(isSignedOut))).toEqual([true, ...Array(21).fill(false)]);
  });
});

describe('access restrictions', () => {
  test('a ban disables the device and closes its socket, survives a rename, and can be lifted', async () => {
    const { bare, signIn } = await startFixture();
    const bill = await signIn(7, 'Bill');
    expect((await bare.owner.me()).members).toContainEqual({ name: 'bill.wiki', is: 'person' });
    const { socket } = await openLiveSocket(bare.url, {}, { authorization: `Bearer ${bill.token}` });
    await bare.owner.ban('Bill.wiki', true);
    await expect.poll(() => socket.readyState).toBe(WebSocket.CLOSED);
    expect(await signIn(7, 'Not Bill')).toEqual({ refused: 'banned' });

    await bare.owner.ban('bill.wiki', false);
    expect(await isSignedOut(bill)).toBe(false);
    await bare.owner.kick('bill.wiki');
    expect(await isSignedOut(bill)).toBe(true);
  });

  test("a person's ban covers their wiki account, even after their removal from the config", async () => {
    const { bare, signIn } = await startFixture({ people: [team[0], { name: 'bob', wiki: 'Robert' }] });
    await signIn(7, 'Robert');
    await bare.owner.ban('bob', true);
    bare.reconfigure({ people: [team[0]] });
    expect(await signIn()).toEqual({ refused: 'banned' });
    await bare.owner.ban('bob', false);
    expect((await signIn()).name).toBe('robert.wiki');
  });

  test('with public: false, an account alone is not enough', async () => {
    const { oauth, bare, signIn } = await startFixture({ people: buildPeopleWithWiki('Ada') });
    const earlierDevice = await signIn(7, 'Bill');
    bare.reconfigure({ public: false });
    expect(await isSignedOut(earlierDevice)).toBe(true);
    expect(await signIn(7, 'Bill')).toEqual({ refused: 'uninvited' });
    expect(await (await signIn(8, 'Ada')).moods()).toMatchObject({ moods: [] });
    expect(await signIn(9, 'Stranger')).toEqual({ refused: 'uninvited' });
    expect((await bare.owner.me()).members.map(({ name }) => name)).not.toContain('stranger.wiki');

    bare.reconfigure({ public: false, wiki: { ...oauth.config, oauth: { ...consumer, groups: ['band'] } } });
    expect(await signIn(7, 'Bill')).toEqual({ refused: 'uninvited' });
    expect((await signIn(7, 'Bill', { groups: ['*', 'user', 'band'] })).name).toBe('bill.wiki');
    expect(await isSignedOut(earlierDevice)).toBe(true);
  });

  test('an account that the real wiki blocks later is signed out, also where reading needs a login', async () => {
    const wiki = await getWiki();
    const { oauth, bare, signIn } = await startFixture({}, wiki);
    const names = ['Earl', 'Lester', 'Chubby'];
    const devices = [];
    for (const name of names) {
      await wiki.runMaintenanceScript('createAndPromote', [name, 'a-long-user-password']);
      const [{ userid }] = (await wiki.call({ action: 'query', list: 'users', ususers: name })).query.users;
      devices.push(await signIn(userid, name));
    }
    // The wiki has another id for this username, as after a rename.
    devices.push(await signIn(999, 'Chubby'));
    const pollSignedOut = () => expect.poll(() => Promise.all(devices.map(isSignedOut)));

    await wiki.runMaintenanceScript('blockUsers', ['--performer', 'Admin'], 'Earl\n');
    bare.clock.advance(5 * minute);
    await pollSignedOut().toEqual([true, false, false, true]);

    bare.reconfigure({ wiki: { ...oauth.config, bot: { username: wiki.bot.user, password: wiki.bot.password } } });
    wiki.configure("$wgGroupPermissions['*']['read'] = false;");
    await wiki.runMaintenanceScript('blockUsers', ['--performer', 'Admin'], 'Lester\n');
    bare.clock.advance(5 * minute);
    await pollSignedOut().toEqual([true, true, false, true]);
  });

  test('while the wiki is down, its devices can still post', async () => {
    const warnings = [];
    const oauth = await startOAuthServer();
    const log = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
    const bare = await startBareControl({ wiki: oauth.config }, { log });
    const [mood, bill] = [await bare.createMood(), await signInWithWiki(bare, oauth, 7, 'Bill')];
    oauth.stop();
    bare.clock.advance(5 * minute);
    await expect.poll(() => warnings.join()).toContain('could not be looked up');
    expect((await bill.say(mood.slug, 'Still here')).author).toBe('bill.wiki');
  });
});
