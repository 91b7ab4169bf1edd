import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { expectVisibleText, phoneDevice, startBrowser } from '../support/browser.ts';
import { createFakeNode, startEndpoint } from '../support/chain/chain.ts';
import { createTempDirectory } from '../support/temp-files.ts';
import { createSharedExtension, expectTextAfterReload, extensionKey } from '../support/wiki/extension.ts';

const startFixture = createSharedExtension();

async function openPage(wiki, title, text, device) {
  if (text) await wiki.edit(title, text);
  return (await startBrowser()).visit(wiki.getPageUrl(title), device);
}

/** Starts an HTTP server with `handler`, and returns the PHP setting that makes the wiki use it as Magenta. */
async function startStubServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `$wgMagentaUrl = 'http://127.0.0.1:${server.address().port}';`;
}

const saveScreenshot = (page, name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });

test('a link appears on its page through a template without a new revision, and disappears when edited or deleted', async () => {
  const { wiki, bare, mood } = await startFixture();
  await wiki.edit('Template:Tune', '== In Moods ==\n{{#moods:}}');
  await wiki.edit('Salt Creek', '{{Tune}}');
  const page = await openPage(wiki, "Soldier's Joy", 'A reel in D.\n{{Tune}}');
  await expectVisibleText(page.locator('.mw-parser-output')).toContain('No messages in Moods yet.');

  const first = await mood.say("We **open** with [[soldier's_Joy|the reel]]");
  const second = await mood.say("[[Soldier's Joy]] again");
  await expectTextAfterReload(page).toEqual(["Soldier's Joy again", 'We open with the reel']);
  const links = await page
    .locator('.magenta-list li:last-child a')
    .evaluateAll((anchors) => anchors.map(({ href }) => href));
  expect(links).toEqual([`${bare.url}/moods/kitchen/`, `${bare.url}/moods/kitchen/#m-${first.id}`]);

  await bare.owner.edit(second.id, 'I meant [[Salt Creek]]');
  await expectTextAfterReload(page).toEqual(['We open with the reel']);
  await bare.owner.erase(first.id);
  await expectTextAfterReload(page).toEqual([]);
  expect((await wiki.listRevisions("Soldier's Joy")).map(({ text }) => text)).toEqual(['A reel in D.\n{{Tune}}']);
  await page.goto(wiki.getPageUrl('Salt Creek'));
  await expectVisibleText(page.locator('.magenta-text')).toBe('I meant Salt Creek');
});

test('lists by Mood, author, words and another page follow posts, deletions, renames and redactions', async () => {
  const { wiki, bare, mood } = await startFixture();
  const [porch, bob] = [await bare.createMood('Porch'), await bare.signInAs('bob')];
  const lists = {
    mood: 'mood=porch',
    author: 'author = Bob | format = Table',
    words: 'words="open g" capo',
    other: 'banjo|mood={{{mood|}}}',
    both: 'page=Banjo|author=ada',
    newest: 'page=*|limit=1',
  };
  const blocks = Object.entries(lists).map(([id, options]) => `<div id="${id}">{{#moods:${options}}}</div>`);
  const count = '<p id="count">{{#expr: 10 * {{#moods:page=*|format=count}} }}</p>';
  const page = await openPage(wiki, 'Overview', [...blocks, count].join('\n'));
  const readAllLists = async () => {
    const readTexts = (id) => page.locator(`#${id} .magenta-text`).allInnerTexts();
    return Object.fromEntries(await Promise.all(Object.keys(lists).map(async (id) => [id, await readTexts(id)])));
  };

  const [ada, bobs] = ['My Banjo, g open, capo hunter2-x9', 'Capo the Banjo in open G'];
  await mood.say('My [[Banjo]], g open, capo hunter2-x9');
  const post = await porch.say('Capo the [[Banjo]] in open G', bob);
  await expectTextAfterReload(page, '#count, #both .magenta-text, #other .magenta-text').toEqual([
    bobs,
    ada,
    ada,
    '20',
  ]);
  expect(await readAllLists()).toEqual({
    mood: [bobs],
    author: [bobs],
    words: [bobs],
    other: [bobs, ada],
    both: [ada],
    newest: [bobs],
  });
  await expectVisibleText(page.locator('#author th')).toBe('When\nMood\nWho\nMessage');
  await expectVisibleText(page.locator('#newest')).toContain('There are older messages too.');
  await saveScreenshot(page, 'wiki-lists');

  await bare.owner.rename('porch', 'Veranda');
  await expectTextAfterReload(page, '#mood a:first-of-type').toEqual(['Veranda']);
  await bob.erase(post.id);
  await expectTextAfterReload(page, '#count').toEqual(['10']);
  await expectTextAfterReload(page).toEqual([ada, ada, ada]);
  await bare.owner.send('POST', '/api/redact', { secret: 'hunter2-x9' });
  await expectTextAfterReload(page).toEqual(Array(3).fill('My Banjo, g open, capo [REDACTED]'));
});

