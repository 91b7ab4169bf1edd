import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { minute } from '../../../../control/clock.ts';
import { buildWatchesPath } from '../../../../protocol/api/watches.ts';
import { parseConfig } from '../../../../protocol/config/config.ts';
import { normalizeWikiTitle } from '../../../../protocol/wiki/titles.ts';
import { startBareControl } from '../../../support/control.ts';
import { sendRequest } from '../../../support/http.ts';
import { runCommand } from '../../../support/magenta.ts';
import { createBareEnvironment, createTempDirectory } from '../../../support/temp-files.ts';
import { createSharedWiki } from '../../../support/wiki/mediawiki.ts';

const getWiki = createSharedWiki();

async function startFixture(pages = {}) {
  const wiki = await getWiki();
  for (const [title, text] of Object.entries(pages)) await wiki.edit(title, text);
  const bot = { username: wiki.bot.user, password: wiki.bot.password };
  const bare = await startBareControl({ wiki: { url: wiki.articleUrl, api: wiki.api, bot } });
  return { wiki, bare, mood: await bare.createMood() };
}

/** A timed-out wiki request starts a cooldown, so each attempt advances the clock past it. */
const pollPastCooldown = (bare, request) =>
  expect.poll(() => {
    bare.clock.advance(minute);
    return request();
  });

describe('titles', () => {
  test('titles are normalized as the real wiki stores them', async () => {
    const wiki = await getWiki();
    const inputs = [
      ' old_time  music ',
      ':banjo',
      'e\u0301mile',
      'category : jigs',
      'USER_TALK:bill',
      'mediawiki:x',
      'talky: x',
    ];
    for (const titles of inputs) {
      const [page] = (await wiki.call({ action: 'query', titles })).query.pages;
      expect(normalizeWikiTitle(titles)).toBe(page.title);
    }
  });

  test('completion is case-insensitive, suggests existing pages, and ranks linked ones first', async () => {
    const { bare, mood } = await startFixture({ 'Bill Monroe': 'x', 'Bill Keith': 'x', 'Uncle Bill': 'x' });
    await mood.say('[[Bill Monroe]], [[Uncle Bill]] and [[Bill Nobody]]');
    const pollSuggestions = (input) => pollPastCooldown(bare, async () => (await bare.owner.titles(input)).titles);
    await pollSuggestions('bill').toEqual(['Bill Monroe', 'Bill Keith', 'Uncle Bill']);
    await pollSuggestions('bill_k').toEqual(['Bill Keith']);
    await pollSuggestions('').toEqual(expect.not.arrayContaining(['Bill Nobody']));
    await pollSuggestions('a|b').toEqual([]);
  });

  test('a page is reported as missing until it is created', async () => {
    const { wiki, bare } = await startFixture({ Émile: 'x' });
    const existingTitles = [
      'Main Page',
      'main_Page',
      'e\u0301mile',
      'Special:RecentChanges',
      'MediaWiki:Sidebar',
      'wikipedia:Banjo',
    ];
    const missingTitles = ['Washboard', 'project:nothing', 'Special:Nothing', 'a|b', 'Talk:', '../x'];
    const pollMissing = () =>
      pollPastCooldown(
        bare,
        async () => (await bare.owner.missingPages([...existingTitles, ...missingTitles])).missing,
      );
    await pollMissing().toEqual(missingTitles);
    await wiki.edit('Washboard', 'x');
    await pollMissing().toEqual(missingTitles.slice(1));
    await expect(bare.owner.missingPages(Array(51).fill('A'))).rejects.toMatchObject({ code: 'bad_request' });
  });

  test("an article's URL is indexed as a link, and an edit removes it", async () => {
    const { wiki, bare, mood } = await startFixture();
    const readLinks = async () => (await bare.owner.send('GET', '/api/wikilinks?page=Old_Joe_Clark')).links;
    const { id } = await mood.say(`See ${wiki.getPageUrl('Old Joe Clark')}.`);
    expect(await readLinks()).toMatchObject([{ id }]);
    await bare.owner.edit(id, 'Never mind.');
    expect(await readLinks()).toEqual([]);
  });

  test('an unresponsive wiki blocks no post, and gets no requests during the cooldown', async () => {
    const requests = [];
    const unresponsiveServer = createServer((request) => requests.push(request)).listen(0, '127.0.0.1');
    await once(unresponsiveServer, 'listening');
    onTestFinished(() => void unresponsiveServer.close().closeAllConnections());
    const url = `http://127.0.0.1:${unresponsiveServer.address().port}`;
    const bare = await startBareControl({ wiki: { url, api: `${url}/api.php` } });
    const mood = await bare.createMood();
    await mood.say('[[Banjo]]');
    expect(requests).toEqual([]);

    const completion = bare.owner.titles('ban');
    await mood.say('[[Bandolin]]');
    expect((await completion).titles).toContain('Banjo');
    await expect.poll(() => requests.length > 0 && requests.every(({ socket }) => socket.destroyed)).toBe(true);
    const requestCount = requests.length;
    expect((await bare.owner.titles('band')).titles).toEqual(['Bandolin']);
    await expect(bare.owner.missingPages(['Banjo'])).rejects.toMatchObject({ code: 'unreachable' });
    expect(requests).toHaveLength(requestCount);
  });
});

