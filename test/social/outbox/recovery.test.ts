import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MagentaError } from '../../../protocol/errors.ts';
import { hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

const changeAccount = (bluesky) =>
  Object.assign(bluesky, { getOwnAccount: async () => bluesky.upsertAccount('other') });

/** Copies the record as it is on disk, like after a crash. Returns a function that restarts control from the copy. */
function snapshotRecord({ bare }) {
  const [record, copy] = ['record.db', 'snapshot.db'].map((name) => join(bare.root, name));
  bare.control.services.record.sql.run('VACUUM INTO ?', copy);
  return () =>
    bare.restart(() => {
      rmSync(`${record}-wal`, { force: true });
      copyFileSync(copy, record);
    });
}

test('an interrupted commit is not resumed from another account', async () => {
  const muse = await startSocialScenario();
  const crash = {};
  muse.bluesky.beforeWrite = () => {
    crash.restart = snapshotRecord(muse);
    muse.bluesky.beforeWrite = undefined;
    throw new MagentaError('internal', 'Killed.');
  };
  await muse.attemptAction('post', null, 'As the first account.');
  changeAccount(muse.bluesky);
  await crash.restart();
  await muse.advanceTime(minute);
  expect(muse.bluesky.writes).toEqual([]);
  expect(await muse.listDrafts()).toMatchObject([
    { state: 'failed', reasons: [expect.stringMatching(/another account/)] },
  ]);
});

test('an interrupted commit is not resumed after AZ5 was on', async () => {
  const muse = await startSocialScenario({ publishing: false });
  const crash = {};
  muse.bluesky.beforeWrite = async () => {
    muse.bluesky.beforeWrite = undefined;
    await muse.bare.owner.az5(true);
    crash.restart = snapshotRecord(muse);
  };
  await muse.attemptAction('post', null, 'Better not.');
  await muse.callApi('POST', `/outbox/${(await muse.listDrafts())[0].id}/approve`, {});
  await muse.advanceTime(minute);
  await crash.restart();
  await muse.advanceTime(minute);
  await muse.bare.owner.az5(false);
  await muse.advanceTime(minute);
  expect(muse.bluesky.writes).toEqual([]);
  expect(await muse.listDrafts()).toMatchObject([{ state: 'failed', reasons: [expect.stringContaining('AZ5 is on')] }]);
});

test.each(['before', 'after'])(
  'a crash just %s the network write results in one post after a restart',
  async (moment) => {
    const muse = await startSocialScenario();
    const crash = {};
    muse.bluesky[`${moment}Write`] = () => {
      crash.restart = snapshotRecord(muse);
      muse.bluesky[`${moment}Write`] = undefined;
      throw new MagentaError('internal', 'Killed.');
    };
    await muse.attemptAction('post', null, 'Only once.');
    await crash.restart();
    await muse.advanceTime(hour);
    expect(muse.bluesky.writes).toMatchObject([{ text: 'Only once.' }]);
    expect(await muse.listDrafts()).toMatchObject([{ state: 'published', uris: [expect.stringMatching(/^at:/)] }]);
  },
);

test('a draft that was published after the backup is not published again after a restore', async () => {
  const muse = await startSocialScenario({ publishing: false });
  await muse.attemptAction('post', null, 'Only once.');
  const [{ id }] = await muse.listDrafts();
  const restore = snapshotRecord(muse);
  for (const afterApproval of [restore, () => {}]) {
    await muse.callApi('POST', `/outbox/${id}/approve`, {});
    await muse.advanceTime(minute);
    expect(await muse.listDrafts()).toMatchObject([{ state: 'published' }]);
    await afterApproval();
  }
  expect(muse.bluesky.writes).toHaveLength(1);
});

test.each([
  ['is refused', 'before', 'bad_request', 'failed', 0],
  ['does not reach the server', 'before', 'unreachable', 'failed', 0],
  ['succeeds without a response', 'after', 'unreachable', 'published', 1],
])('a commit that %s is never resent', async (_, moment, code, state, writeCount) => {
  const muse = await startSocialScenario();
  let sendCount = 0;
  muse.bluesky[`${moment}Write`] = () => {
    sendCount++;
    throw new MagentaError(code, 'No.');
  };
  expect(await muse.attemptAction('post', null, 'One try.')).toMatch(/Do not try again/);
  await muse.advanceTime(5 * minute);
  expect(await muse.listDrafts()).toMatchObject([{ state }]);
  expect(await muse.attemptAction('post', null, 'One try.')).toMatch(/^aborted: The same text/);
  expect([sendCount, muse.bluesky.writes.length]).toEqual([1, writeCount]);
  expect((await muse.callApi('GET', '/postmortems')).json.postmortems).toMatchObject([{ outcome: state }]);
});
