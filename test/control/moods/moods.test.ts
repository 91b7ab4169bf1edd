import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { allocateMoodSlug, slugifyTitle } from '../../../control/moods/slug.ts';
import { startBareControl } from '../../support/control.ts';
import { sendRequest } from '../../support/http.ts';

test('a Mood gets a slug from any title, and a directory', async () => {
  const bare = await startBareControl();
  const titles = {
    "Ada's  Café!": 'adas-cafe',
    'ADAS cafe': 'adas-cafe-2',
    'Привет мир': 'privet-mir',
    北京: 'beijing',
    '🎻': 'violin',
    '../../etc': 'etc',
    '???': 'untitled',
    Settings: 'settings-mood',
    bash: 'bash-mood',
    [`key ghp_${'a1'.repeat(18)}`]: 'key-redacted',
  };
  for (const [title, slug] of Object.entries(titles)) {
    const mood = await bare.owner.createMood(title);
    expect(mood).toMatchObject({ slug, directory: join(bare.root, 'moods', slug) });
    expect(statSync(mood.directory).isDirectory()).toBe(true);
  }
  expect((await bare.owner.moods()).moods.map(({ slug }) => slug)).toEqual(Object.values(titles).reverse());
});

test('every slug is a DNS label with a digit added', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.string({
        unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 2 }), fc.constantFrom('xn--', ' ', 'word')),
        maxLength: 100,
        size: 'max',
      }),
      fc.nat(20),
      async (title, conflictCount) => {
        let attempt = 0;
        expect(`${allocateMoodSlug(await slugifyTitle(title), () => attempt++ < conflictCount)}9`).toMatch(
          /^(?=.{2,63}$)[a-z0-9]+(-[a-z0-9]+)*$/,
        );
      },
    ),
  );
});

test('an archived Mood can be read, but rejects posts', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  await mood.say('before');
  expect(
    (await sendRequest(bare.url, 'POST', `/api/moods/${mood.slug}/archive`, { token: bare.owner.token })).json.archived,
  ).toBe(true);
  await expect(mood.say('during')).rejects.toMatchObject({ code: 'mood_archived' });
  await bare.owner.archive(mood.slug, false);
  await mood.say('after');
  expect(await mood.listTexts('message')).toEqual(['before', 'after']);
});
