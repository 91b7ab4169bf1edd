import { expect, test } from 'vitest';
import { startBareControl } from '../support/control.ts';
import { startPageFixture } from './page-fixture.ts';

test('the web app manifest is valid, and its icons are served', async () => {
  const { page, bare } = await startPageFixture();
  const devtools = await page.context().newCDPSession(page);
  const { errors, data } = await devtools.send('Page.getAppManifest');
  expect(errors).toEqual([]);
  for (const { src } of JSON.parse(data).icons)
    expect((await fetch(bare.url + src)).headers.get('content-type')).toBe('image/png');
});

test('scripts and stylesheets are served with brotli and gzip, with identical content', async () => {
  const { url } = await startBareControl();
  const files = (await (await fetch(`${url}/moods/`)).text()).match(/\/assets\/[\w.-]+\.(js|css)/g);
  const fetchEncoded = async (file, encoding) => {
    const response = await fetch(url + file, { headers: { 'accept-encoding': encoding } });
    return [response.headers.get('content-encoding'), await response.text()];
  };
  for (const file of files) {
    const [, uncompressed] = await fetchEncoded(file, 'identity');
    for (const encoding of ['br', 'gzip']) expect(await fetchEncoded(file, encoding)).toEqual([encoding, uncompressed]);
  }
});
