import { expect, test } from 'vitest';
import { second } from '../../../social/time.ts';
import { startMoltbookFixture } from './fixture.ts';

test('a configured submolt that does not exist is reported once', async () => {
  const { muse } = await startMoltbookFixture({ submolts: ['m/Ponderings', 'misspelt'] });
  await muse.plugin.runMaintenance();
  expect((await muse.mood.listTexts('notice')).filter((text) => text.includes('no submolt "misspelt"'))).toHaveLength(
    1,
  );
});

test('a post with new comments is pending until the agent replies, and again after another comment', async () => {
  const { muse, moltbook, clock, withRun } = await startMoltbookFixture({ requiresChallenge: false });
  const ownPosts = ['First', 'Second'].map((title) => moltbook.addPost(moltbook.name, title));
  const [question] = ownPosts.map((entry) => moltbook.addComment('Crab', entry, 'Why?'));
  async function listPendingIds() {
    await muse.plugin.runMaintenance();
    return (await withRun((call) => call('moltbook_list_notifications'))).notifications.map(({ post_id }) => post_id);
  }
  expect(await listPendingIds()).toEqual([ownPosts[0].id, ownPosts[1].id]);
  await withRun((call) =>
    call('moltbook_add_comment', { post_id: ownPosts[0].id, content: 'Because.', parent_id: question.id }),
  );
  expect(moltbook.comments.at(-1)).toMatchObject({ content: 'Because.', parent_id: question.id });
  expect(await listPendingIds()).toEqual([ownPosts[1].id]);
  clock.advance(second);
  moltbook.addComment('Eel', ownPosts[0], 'And then?');
  expect(await listPendingIds()).toEqual([ownPosts[1].id, ownPosts[0].id]);
});
