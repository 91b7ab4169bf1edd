import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { advanceReadMark, countUnread, getReadMark } from '../../../control/chat/unread.ts';
import { getLastSeq, readEvents } from '../../../control/record/events.ts';
import { startBareControl } from '../../support/control.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { buildMessage, openRecord } from '../record/record-fixture.ts';

const buildAuthHeaders = ({ token }) => ({ authorization: `Bearer ${token}` });

test("unread counts and the inbox are shared by a person's devices, and only they receive read signals", async () => {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const [phone, laptop] = [await bare.signInAs('bob'), await bare.signInAs('bob')];
  const query = { signals: 'read,typing' };
  const [ownSocket, otherSocket] = [
    await openLiveSocket(bare.url, query, buildAuthHeaders(laptop)),
    await openLiveSocket(bare.url, query, buildAuthHeaders(bare.owner)),
  ];
  await mood.say('@magent a question', phone);
  const mention = await mood.say('@bob look');
  await bare.owner.erase((await mood.say('@bob never mind')).id);
  const job = await runner.waitForJob(0);
  await runner.reportStep(job, { kind: 'message', text: 'Let me see.' });
  await runner.reportStep(job, { kind: 'message', text: 'The answer.' });
  await runner.end(job);

  expect((await laptop.unread()).moods).toMatchObject([{ key: mood.key, unread: 3, mentions: 2 }]);
  expect((await laptop.inbox()).events.map(({ text }) => text)).toEqual(['The answer.', '@bob look']);
  await phone.markRead(mood.slug, mention.seq);
  await phone.markRead(mood.slug, 1);
  await phone.typing(mood.slug);
  expect((await laptop.unread()).moods).toMatchObject([{ read: mention.seq, unread: 2, mentions: 1 }]);
  await expect
    .poll(() => [ownSocket.filterByKind('typing').length, otherSocket.filterByKind('typing')])
    .toEqual([1, [{ kind: 'typing', mood: mood.slug, name: 'bob' }]]);
  expect([ownSocket.filterByKind('read').at(-1).read, otherSocket.filterByKind('read')]).toEqual([mention.seq, []]);

  await phone.markRead(mood.slug, 1e9);
  await mood.say('later');
  expect((await laptop.unread()).moods).toMatchObject([{ unread: 1, mentions: 0 }]);
});

test('the unread count equals the messages after the read mark, for any sequence of posts, marks and erasures', async () => {
  const action = fc.tuple(fc.constantFrom('post', 'post', 'step', 'read', 'erase'), fc.integer({ min: 2, max: 20 }));
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 20 }), async (actions) => {
      const { record, mood, appendEvent } = await openRecord(':memory:');
      for (const [kind, seq] of actions) {
        if (kind === 'post') await appendEvent(buildMessage('Hello'));
        if (kind === 'step') await appendEvent({ kind: 'thought', author: 'magent', text: 'Hm' });
        if (kind === 'read') await record.write((tx) => advanceReadMark(tx, 'bob', mood, seq));
        if (kind === 'erase' && seq <= getLastSeq(record.sql))
          await appendEvent({ kind: 'erasure', author: 'ada', text: '', target: seq });
        const after = readEvents(record.sql, {
          kinds: ['message'],
          after: getReadMark(record.sql, 'bob', mood),
          limit: 99,
        });
        expect(countUnread(record.sql, 'bob').moods[0]?.unread ?? 0).toBe(after.filter(({ erased }) => !erased).length);
      }
    }),
    { numRuns: 30 },
  );
});