test('a page gets the links to its redirects, in any spelling of a namespace, and their heights', async () => {
  const { wiki, bare, mood } = await startFixture();
  await wiki.edit('Tuning up', '#REDIRECT [[Wiki:Tuning]]');
  const page = await openPage(wiki, 'Wiki:Tuning', '{{#moods:}}{{#moods:{{FULLPAGENAME}}|format=table}}', phoneDevice);
  await mood.say('[[wiki:tuning]]');
  await expectTextAfterReload(page, 'li .magenta-text').toEqual(['wiki:tuning']);
  await mood.say('[[Tuning up]] or [[Wiki:Tuning]]');
  await mood.say('[[tuning up]]');
  await expectTextAfterReload(page, 'li .magenta-text').toEqual([
    'tuning up',
    'Tuning up or Wiki:Tuning',
    'wiki:tuning',
  ]);

  const node = createFakeNode([0, 12, 24, 4_000_000_000]);
  const endpoint = await startEndpoint((request) => (Array.isArray(request) ? request.map(node) : node(request)));
  onTestFinished(endpoint.close);
  bare.reconfigure({ chain: { rpc: endpoint.url } });
  await expectTextAfterReload(page, '.magenta-table td:nth-child(2)').toEqual(['2', '2', '2']);
  await expectVisibleText(page.locator('.magenta-about')).toContain('UTC · block 2');
  await saveScreenshot(page, 'wiki-phone');
});

