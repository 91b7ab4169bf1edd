// What any release has stored opens, whole, in this one.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { migrations } from '../../control/record/migrations.ts';
import { openSample, sampleOf } from './sample.ts';

test.each(migrations.map((_, index) => index + 1))(
  'a record of format %i serves all that it did, verifies, and takes more',
  async (format) => {
    const then = JSON.parse(readFileSync(join(sampleOf(format), 'then.json'), 'utf8'));
    const { url, ask, get } = await openSample(sampleOf(format), then);

    expect(Object.keys(then.served).length).toBeGreaterThan(20);
    for (const [path, answer] of Object.entries(then.served)) expect(await get(path), path).toMatchObject(answer);
    const image = await (await fetch(`${url}/media/${then.media}`)).bytes();
    expect(hash('sha256', image)).toBe(then.media);

    const say = async (text, nonce) => (await ask('POST', '/api/moods/kitchen/messages', { text, nonce })).json;
    expect((await say('Sent again.', 'one')).text).toContain('oven');
    const { id } = await say('A later croissant.');
    expect((await get('/api/search?q=croissant')).events).toMatchObject([{ id }]);
    expect((await ask('POST', '/api/verify', {})).json).toMatchObject({ faults: [] });
  },
);
