import { expect, test } from 'vitest';
import { day, minute } from '../../../social/time.ts';
import { sendRequest } from '../../support/http.ts';
import { startMagenta } from '../../support/magenta.ts';
import { solveChallenge, startMoltbook } from '../../support/social/moltbook.ts';
import { post, startMoltbookFixture } from './fixture.ts';

test('a draft is published if its challenge is solved, and fails on a wrong or missing solution', async () => {
  const { moltbook, clock, withRun, buildComment, listDrafts, muse } = await startMoltbookFixture();
  await withRun(async (call) => {
    const { challenge } = await call('moltbook_create_post', post);
    await muse.plugin.runMaintenance();
    expect([moltbook.listPublished(), (await listDrafts())[0].state]).toEqual([[], 'committing']);
    expect((await call('moltbook_get_feed')).error).toMatch(/Only moltbook_verify/);
    expect(await call('moltbook_verify', { answer: solveChallenge(challenge.untrusted) })).toMatchObject({
      published: true,
    });
  });
  expect(moltbook.listPublished()).toMatchObject([{ title: post.title, content: post.content }]);

  await withRun(async (call) => {
    const { challenge } = await call('moltbook_add_comment', { ...buildComment(), parent_id: null });
    expect(await call('moltbook_verify', { answer: -1 })).toMatchObject({ published: false });
    expect((await call('moltbook_verify', { answer: solveChallenge(challenge.untrusted) })).error).toMatch(
      /No challenge/,
    );
  });
  clock.advance(minute);
  await withRun((call) => call('moltbook_add_comment', buildComment()));
  clock.advance(5 * minute);
  await muse.plugin.runMaintenance();
  expect(await listDrafts()).toMatchObject([
    { state: 'failed', reasons: [expect.stringContaining('not answered')] },
    { state: 'failed', reasons: [expect.stringContaining('Incorrect answer')] },
    { state: 'published', uris: [moltbook.listPublished()[0].id] },
  ]);
});

test('three misses stop posting, across a restart, until an admin allows one more attempt', async () => {
  const { muse, moltbook, clock, withRun, buildComment, listWrites } = await startMoltbookFixture();
  async function attemptComment(getSolution) {
    clock.advance(6 * minute);
    return withRun(async (call) => {
      const created = await call('moltbook_add_comment', buildComment());
      return created.challenge && getSolution
        ? call('moltbook_verify', { answer: getSolution(created.challenge.untrusted) })
        : created;
    });
  }
  const resumePosting = async (person) => (await muse.callApi('POST', '/moltbook/resume', {}, person)).status;
  expect(await resumePosting()).toBe(409);

  await attemptComment(() => 0);
  await attemptComment();
  moltbook.interceptor = (request, proceed) => (request.method === 'POST' ? void proceed() : proceed());
  await attemptComment();
  moltbook.interceptor = undefined;
  const initialWriteCount = listWrites().length;
  await muse.plugin.runMaintenance();
  expect(await muse.mood.listTexts('notice')).toContainEqual(expect.stringContaining('Posting on Moltbook is stopped'));
  await muse.bare.restart();
  clock.advance(30 * day);
  expect((await attemptComment(solveChallenge)).error).toMatch(/stopped: 3 of its challenges/);
  expect(listWrites()).toHaveLength(initialWriteCount);

  expect([await resumePosting('grace'), await resumePosting()]).toEqual([403, 200]);
  await attemptComment(() => 0);
  expect((await attemptComment(solveChallenge)).error).toMatch(/stopped: 4 of its challenges/);
  await resumePosting();
  expect(await attemptComment(solveChallenge)).toMatchObject({ published: true });
  await attemptComment(() => 0);
  expect(await attemptComment(solveChallenge)).toMatchObject({ published: true });
});

test('hidden content without a challenge is not treated as published', async () => {
  const { moltbook, withRun, listDrafts } = await startMoltbookFixture();
  moltbook.interceptor = () => ({
    status: 201,
    body: { success: true, verification_required: true, post: { id: 'hidden' } },
  });
  expect((await withRun((call) => call('moltbook_create_post', post))).error).toMatch(/not what its guide describes/);
  expect(await listDrafts()).toMatchObject([{ state: 'failed' }]);
});

test('Claude Code solves the challenge in the run that posts, and never receives the API key', async () => {
  const moltbook = await startMoltbook();
  const buildToolUse = (name, input) => ({ tool: `mcp__magenta__${name}`, input });
  const magenta = await startMagenta({
    config: { agents: [{ name: 'muse', social: { moltbook: moltbook.config } }] },
    script({ results: [posted, verified] }) {
      if (!posted) return buildToolUse('moltbook_create_post', post);
      return verified
        ? 'Posted.'
        : buildToolUse('moltbook_verify', { answer: solveChallenge(JSON.parse(posted.text).challenge.untrusted) });
    },
  });
  await magenta.run(['social', 'publishing', 'on']);
  const { json } = await sendRequest(magenta.url, 'GET', '/api/social/muse');
  await magenta.owner.say(json.mood, '@muse write something');
  await expect.poll(() => moltbook.listPublished(), { timeout: 60_000 }).toMatchObject([{ title: post.title }]);
  expect(JSON.stringify(magenta.model.requests)).not.toContain(moltbook.apiKey);
  expect((await magenta.run(['social', 'resume-moltbook'])).stderr).toContain('is not stopped');
});
