import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReferences } from '../../protocol/text/markup.ts';
import { buildWikiUrl, isValidWikiTitle, normalizeWikiTitle, parseWikiUrl } from '../../protocol/wiki/titles.ts';

const articleUrl = 'https://wiki.example.org/wiki/$1';

test.each([
  ['https://wiki.example.org/wiki/Bill_Monroe', 'Bill Monroe'],
  ['http://WIKI.example.org/wiki/bill%20Monroe?oldid=3#Life', 'Bill Monroe'],
  ['https://wiki.example.org/wiki/AC/DC', 'AC/DC'],
  ['https://wiki.example.org/wiki/C++', 'C++'],
  [
    'https://wiki.example.org/index.php?title=Cryptograss:Magenta_26_Million&oldid=9261',
    'Cryptograss:Magenta 26 Million',
  ],
  ['https://wiki.example.org/w/index.php/%C3%A9mile', 'Émile'],
  ['https://wiki.example.org/wiki/', undefined],
  ['https://wiki.example.org/images/banjo.png', undefined],
  ['https://wiki.example.org/index.php?search=banjo', undefined],
  ['https://wiki.example.org/wiki/%E0%A4', undefined],
  ['https://wiki.example.org/wiki/a%7Cb', undefined],
  ['https://wiki.example.org.example.com/wiki/Banjo', undefined],
  ['https://wiki.example.org:8443/wiki/Banjo', undefined],
  ['/wiki/Banjo', undefined],
])('%s is the page %s', (url, title) => {
  expect(parseWikiUrl(articleUrl, url)).toBe(title);
});

test('article URLs count as links if the wiki is configured, once each, and not in code', () => {
  const toUrl = (title) => buildWikiUrl(articleUrl, title);
  const text = `${toUrl('Banjo')}, [[banjo|it]], [this](${toUrl('Fiddle (old)')}) <${toUrl('Dobro')}> \`${toUrl('Bass')}\``;
  expect(parseReferences(text, articleUrl).links).toEqual(['Banjo', 'Fiddle (old)', 'Dobro']);
  expect(parseReferences(text).links).toEqual(['Banjo']);
});

test('any title round-trips through its URL, for each URL pattern', async () => {
  const urlPatterns = [
    articleUrl,
    'https://w.example/index.php?title=$1',
    'https://w.example/index.php/$1',
    'https://w.example/$1',
  ];
  const rawTitles = fc.string({ unit: fc.constantFrom(..."aZé字 _:/?&=+%$'1"), maxLength: 20 });
  const titles = rawTitles
    .map(normalizeWikiTitle)
    .filter((title) => isValidWikiTitle(title) && title === normalizeWikiTitle(title));
  await fc.assert(
    fc.property(
      fc.constantFrom(...urlPatterns),
      titles,
      (urlPattern, title) => parseWikiUrl(urlPattern, buildWikiUrl(urlPattern, title)) === title,
    ),
    { seed: 8, numRuns: 2000 },
  );
});