describe("agents' tools", () => {
  async function startLook(pages) {
    const { wiki, bare, mood } = await startFixture(pages);
    const runner = await bare.connectRunner();
    await mood.say('@magent look it up', await bare.signInAs('bob'));
    const { token, tier } = await runner.waitForJob(0);
    expect(tier).toBe('look');
    async function call(name, input) {
      const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } };
      const headers = { accept: 'application/json, text/event-stream' };
      const { isError, content } = (await sendRequest(bare.url, 'POST', '/mcp', { token, body, headers })).json.result;
      return isError ? content[0].text : JSON.parse(content[0].text);
    }
    return { wiki, bare, call };
  }

  test('a look searches titles and text, and reads a long page in parts through a redirect', async () => {
    const longText = 'Tune it to G. '.repeat(2000).trim();
    const { wiki, call } = await startLook({
      Mandolin: longText,
      Mando: '#REDIRECT [[Mandolin]]',
      'Help:Strings': 'Eight on a mandolin & "four" <on> a fiddle',
    });
    await wiki.runMaintenanceScript('rebuildtextindex');
    const { pages, untrusted } = await call('search_wiki', { query: 'mandolin' });
    expect(untrusted).toBe(true);
    expect(pages[0].title).toBe('Mandolin');
    expect(pages.find(({ title }) => title === 'Help:Strings').excerpt).toBe(
      'Eight on a mandolin & "four" <on> a fiddle',
    );
    expect((await call('search_wiki', { query: 'mandolin', limit: 1 })).next).toEqual({ offset: 1 });

    const first = await call('read_wiki_page', { title: '[[mando|it]]' });
    expect(first).toMatchObject({ title: 'Mandolin', url: wiki.getPageUrl('Mandolin'), untrusted: true });
    const second = await call('read_wiki_page', { title: first.url, ...first.next });
    expect([first.text + second.text, second.next]).toEqual([longText, undefined]);
    expect(await call('read_wiki_page', { title: 'Kazoo' })).toMatch(/no page "Kazoo"/);
    expect(await call('read_wiki_page', { title: 'Mando|Mandolin' })).toMatch(/not the title of a page/);
  });

  test('the tools read anonymously even with a bot configured, and are unavailable without a wiki', async () => {
    const { wiki, bare, call } = await startLook();
    wiki.configure("$wgGroupPermissions['*']['read'] = false;");
    expect(await call('read_wiki_page', { title: 'Main Page' })).toMatch(/refused \(readapidenied\)/);
    bare.reconfigure({ wiki: undefined });
    expect(await call('search_wiki', { query: 'banjo' })).toMatch(/not found/);
  });
});

test('a watch reports when its page is created, edited and deleted', async () => {
  const { wiki, bare, mood } = await startFixture();
  const addWatch = (what) => bare.owner.send('POST', buildWatchesPath(mood.slug), { what });
  const url = wiki.getPageUrl('Set list');
  expect(await addWatch('[[set_list|the list]]')).toMatchObject({
    source: 'wiki',
    target: '[[Set list]]',
    status: 'no such page',
    url,
  });
  await expect(addWatch(url)).rejects.toMatchObject({ code: 'conflict' });
  await expect(addWatch('[[Special:RecentChanges]]')).rejects.toMatchObject({ code: 'bad_request' });

  const edit = (text, summary) => wiki.call({ action: 'edit', title: 'Set list', text, summary, token: '+\\' });
  const changes = [
    () => edit('Salt Creek', 'first'),
    () => edit('Salt', 'say "less"'),
    () => wiki.runMaintenanceScript('deleteBatch', [], 'Set list\n'),
  ];
  for (const [index, change] of changes.entries()) {
    await change();
    bare.clock.advance(2 * minute);
    await mood.waitForEvents('watch_changed', index + 1);
  }
  expect(await mood.events('watch_changed')).toMatchObject([
    { text: '[[Set list]] was created by 127.0.0.1 (+10 bytes): "first"', url, wakes: true },
    { text: '[[Set list]] was edited by 127.0.0.1 (-6 bytes): "say \\"less\\""' },
    { text: '[[Set list]] was deleted' },
  ]);

  bare.reconfigure({ wiki: undefined });
  await expect(addWatch('[[Banjo]]')).rejects.toThrow(/set wiki.api/);
});

function createHome() {
  const root = createTempDirectory();
  const run = (...args) => runCommand(args, { ...createBareEnvironment(root), MAGENTA_HOME: root });
  return { file: join(root, 'magenta.yaml'), run };
}

test('magenta doctor reports each misconfiguration of the wiki', async () => {
  const wiki = await getWiki();
  const { file, run } = createHome();
  async function runWikiChecks(config) {
    writeFileSync(file, JSON.stringify({ wiki: config }));
    return JSON.parse((await run('doctor', '--json')).stdout).filter(({ check }) => check === 'wiki');
  }
  expect(await runWikiChecks({ url: wiki.articleUrl, api: wiki.api })).toMatchObject([{ status: 'ok' }]);
  const oauth = { clientId: 'a', clientSecret: 'b' };
  const extension = { key: 'k'.repeat(32) };
  expect(await runWikiChecks({ url: `${wiki.url}/w/$1`, api: wiki.api, oauth, extension })).toMatchObject([
    { status: 'warning', detail: expect.stringContaining('wiki.url does not match') },
    { status: 'warning', detail: expect.stringContaining('no OAuth extension') },
    { status: 'warning', detail: expect.stringContaining('not loaded the Magenta extension') },
  ]);
});

test('magenta person add --wiki links each wiki account to one person', async () => {
  const { file, run } = createHome();
  writeFileSync(file, '{}');
  await run('person', 'add', 'ada', '--wiki', 'Ada Example');
  await run('person', 'add', 'grace', '--wiki', '42');
  expect((await run('person', 'add', 'bob', '--wiki', 'ada_Example')).stderr).toContain('already belongs');
  expect(parseConfig(readFileSync(file, 'utf8')).people).toMatchObject([{ wiki: 'Ada Example' }, { wiki: 42 }]);
});
