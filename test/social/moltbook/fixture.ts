import { createManualClock } from '../../support/control.ts';
import { startMoltbook } from '../../support/social/moltbook.ts';
import { startSocialAgent } from '../../support/social/social.ts';

export const post = { submolt: 'ponderings', title: 'On tides', content: 'They come back.' };

export async function startMoltbookFixture({ requiresChallenge = true, submolts = [] } = {}) {
  const clock = createManualClock();
  const moltbook = Object.assign(await startMoltbook(clock.now), { requiresChallenge });
  const muse = await startSocialAgent({ moltbook: { ...moltbook.config, submolts } }, { clock });
  await muse.callApi('PUT', '/publishing', { on: true });
  await muse.plugin.runMaintenance();
  let commentCount = 0;
  return {
    muse,
    moltbook,
    clock,
    /** Calls `task` in a new run, with the function that calls tools. */
    async withRun(task) {
      const run = await muse.startRun('moltbook');
      const result = await task(run.call);
      await run.end();
      return result;
    },
    /** Returns the input for a comment on a new post, which no limit of the policy blocks. */
    buildComment: () => ({
      post_id: moltbook.addPost('Crab', `Post ${++commentCount}`).id,
      content: `Comment ${commentCount}`,
    }),
    listDrafts: async () => (await muse.callApi('GET', '/outbox')).json.drafts,
    listWrites: () => moltbook.requests.filter(({ method }) => method === 'POST'),
  };
}
