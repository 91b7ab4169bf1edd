import { expect, test } from 'vitest';
import { buildCandidate, startSocialScenario } from '../support/social/social-scenario.ts';

test('each verdict other than act is recorded with its reason, and gives no committable draft', async () => {
  const muse = await startSocialScenario();
  const { uri } = muse.bluesky.postAs('ann', '@muse.test hm');
  await muse.withRun(async (run) => {
    const submitCandidate = (salience) =>
      run.call('submit_candidates', { candidates: [buildCandidate('reply', uri, 'Hm.', { salience })] });
    expect(await submitCandidate(0.2)).toMatchObject({ verdict: 'ignore' });
    expect((await run.call('bsky_list_notifications')).counts).toMatchObject({ pending: 0, ignored: 1 });
    expect(await submitCandidate(0.4)).not.toHaveProperty('draft_id');
    const { draft_id } = await submitCandidate(0.6);
    expect((await run.call('preflight_check', { draft_id })).error).toMatch(/only queued/);
  });
  await muse.withRun(() => {});
  expect((await muse.callApi('GET', '/decisions')).json.decisions).toMatchObject([
    { action: 'none', reason: 'The run ended with no candidate handed in.' },
    { verdict: 'queue', reason: expect.stringContaining('0.6 is under the 0.7') },
    { verdict: 'note' },
    { verdict: 'ignore', target: uri, reason: expect.stringContaining('0.2 is under') },
  ]);
});
