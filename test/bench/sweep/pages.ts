// Times each page in Chromium, from the start of navigation to the end of its last response.
import { agents, eras } from '../support/history.ts';

export async function measurePages({ server, timed, random, slug, old, tab }) {
  const paths = {
    home: '/moods/',
    mood: `/moods/${slug}/`,
    'an old message': `/moods/${slug}/#m-${old.id}`,
    memory: `/moods/${slug}/?view=memory`,
    search: `/search?${new URLSearchParams({ q: random.words(1), era: random.pick(eras) })}`,
    settings: `/moods/settings/?agent=${random.pick(agents)}&mood=${slug}`,
    inbox: '/inbox',
    devices: '/devices',
    usage: '/usage',
    status: '/status/',
  };
  for (const [name, path] of Object.entries(paths)) {
    await tab.goto('about:blank');
    await timed(
      `page ${name}`,
      async () => {
        const response = await tab.goto(server.url + path, { waitUntil: 'networkidle' });
        if (!response.ok() || (await tab.getByRole('alert').allInnerTexts()).join(''))
          throw new Error(`${path} returned an error status or shows an alert.`);
      },
      () =>
        tab.evaluate(() => Math.max(...performance.getEntriesByType('resource').map(({ responseEnd }) => responseEnd))),
    );
  }
}
