import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { hour } from '../../../control/clock.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { startWakeFixture } from '../wakes/wake-fixture.ts';

test('AZ5 races a wake and a restart, and nothing starts or is posted until it is lifted', async () => {
  const { bare, mood, runner, advanceClock } = await startWakeFixture();
  await mood.say('@magent work');
  const job = await runner.waitForJob(0);
  const [racingPost] = await Promise.all([mood.say('@magent more').catch(() => {}), bare.owner.az5(true, 'runaway')]);
  await expect.poll(() => runner.stops).toEqual([job.turn]);
  await runner.end(job, { outcome: 'stop' });
  await bare.restart();
  await bare.waitUntilOnline('magent');

  expect(await advanceClock(hour)).toEqual(['mention']);
  await expect(mood.say('hello')).rejects.toMatchObject({ code: 'az5' });
  expect((await bare.owner.me()).az5).toMatchObject({ by: 'ada', reason: 'runaway' });
  await bare.owner.az5(false);
  expect((await advanceClock(0)).filter((cause) => cause === 'mention')).toHaveLength(racingPost ? 2 : 1);

  await bare.restart(() => writeFileSync(join(bare.root, 'az5'), 'from the shell'));
  expect((await bare.owner.me()).az5.reason).toBe('from the shell');
});

test("a ban ends a person's sockets, tokens and mentions until it is lifted", async () => {
  const { bare, mood, runner } = await startWakeFixture({ listening: 'mentions' });
  const grace = await bare.signInAs('grace');
  const { socket } = await openLiveSocket(bare.url, {}, { authorization: `Bearer ${grace.token}` });
  await mood.say('@magent one', grace);
  await mood.say('@magent two', grace);

  await bare.owner.ban('Grace', true);

  await expect.poll(() => [socket.readyState, runner.stops.length]).toEqual([WebSocket.CLOSED, 1]);
  await runner.end(await runner.waitForJob(0), { outcome: 'stop' });
  await expect(mood.say('hello', grace)).rejects.toMatchObject({ code: 'sign_in_required' });
  await expect(bare.signInAs('grace')).rejects.toThrow('banned');
  await expect(bare.owner.ban('ada', true)).rejects.toThrow('yourself');
  await bare.owner.ban('grace', false);
  expect((await mood.say('back', grace)).author).toBe('grace');
  expect(await mood.events('turn_started')).toHaveLength(1);
});

test('a kick only signs a person out', async () => {
  const { bare } = await startWakeFixture();
  const grace = await bare.signInAs('grace');
  await bare.owner.kick('grace');
  await expect(grace.devices()).rejects.toMatchObject({ code: 'sign_in_required' });
  expect((await (await bare.signInAs('grace')).devices()).devices).toHaveLength(1);
});
