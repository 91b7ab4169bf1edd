import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { az5File } from '../../../protocol/limits.ts';
import { startBareControl } from '../../support/control.ts';

async function startTurn() {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const post = await mood.say('@magent work', await bare.signInAs('bob'));
  return { bare, mood, runner, post, job: await runner.waitForJob(0) };
}

const stopActions = {
  requested: ({ bare, mood }) => bare.owner.stop(mood.slug),
  az5: ({ bare }) => bare.owner.az5(true),
  erasure: ({ bare, post }) => bare.owner.erase(post.id),
  revoked: ({ bare }) => bare.owner.ban('bob', true),
};

test.each(Object.keys(stopActions))(
  'a stop stores the reason "%s", and the turn ends with its author',
  async (reason) => {
    const fixture = await startTurn();
    const { mood, runner, job } = fixture;
    await stopActions[reason](fixture);
    await runner.end(job, { outcome: 'stop' });
    expect(await mood.waitForEvents('stop_requested')).toMatchObject([{ author: 'ada', reason }]);
    expect(await mood.listTexts('turn_ended')).toEqual(['Stopped by ada.']);
  },
);

test('a turn that AZ5 stops at start-up names AZ5 as the reason', async () => {
  const { bare, mood } = await startTurn();
  await bare.restart(() => writeFileSync(join(bare.root, az5File), 'runaway'));
  expect(await mood.waitForEvents('turn_ended')).toMatchObject([{ outcome: 'stop', text: 'Stopped by AZ5.' }]);
  expect(await bare.owner.request('POST /api/verify')).toMatchObject({ faults: [] });
});
