import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { moodListKinds, reduceMoodList, sortByLastActivity, toMoodListItem } from '../../../web/app/mood-list.ts';
import { applyFrame, createConversation } from '../../../web/chat/conversation.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript } from '../../support/model.ts';

test('any earlier state plus the later events equals a freshly loaded state', async () => {
  const gate = Promise.withResolvers();
  const script = createStepScript([{ thinking: 'Hm.' }, { tool: 'Bash', input: { command: 'true' } }], 'Done.');
  const magenta = await startMagenta({ script: (request) => gate.promise.then(() => script(request)) });
  const { owner } = magenta;
  const { slug } = await owner.createMood('Kitchen');
  const fetchEvents = async (mood, query) => (await owner.events(mood, query)).events;
  const live = await openLiveSocket(magenta.url, { after: 0 });
  const snapshots = [];

  async function takeSnapshot() {
    const [mood, list] = await Promise.all([owner.mood(slug), owner.moods()]);
    const conversation = createConversation(mood, await fetchEvents(slug, { before: mood.seq + 1 }));
    const moods = list.moods.map(toMoodListItem);
    snapshots.push({ conversation, moods, listSeq: list.seq });
  }
  const waitForMood = (predicate) => expect.poll(async () => predicate(await owner.mood(slug))).toBe(true);

  await takeSnapshot();
  await owner.say(slug, '@magent one');
  await waitForMood(({ turns }) => turns.length === 1);
  await takeSnapshot();
  await (await magenta.signInAs('bob')).say(slug, '@magent two');
  await waitForMood(({ holds }) => holds.length === 1);
  await takeSnapshot();
  await owner.createMood('Garden');
  gate.resolve();
  await waitForMood(({ turns, holds }) => turns.length + holds.length === 0);
  await takeSnapshot();
  const post = await owner.say(slug, 'tpyo');
  await takeSnapshot();
  await owner.react(post.id, '👍', true);
  await owner.react(post.id, '🎉', true);
  await owner.react(post.id, '👍', false);
  await owner.edit(post.id, 'typo, @bob');
  const thread = await owner.openThread(slug, { title: 'Aside' });
  await takeSnapshot();
  await owner.closeThread(thread.slug);
  await owner.archive(slug, true);
  await takeSnapshot();

  await expect.poll(() => live.filterByKind('mood_archived').length).toBe(1);
  const events = live.items;
  const filterEventsBetween = (from, to) => events.filter(({ seq }) => seq > from && seq <= to);
  const pickVisibleFields = ({ id, text, mentions, reactions, editedAt }) => ({
    id,
    text,
    mentions,
    reactions,
    editedAt,
  });
  const toComparable = ({ mood, events, ...rest }) => ({
    ...rest,
    events: events.map(pickVisibleFields),
    mood: { ...mood, participants: new Set(mood.participants) },
  });
  for (const [index, earlier] of snapshots.entries()) {
    for (const later of snapshots.slice(index + 1)) {
      const frame = filterEventsBetween(earlier.conversation.latestSeq, later.conversation.latestSeq).filter(
        ({ mood }) => mood === slug,
      );
      expect(toComparable(applyFrame(earlier.conversation, frame))).toEqual(toComparable(later.conversation));
      const listEvents = filterEventsBetween(earlier.listSeq, later.listSeq).filter(({ kind }) =>
        moodListKinds.includes(kind),
      );
      expect(sortByLastActivity(listEvents.reduce(reduceMoodList, earlier.moods))).toEqual(later.moods);
    }
  }
});

test("a streaming block has the same text for any split or resend of its deltas, until its event or its turn's end", async () => {
  const initialState = createConversation({ turns: [{ id: 't' }], holds: [], participants: [] }, []);
  const buildDelta = (offset, text) => ({ kind: 'delta', turn: 't', block: 'b', of: 'message', offset, text });
  const deltasArbitrary = fc.array(fc.record({ text: fc.string({ unit: 'grapheme' }), resent: fc.boolean() }), {
    minLength: 1,
  });
  await fc.assert(
    fc.property(deltasArbitrary, (deltas) => {
      let fullText = '';
      let state = initialState;
      for (const { text, resent } of deltas) {
        state = applyFrame(state, [resent ? buildDelta(0, fullText + text) : buildDelta(fullText.length, text)]);
        fullText += text;
      }
      expect(applyFrame(state, [buildDelta(fullText.length + 1, 'after a gap')]).blocks).toMatchObject([
        { text: fullText },
      ]);
      expect(applyFrame(state, [{ kind: 'thought', id: 'b', seq: 1, turn: 't' }]).blocks).toEqual([]);
      expect(
        applyFrame(state, [{ kind: 'turn_ended', id: 'e', seq: 1, turn: 't' }, buildDelta(0, 'late')]).blocks,
      ).toEqual([]);
    }),
  );
});
