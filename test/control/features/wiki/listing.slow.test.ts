import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { buildExcerpt } from '../../../../control/features/wiki/excerpt.ts';
import { startBareControl } from '../../../support/control.ts';
import { sendRequest } from '../../../support/http.ts';
import { extensionKey } from '../../../support/wiki/extension.ts';

const wiki = {
  url: 'https://wiki.example/wiki/$1',
  api: 'https://wiki.example/api.php',
  extension: { key: extensionKey },
};

/** Starts control with a mock wiki that responds to each purge only when the test calls `respond`. */
async function startWithMockWiki(config = { wiki }, options = {}) {
  const purges = [];
  const httpClient = (_, { body }) =>
    new Promise((resolve) => {
      const parseValues = (name) => new URLSearchParams(body).get(name)?.split('\x1f').slice(1);
      const respond = (status) => resolve({ status, headers: {}, text: '{"magentapurge":{"purged":true}}' });
      purges.push({ topics: parseValues('topics'), pages: parseValues('pages'), respond });
    });
  const bare = await startBareControl({ limits: { postsPerMinute: 1000 }, ...config }, { httpClient, ...options });
  async function waitForNextPurge(status = 200) {
    const purgeCount = purges.length;
    purges.at(-1).respond(status);
    await expect
      .poll(() => {
        bare.clock.advance(1000);
        return purges.length;
      })
      .toBeGreaterThan(purgeCount);
    return purges.at(-1);
  }
  return { bare, purges, waitForNextPurge, mood: await bare.createMood() };
}

test('posts succeed while the wiki hangs, and the changes are batched into one purge', async () => {
  const { purges, waitForNextPurge, mood } = await startWithMockWiki();
  await mood.say('[[One]]');
  await mood.say('[[two]] [[One]]');
  expect(purges).toHaveLength(1);
  expect(await waitForNextPurge()).toMatchObject({ topics: expect.arrayContaining(['talk']), pages: ['One', 'Two'] });

  await mood.say(Array.from({ length: 51 }, (_, index) => `[[Page ${index}]]`).join(' '));
  expect(await waitForNextPurge()).toMatchObject({ topics: ['everything'], pages: undefined });
  await mood.say('[[Three]]');
  expect((await waitForNextPurge()).topics).not.toContain('everything');
  expect((await waitForNextPurge(502)).topics).toContain('everything');
});

test("the wiki's key grants access to only the listing and the status of a private server", async () => {
  const { bare } = await startWithMockWiki({
    public: false,
    wiki: { ...wiki, extension: { key: extensionKey, showPrivate: true } },
  });
  const keyOnlyRoutes = [];
  for (const route of bare.control.routes) {
    const [method, path] = route.replace(/:\w+/g, 'none').split(' ');
    const isAllowed = async (token) =>
      ![401, 403].includes((await sendRequest(bare.url, method, path, { token })).status);
    if ((await isAllowed(extensionKey)) && !(await isAllowed())) keyOnlyRoutes.push(route);
  }
  expect(keyOnlyRoutes.sort()).toEqual(['GET /api/status', 'GET /api/wiki/messages']);
});

test('a key that resolves to a short value grants no access, and is never sent', async () => {
  const extension = { key: `\${KEY}`, showPrivate: true };
  const { bare, purges } = await startWithMockWiki(
    { public: false, wiki: { ...wiki, extension } },
    { expandVariables: () => 'short' },
  );
  expect((await sendRequest(bare.url, 'GET', '/api/wiki/messages', { token: 'short' })).status).toBe(401);
  expect(purges).toEqual([]);
});

test('filters combine, and a count includes each message once and is capped at 10,000', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const getListing = async (query) => (await sendRequest(bare.url, 'GET', `/api/wiki/messages?${query}`)).json;
  await mood.say('[[A]] [[B]]');
  expect(await getListing('pages=a|b|A&count=true')).toEqual({ messages: [], count: 1, more: false });
  const porch = await bare.createMood('Porch');
  await porch.say('[[B]] capo');
  await porch.say('capo');
  for (const query of ['pages=B&words=capo', 'pages=B&mood=Porch&author=ADA'])
    expect((await getListing(query)).messages).toMatchObject([{ excerpt: 'B capo', moodTitle: 'Porch' }]);
  expect(await getListing('words=...')).toEqual({ messages: [], count: 0, more: false });

  const { record } = bare.control.services;
  const message = { kind: 'message', author: 'bob', by: 'person', trusted: false, text: 'x', links: ['A'] };
  await record.write((tx) => {
    const { key } = tx.get('SELECT key FROM moods');
    for (let index = 0; index < 10_000; index++) tx.append(key, message);
  });
  expect(await getListing('pages=A&count=true')).toMatchObject({ count: 10_000, more: true });
  expect(await getListing('author=bob&count=true')).toMatchObject({ count: 10_000, more: false });
  expect(await getListing('pages=A&author=ada')).toMatchObject({ messages: [{ excerpt: 'A B' }], more: false });
});

test('a slow search blocks no post or link query, and omits messages that were deleted meanwhile', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const getListing = async (query) => (await sendRequest(bare.url, 'GET', `/api/wiki/messages?${query}`)).json.messages;
  const [, deletedPost] = [await mood.say('capo one'), await mood.say('capo two')];
  const { searcher } = bare.control.services;
  const [searchSeqs, searchDone, delayedResult] = [
    searcher.searchSeqs.bind(searcher),
    Promise.withResolvers(),
    Promise.withResolvers(),
  ];
  vi.spyOn(searcher, 'searchSeqs').mockImplementation(async (parameters) => {
    searchDone.resolve(await searchSeqs(parameters));
    return delayedResult.promise;
  });

  const hits = getListing('words=capo');
  const seqs = await searchDone.promise;
  expect(seqs).toHaveLength(2);
  await mood.say('[[Banjo]]');
  expect(await getListing('pages=Banjo')).toHaveLength(1);
  await bare.owner.erase(deletedPost.id);
  delayedResult.resolve(seqs);
  expect(await hits).toMatchObject([{ excerpt: 'capo one' }]);
});

test('an excerpt is one short line that contains the search term', async () => {
  expect(buildExcerpt('# Set\n\n- *one*\n- [two](https://x.example)\n\n```\nthree\n```\n@bob', [])).toBe(
    'Set one two three @bob',
  );
  const prose = fc.array(fc.stringMatching(/^[a-fé🎻]{1,12}[ \n]$/u), { maxLength: 900, size: 'max' });
  await fc.assert(
    fc.property(prose, prose, (purgeCount, after) => {
      const excerpt = buildExcerpt(`${purgeCount.join('')}[[Salt_Creek]] ${after.join('')}`, ['Salt Creek']);
      expect(excerpt).toContain('Salt_Creek');
      expect(excerpt).not.toContain('\n');
      expect(excerpt.isWellFormed()).toBe(true);
      expect([...excerpt].length).toBeLessThanOrEqual(302);
    }),
    { numRuns: 30 },
  );
});
