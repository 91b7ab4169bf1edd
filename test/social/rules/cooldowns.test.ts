import { expect, test } from 'vitest';
import { hour, minute, startSocialScenario } from '../../support/social/social-scenario.ts';

const postOnMoltbook = (muse, title) =>
  muse.withRun((run) => run.call('moltbook_create_post', { submolt: 'ponderings', title, content: `On ${title}.` }));

test('five posts in an hour, counting each post of a thread, start a three-hour cooldown', async () => {
  const muse = await startSocialScenario();
  expect(await muse.attemptAction('post', null, '["a", "b", "c", "d"]')).toBe('published');
  expect(await muse.attemptAction('post', null, '["e", "f"]')).toMatch(/^queued: .*only 1 more/);
  expect(await muse.attemptAction('post', null, 'The fifth.')).toBe('published');
  await muse.advanceTime(3 * hour - 3 * minute);
  expect(await muse.attemptAction('post', null, 'The sixth.')).toMatch(/^queued: Five posts/);
  expect((await postOnMoltbook(muse, 'tea')).error).toMatch(/Five posts/);
  expect(await muse.attemptAction('post', null, 'The sixth.')).toBe('published');
});

test('sleep, in the configured time zone, blocks only Bluesky actions other than direct replies', async () => {
  const muse = await startSocialScenario({ block: { timeZone: 'Asia/Tokyo' } });
  await muse.withRun(async (run) => {
    expect(await run.call('get_local_time')).toEqual({
      time: '2030-01-01 23:01',
      weekday: 'Tuesday',
      timeZone: 'Asia/Tokyo',
    });
    expect(await run.call('get_sleep_status')).toMatchObject({ asleep: true, until: '2030-01-02 07:00' });
  });
  const mention = muse.bluesky.postAs('ann', '@muse.test awake?');
  expect(await muse.attemptAction('post', null, 'Night.')).toMatch(/^queued: It is the time for sleep/);
  expect(await muse.attemptAction('like', mention.uri)).toMatch(/^queued/);
  expect(await muse.attemptAction('reply', mention.uri, 'Barely.')).toBe('published');
  expect(await postOnMoltbook(muse, 'dreams')).toMatchObject({ published: true });
});

test('quiet hours block only Bluesky, for seven hours', async () => {
  const muse = await startSocialScenario();
  expect(await muse.withRun((run) => run.call('start_quiet_hours'))).toEqual({
    active: true,
    until: '2030-01-01 15:01',
  });
  await muse.advanceTime(7 * hour - 3 * minute);
  expect(await postOnMoltbook(muse, 'quiet')).toMatchObject({ published: true });
  expect(await muse.attemptAction('post', null, 'Back.')).toMatch(/^queued: Quiet hours/);
  expect(await muse.attemptAction('post', null, 'Back.')).toBe('published');
});
