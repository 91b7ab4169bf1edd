import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { Sender, WebSocket } from 'ws';
import { encodeTextFrame } from '../../../control/http/text-frame.ts';
import { subscribeLive } from '../../../protocol/client/live.ts';
import { startBareControl } from '../../support/control.ts';
import { openLiveSocket } from '../../support/conversation.ts';

const highPostLimit = { limits: { postsPerMinute: 10_000 } };

test('a subscriber that reconnects repeatedly receives each event exactly once', async () => {
  const bare = await startBareControl(highPostLimit);
  const [mood, other] = [await bare.createMood(), await bare.createMood('Other')];
  await Promise.all(Array.from({ length: 450 }, (_, index) => mood.say(`past ${index}`)));
  const received = [];
  const sockets = [];
  const open = (url) => sockets[sockets.push(new WebSocket(url).on('error', () => {})) - 1];
  onTestFinished(
    subscribeLive({ server: bare.url, mood: mood.slug, after: 0, open, onFrame: (frame) => received.push(...frame) }),
  );

  for (let index = 0; index < 200; index++) {
    await Promise.all([mood.say(`live ${index}`), other.say('elsewhere')]);
    if (index % 50 === 10) sockets.at(-1).terminate();
    if (index === 100) await bare.restart();
  }

  const storedEvents = await mood.events();
  await expect.poll(() => received.length).toBeGreaterThanOrEqual(storedEvents.length);
  expect(received).toEqual(storedEvents);
  expect(sockets.length).toBeGreaterThan(1);
});

test('a stalled subscriber is disconnected and can resume, and the others receive every event', async () => {
  const bare = await startBareControl(highPostLimit);
  const mood = await bare.createMood();
  const [stalled, active] = [await mood.listen(), await mood.listen()];
  const { subscribers } = bare.control.services;
  stalled.socket.pause();
  let postCount = 0;
  for (; subscribers.count === 2 && postCount < 2000; postCount++) await mood.say('é'.repeat(20_000));

  expect(subscribers.count).toBe(1);
  await expect.poll(() => active.items.length).toBe(postCount);
  stalled.socket.resume();
  await expect.poll(() => stalled.socket.readyState).toBe(WebSocket.CLOSED);
  const resumed = await mood.listen({ after: stalled.items.at(-1).seq });
  await expect
    .poll(() => [...stalled.items, ...resumed.items].map(({ seq }) => seq))
    .toEqual(active.items.map(({ seq }) => seq));
});

test('a subscriber that joins during a block receives its buffered text, and deltas are never stored', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent talk');
  const job = await runner.waitForJob(0);
  const sendDelta = (text) =>
    runner.link.call('delta', { turn: job.turn, block: 'block-1', of: 'message', text, last: false });
  await sendDelta('One, ');
  await sendDelta('two, the-secret-');
  const [late, sidebar] = [await mood.listen(), await openLiveSocket(bare.url, { kinds: 'turn_ended' })];
  await sendDelta('of-control!');
  await runner.end(job, { outcome: 'stop' });

  await expect
    .poll(() => late.items)
    .toMatchObject([
      { kind: 'delta', author: 'magent', offset: 0, text: 'One, two, ' },
      { kind: 'delta', offset: 10, text: '[REDACTED]!' },
      { kind: 'turn_ended' },
    ]);
  await expect.poll(() => sidebar.items).toMatchObject([{ kind: 'turn_ended', mood: mood.slug }]);
  expect(JSON.stringify(await mood.events())).not.toContain('One');
});

test('a subscription to an unknown Mood fails with status 404', async () => {
  const bare = await startBareControl();
  await expect(openLiveSocket(bare.url, { mood: 'nowhere' })).rejects.toThrow('404');
});

test('a subscriber that requests a heartbeat receives empty frames', async () => {
  const mood = await (await startBareControl()).createMood();
  const { socket } = await mood.listen({ heartbeat: 1 });
  for (let index = 0; index < 2; index++) expect(`${(await once(socket, 'message'))[0]}`).toBe('[]');
  await expect(mood.listen({ heartbeat: 0 })).rejects.toThrow('400');
});

test('many subscribers, including a late one, receive each delta once, in order, and before turn_ended', async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent count');
  const job = await runner.waitForJob(0);
  const subscribers = await Promise.all(Array.from({ length: 80 }, () => mood.listen()));
  const words = Array.from({ length: 200 }, (_, index) => `${index}, `);
  let lateSubscriber: unknown;
  for (const [index, text] of words.entries()) {
    await runner.link.call('delta', { turn: job.turn, block: 'block-1', of: 'message', text, last: index === 199 });
    if (index === 20) lateSubscriber = mood.listen();
  }
  subscribers.push(await lateSubscriber);
  await runner.end(job, { outcome: 'stop' });

  for (const { items } of subscribers) {
    await expect.poll(() => items.at(-1)?.kind).toBe('turn_ended');
    expect(
      items
        .slice(0, -1)
        .map(({ text }) => text)
        .join(''),
    ).toBe(words.join(''));
  }
});

test.for([0, 125, 126, 65_535, 65_536])('a frame of %i bytes equals the encoding of ws', (bytes) => {
  const text = 'é'.repeat(bytes >> 1) + 'e'.repeat(bytes % 2);
  expect(encodeTextFrame(text).equals(Buffer.concat(Sender.frame(Buffer.from(text), { fin: true, opcode: 1 })))).toBe(
    true,
  );
});