test('chat text is never parsed as wikitext, and cannot be substituted into a page', async () => {
  const { wiki, bare, mood } = await startFixture();
  await wiki.edit('Template:Boom', 'EXPANDED');
  const texts = [
    '<script>throw new Error("ran")</script><img src=x onerror="throw 1"> </bdi></li></ul> &amp; &#60;',
    "{{Boom}} {{subst:Boom}} {{{1}}} [[Category:Planted]] [[File:X.png]] '''bold''' __NOTOC__ ~~~~ {{DISPLAYTITLE:x}}",
    '* -{H|a=>b}- | } == x == https://spam.example/ ISBN 0306406152 RFC 1 $1 a ? b',
  ];
  for (const text of texts) await mood.say(`[[Inert]] \`${text}\``);
  await bare.owner.rename('kitchen', '<i>{{Boom}}</i>');
  const page = await openPage(
    wiki,
    'Inert',
    '{{#moods:}}\n{{#if:1|{{#moods:format=table}}}}\n{{subst:#moods:limit=3}}',
  );
  const expectedTexts = texts.map((text) => `Inert ${text}`).reverse();
  await expectTextAfterReload(page).toEqual([...expectedTexts, ...expectedTexts, ...expectedTexts]);
  await expectTextAfterReload(page, '.magenta-table tr:last-child td:nth-child(2)').toEqual(['<i>{{Boom}}</i>']);
  expect(await page.locator('.magenta-text *').count()).toBe(0);

  const { parse } = await wiki.call({ action: 'parse', page: 'Inert' });
  expect(parse).toMatchObject({
    categories: [],
    links: [],
    templates: [],
    images: [],
    externallinks: [],
    sections: [],
  });
  expect((await wiki.listRevisions('Inert'))[0].text).toMatch(/\n\{\{#moods:limit=3\}\}$/);
  const expanded = await wiki.call({
    action: 'expandtemplates',
    title: 'Inert',
    text: '{{#moods:}}',
    prop: 'wikitext',
  });
  expect(expanded.expandtemplates.wikitext).toBe('{{#moods:}}');
});

test('a page that has a redirect in another case still renders once it is linked', async () => {
  const { wiki, mood, html } = await startFixture();
  await wiki.edit('Red haired boy', '#REDIRECT [[Red Haired Boy]]');
  await wiki.edit('Red Haired Boy', '{{#moods:}}');
  expect(await html('Red Haired Boy')).toContain('No messages in Moods yet');
  await mood.say('[[red haired boy|Tonight]]');
  await expect.poll(() => html('Red Haired Boy')).toContain('Tonight');
});

test('a link counts under any name of its namespace, however many redirects the page has', async () => {
  const { wiki, mood, html } = await startFixture();
  for (let index = 0; index < 13; index++) await wiki.edit(`Wiki:R${index}`, '#REDIRECT [[Wiki:Rules]]');
  await wiki.edit('Wiki:Rules', '{{#moods:}}{{#moods:File:Capo.png}}');
  expect(await html('Wiki:Rules')).toContain('No messages in Moods yet');
  for (const text of ['[[project:rules|one]]', '[[Wiki:R12|two]]', '[[Image:capo.png|three]]']) await mood.say(text);
  const readListedWords = async () => (await html('Wiki:Rules')).match(/(?<=magenta-text">)\w+/g);
  await expect.poll(readListedWords).toEqual(['two', 'one', 'three']);
});

test("chat text is in neither a page's extract nor its text for a search index, where no purge would reach it", async () => {
  const { wiki, mood, html, configure } = await startFixture();
  configure(`wfLoadExtension('TextExtracts', "$IP/extensions-core/TextExtracts/extension.json");`);
  await mood.say('[[Copied]] whisper');
  await wiki.edit('Copied', 'Its own words.\n{{#moods:}}\n{{#moods:format=table}}\n{{#moodstatus:}}');
  expect(await html('Copied')).toMatch(/whisper.*whisper.*keeper/s);

  const { query } = await wiki.call({ action: 'query', prop: 'extracts', titles: 'Copied', explaintext: '1' });
  const indexing = [
    '$page = MediaWiki\\MediaWikiServices::getInstance()->getWikiPageFactory()->newFromTitle(Title::newFromText("Copied"));',
    '$text = new WikiTextStructure($page->getParserOutput());',
    'echo $text->getMainText(), implode($text->getAuxiliaryText());',
  ];
  const { stdout: indexed } = await wiki.runMaintenanceScript('eval', [], indexing.join(' '));
  expect([query.pages[0].extract.trim(), indexed.trim()]).toEqual(['Its own words.', 'Its own words.']);
});

test('an invalid option is reported on the page', async () => {
  const { wiki } = await startFixture();
  const errorsByOptions = {
    'colour=red': '"colour" is not an option. The options are page=, mood=,',
    'format=pie': '"pie" is not a format',
    'limit=101': 'from 1 to 100',
    'page=a{b': '"a{b" is not the title of a page',
    'mood=<b>attic': 'There is no Mood "<b>attic"',
    [`words=${'é'.repeat(501)}`]: 'words can have 500 characters at most',
  };
  const calls = Object.keys(errorsByOptions).map((options) => `{{#moods:${options}}}`);
  const page = await openPage(
    wiki,
    'Mistakes',
    `${calls.join('\n')}<p id="none">{{#moods:default=''Quiet''}}{{#moods:default=}}</p>`,
  );
  expect(await page.locator('.magenta-notice').allInnerTexts()).toEqual(
    Object.values(errorsByOptions).map((text) => expect.stringContaining(text)),
  );
  expect(await page.locator('#none').innerHTML()).toBe('<i>Quiet</i>');
});

test('a purge that comes while the page is being rendered is not lost, and a page is otherwise rendered once', async () => {
  const { wiki, bare, mood, line, configure, html } = await startFixture();
  const post = await mood.say('[[Race]] regretted');
  await wiki.edit('Race', '{{#moods:}}');
  await expect.poll(() => line.completedRequests.join()).toContain('Race');
  line.isDown = true;
  let duringRender = async () => {
    const startIndex = line.completedRequests.length;
    await bare.owner.erase(post.id);
    line.isDown = false;
    await expect.poll(() => line.completedRequests.slice(startIndex).join()).toContain('everything');
  };
  let requestCount = 0;
  configure(
    await startStubServer(async (request, response) => {
      requestCount++;
      const body = await (await fetch(bare.url + request.url)).text();
      await duringRender?.();
      duringRender = undefined;
      response.end(body);
    }),
  );
  await wiki.call({ action: 'magentapurge', key: extensionKey, pages: 'race' });
  expect(await html('Race')).toContain('regretted');
  expect(await html('Race')).not.toContain('regretted');

  const [previousRequestCount, previousPurgeCount] = [requestCount, line.completedRequests.length];
  await mood.say('[[Elsewhere]]');
  await expect.poll(() => line.completedRequests.slice(previousPurgeCount).join()).toContain('Elsewhere');
  expect(await html('Race')).toContain('No messages');
  expect(requestCount).toBe(previousRequestCount);
});

test('without a purge a list still expires, and its page has no Last-Modified header', async () => {
  const { wiki, bare, mood, configure } = await startFixture();
  bare.reconfigure({ wiki: undefined });
  configure("$wgMagentaKey = ''; $wgMagentaCacheSeconds = 1;");
  const page = await openPage(wiki, 'Expiry', '{{#moods:}}');
  await page.reload();
  await mood.say('[[Expiry]]');
  await expectTextAfterReload(page).toEqual(['Expiry']);

  await wiki.edit('Plain', 'No Moods here.');
  const getLastModified = async (title) => (await fetch(wiki.getPageUrl(title))).headers.get('last-modified');
  expect(await getLastModified('Expiry')).toBeNull();
  expect(await getLastModified('Plain')).toContain('GMT');
});

test('a deletion is purged from old revisions and the file cache, even after a wiki outage and a restart of control', async () => {
  const { wiki, bare, mood, line, configure, html } = await startFixture();
  configure(`$wgMainCacheType = CACHE_DB; $wgUseFileCache = true; $wgFileCacheDirectory = '${createTempDirectory()}';`);
  const [one, two] = [await mood.say('[[Away]] firstword'), await mood.say('[[Away]] secondword')];
  const oldRevisionQuery = `?oldid=${(await wiki.edit('Away', 'Old {{#moods:}}')).edit.newrevid}`;
  await wiki.edit('Away', 'New {{#moods:}}');
  expect(await html('Away')).toContain('firstword');
  expect(await html('Away', oldRevisionQuery)).toContain('firstword');

  line.isDown = true;
  await bare.owner.erase(one.id);
  await expect.poll(() => line.refusedCount).toBeGreaterThan(0);
  line.isDown = false;
  await expect.poll(() => html('Away')).not.toContain('firstword');
  expect(await html('Away', oldRevisionQuery)).not.toContain('firstword');

  line.isDown = true;
  await bare.owner.erase(two.id);
  await bare.restart(() => {
    line.isDown = false;
  });
  await expect.poll(() => html('Away')).toContain('No messages');
});

test('during an outage the page renders with a short notice, and recovers when control is back', async () => {
  const { wiki, bare, mood, configure, html } = await startFixture();
  await mood.say('[[Outage]]');
  const page = await (await startBrowser()).visit('about:blank');
  await bare.restart(async () => {
    await wiki.edit('Outage', 'Before {{#moods:}} and {{#moodstatus:}} after');
    await page.goto(wiki.getPageUrl('Outage'));
    await expectVisibleText(page.locator('.mw-parser-output')).toMatch(
      /^Before(\s+Moods cannot be reached just now.\s+(and|after)){2}/,
    );
  });
  await expectTextAfterReload(page).toEqual(['Outage']);

  for (const handler of [() => {}, (_, response) => response.end('<html>A proxy says hello</html>')]) {
    configure(`${await startStubServer(handler)} $wgMagentaTimeout = 0.2;`);
    await wiki.call({ action: 'magentapurge', key: extensionKey, topics: 'everything' });
    expect(await html('Outage')).toContain('Moods cannot be reached just now');
  }
});

test('Special:Search shows hits from Moods below its own', async () => {
  const { wiki, bare, mood } = await startFixture();
  await wiki.edit('Dobro', 'A resonator guitar.');
  for (const index of [1, 2, 3, 4, 5]) await mood.say(`resonator ${index}`);
  const last = await mood.say('<b>Résonator</b> & more');
  const page = await (await startBrowser()).visit(`${wiki.url}/index.php?search=resonator`);
  await expectVisibleText(page.locator('.magenta-search')).toMatch(
    /^In Moods\s+ada · Kitchen · .* UTC\s+<b>Résonator<\/b> & more/,
  );
  expect(await page.getByRole('link', { name: 'All hits in Moods' }).getAttribute('href')).toBe(
    `${bare.url}/search?q=resonator`,
  );
  await saveScreenshot(page, 'wiki-search');
  await bare.owner.erase(last.id);
  await expectTextAfterReload(page).toEqual([5, 4, 3, 2, 1].map((index) => `resonator ${index}`));
  await page.goto(`${wiki.url}/index.php?search=zither`);
  expect(await page.locator('.magenta-search').count()).toBe(0);
});

test('private Moods reach the wiki only with its key and showPrivate, and a private wiki is purged', async () => {
  const { wiki, wikiConfig, bare, mood, configure, html } = await startFixture();
  await mood.say('[[Private]] whisper');
  await wiki.edit('Private', '{{#moods:}} {{#moodstatus:}}');
  expect(await html('Private')).toContain('whisper');

  configure("$wgGroupPermissions['*']['read'] = false; $wgWhitelistRead = ['Private', 'Special:Search'];");
  bare.reconfigure({ public: false });
  await expect.poll(() => html('Private')).not.toMatch(/whisper|keeper/);
  expect(await html('Private')).toContain('These Moods are private');
  expect(await html('Special:Search', '?search=whisper')).not.toContain('magenta-search');

  bare.reconfigure({ public: false, wiki: { ...wikiConfig, extension: { key: extensionKey, showPrivate: true } } });
  await expect.poll(() => html('Private')).toMatch(/whisper.*keeper/s);
  expect(await html('Special:Search', '?search=whisper')).toContain('Private whisper');

  configure("$wgMagentaKey = 'another';");
  expect(await html('Special:Search', '?search=whisper')).toContain('Magenta does not know this wiki');
  const body = new URLSearchParams({ action: 'magentapurge', format: 'json', key: extensionKey, topics: 'everything' });
  expect((await (await fetch(wiki.api, { method: 'POST', body })).json()).error.code).toBe('magenta-key');
});

test('the status updates in an open page as the workers change', async () => {
  const { wiki, bare, mood } = await startFixture();
  const page = await openPage(wiki, 'Server', '{{#moodstatus:}}');
  await page.clock.install();
  await page.reload();
  const pollStatusText = () =>
    expect.poll(
      async () => {
        await page.clock.fastForward(15_000);
        return page.locator('.magenta-status').innerText();
      },
      { interval: 250 },
    );
  await pollStatusText().toMatch(
    /keeper\s+online\s+magent\s+offline\s+disk \(record\)\s+[\d.]+ .B free of .*last backup\s+none yet/s,
  );
  await saveScreenshot(page, 'wiki-status');
  await page.addStyleTag({ content: '.mw-parser-output { width: 200px }' });
  expect(await page.evaluate("document.querySelector('.mw-parser-output').scrollWidth")).toBe(200);
  await bare.connectRunner();
  await mood.say('@magent work');
  await pollStatusText().toMatch(/magent\s+working/);
});
