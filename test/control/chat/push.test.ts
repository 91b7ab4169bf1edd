import { createECDH, randomBytes } from 'node:crypto';
import ece from 'http_ece';
import { expect, test } from 'vitest';
import { startBareControl } from '../../support/control.ts';

test('a mention or a reply is pushed unless it is read in time, and an expired subscription is deleted', async () => {
  // The push service is mocked, and decrypts each payload as a browser would.
  const browserKeys = createECDH('prime256v1');
  const keys = { p256dh: browserKeys.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  const pushes = [];
  let status = 201;
  async function httpClient(url, { headers, body }) {
    const message = JSON.parse(
      ece.decrypt(body, { version: 'aes128gcm', privateKey: browserKeys, authSecret: keys.auth }),
    );
    pushes.push({ url, key: /k=(.*)/.exec(headers.Authorization)[1], ...message, path: message.url });
    return { status, headers: {}, text: '' };
  }
  const bare = await startBareControl({}, { httpClient });
  const [mood, bob, runner] = [await bare.createMood(), await bare.signInAs('bob'), await bare.connectRunner()];
  await expect(bob.subscribe({ endpoint: 'http://push.example.org/1', keys })).rejects.toThrow('https');
  await expect(bob.subscribe({ endpoint: `https://${new URL(bare.url).host}/1`, keys })).rejects.toThrow(
    'not a public address',
  );
  await bob.subscribe({ endpoint: 'https://push.example.org/1', keys });

  await bob.markRead(mood.slug, (await mood.say('@bob seen in time')).seq);
  bare.clock.advance(10_000);
  const unreadPost = await mood.say('@bob missed');
  bare.clock.advance(10_000);
  await expect
    .poll(() => pushes)
    .toMatchObject([
      {
        title: 'ada in Kitchen',
        body: '@bob missed',
        path: `/moods/kitchen/#m-${unreadPost.id}`,
        key: (await bob.me()).pushKey,
      },
    ]);

  await bare.owner.erase((await mood.say('never pushed')).id);
  await bare.owner.erase(unreadPost.id);
  await expect.poll(() => pushes.length).toBe(2);
  const withdrawal = pushes.pop();
  expect(withdrawal).toMatchObject({ body: 'A message was withdrawn.', tag: pushes[0].tag });
  expect([pushes[0].entry, withdrawal.entry]).toEqual([{ seq: unreadPost.seq, mood: mood.key }, undefined]);

  status = 410;
  await mood.say('@magent well?', bob);
  await runner.reportStep(await runner.waitForJob(0), { kind: 'message', text: 'Yes.' });
  await runner.end(await runner.waitForJob(0));
  bare.clock.advance(10_000);
  await expect.poll(() => pushes.map(({ body }) => body)).toEqual(['@bob missed', 'Yes.']);
  await expect
    .poll(() => bare.control.services.record.sql.all('SELECT 1 FROM devices WHERE push IS NOT NULL'))
    .toEqual([]);
});
