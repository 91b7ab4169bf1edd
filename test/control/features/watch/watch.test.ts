import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hour, minute } from '../../../../control/clock.ts';
import { sendOutboundRequest } from '../../../../control/outbound-http.ts';
import { buildWatchesPath, watchLimits, webhookPath } from '../../../../protocol/api/watches.ts';
import { startBareControl } from '../../../support/control.ts';
import { commitFiles, createRemote, runGit, serveRemotes } from '../../../support/git.ts';
import { deliverWebhook, startGitHub, startHttpServer } from '../../../support/github.ts';
import { runCommand } from '../../../support/magenta.ts';
import { createBareEnvironment, createTempDirectory } from '../../../support/temp-files.ts';

async function startWatchFixture(options = {}) {
  const github = await startGitHub();
  const watch = { privateHosts: ['127.0.0.1'], github: { url: github.url, token: github.token } };
  const bare = await startBareControl({ watch }, { secrets: [github.token], ...options });
  const mood = await bare.createMood();
  const path = buildWatchesPath(mood.slug);
  const listWatches = async () => (await bare.owner.send('GET', path)).watches;
  /** Waits until no check is due. */
  const waitForChecks = () =>
    expect
      .poll(async () => (await listWatches()).some(({ nextAt }) => Date.parse(nextAt) <= bare.clock.now()))
      .toBe(false);
  return {
    github,
    bare,
    mood,
    listWatches,
    waitForChecks,
    setPrivateHosts: (privateHosts) => bare.reconfigure({ watch: { ...watch, privateHosts } }),
    addWatch: (what, options, client = bare.owner) => client.send('POST', path, { what, ...options }),
    getNextCheckDelay: async () => Date.parse((await listWatches())[0].nextAt) - bare.clock.now(),
    /** Advances the clock to the next check, `roundCount` times. Returns the lines that the checks posted. */
    async runChecks(roundCount = 1) {
      const previousCount = (await mood.listTexts('watch_changed')).length;
      for (let round = 0; round < roundCount; round++) {
        bare.clock.advance(
          Math.min(...(await listWatches()).map(({ nextAt }) => Date.parse(nextAt))) - bare.clock.now(),
        );
        await waitForChecks();
      }
      return (await mood.listTexts('watch_changed')).slice(previousCount);
    },
  };
}

test('an issue posts one line for a change, and none without one', async () => {
  const { github, addWatch, runChecks, mood } = await startWatchFixture();
  github.setIssue('acme/app#12');
  const watch = await addWatch(`${github.url}/acme/app/issues/12`);
  expect(watch).toMatchObject({ source: 'issue', target: 'acme/app#12', status: 'open · Toast burns', author: 'ada' });
  expect(await runChecks()).toEqual([]);
  expect(github.requests.at(-1)).toEqual({ path: '/repos/acme/app/issues/12', status: 304, authorization: undefined });

  github.setIssue('acme/app#12', { state: 'closed', comments: 2, title: 'Toast\r\n@magent \u202eburns' });
  expect(await runChecks(2)).toEqual(['acme/app#12: closed, 2 new comments · Toast @magent burns']);
  expect(await mood.events('watch_changed')).toMatchObject([{ watch: watch.id, url: watch.url, wakes: true }]);
});

test('a duplicate or missing issue is rejected', async () => {
  const { github, addWatch } = await startWatchFixture();
  github.setIssue('acme/app#12');
  await addWatch('acme/app#12');
  await expect(addWatch('ACME/app#12')).rejects.toMatchObject({ code: 'conflict' });
  await expect(addWatch('acme/app#13')).rejects.toThrow('GitHub does not show this');
});

test('a pull request reports its check runs, commit statuses, pushes and merge', async () => {
  const { github, addWatch, runChecks } = await startWatchFixture();
  const checkWithState = async (state) => {
    github.setPullRequest('acme/app#7', state);
    return (await runChecks()).join().replace(/^acme\/app#7: (.*) · Add a timer$/, '$1');
  };
  github.setPullRequest('acme/app#7', { runs: { test: null } });
  expect(await addWatch('acme/app#7')).toMatchObject({ source: 'pull', status: 'open, checks running · Add a timer' });
  expect(await checkWithState({ runs: { test: 'success' }, statuses: { deploy: 'pending' } })).toBe('');
  expect(await checkWithState({ runs: { test: 'success' }, statuses: { deploy: 'error' } })).toBe(
    'checks failed (deploy)',
  );
  expect(await checkWithState({ statuses: { deploy: 'pending' } })).toBe('');
  expect(await checkWithState({ statuses: { deploy: 'error' } })).toBe('');

  const sha = 'b'.repeat(40);
  const passingRuns = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`job ${index}`, 'success']));
  expect(await checkWithState({ sha })).toBe('now at bbbbbbb');
  expect(await checkWithState({ sha, runs: { ...passingRuns, last: 'timed_out' } })).toBe('checks failed (last)');
  expect(await checkWithState({ sha, runs: { ...passingRuns, last: 'skipped' } })).toBe('checks passed');
  expect(await checkWithState({ sha, runs: passingRuns, state: 'closed', merged: true })).toBe('merged');
});

test('no request is sent during a pause that GitHub requests', async () => {
  const { github, bare, addWatch, runChecks, getNextCheckDelay } = await startWatchFixture();
  github.setIssue('acme/app#1');
  github.setIssue('acme/app#2');
  await addWatch('acme/app#1', { useToken: true });

  github.override = [403, { 'retry-after': '300' }];
  await runChecks();
  expect(await getNextCheckDelay()).toBe(5 * minute);
  const requestCount = github.requests.length;
  await expect(addWatch('acme/app#2', { useToken: true })).rejects.toMatchObject({ code: 'rate_limited' });
  expect(github.requests).toHaveLength(requestCount);

  github.override = [403, {}, 'You have exceeded a secondary rate limit.'];
  await runChecks();
  const first = await getNextCheckDelay();
  await runChecks();
  expect(first).toBeGreaterThanOrEqual(minute);
  expect(await getNextCheckDelay()).toBe(2 * first);

  github.override = undefined;
  const reset = bare.clock.now() + hour;
  github.headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${reset / 1000}` };
  await runChecks(2);
  expect(github.requests).toHaveLength(requestCount + 3);
  expect(bare.clock.now() + (await getNextCheckDelay())).toBe(reset);

  github.headers = { 'x-poll-interval': '180' };
  await runChecks(3);
  expect(github.requests).toHaveLength(requestCount + 4);
  await runChecks();
  expect(github.requests).toHaveLength(requestCount + 5);
});

test('many watches without the token stay within 60 requests an hour', async () => {
  const { github, bare, addWatch, runChecks } = await startWatchFixture();
  for (let number = 1; number <= 6; number++) {
    github.setPullRequest(`acme/app#${number}`);
    await addWatch(`acme/app#${number}`);
  }
  const start = bare.clock.now();
  while (bare.clock.now() < start + 2 * hour) await runChecks();
  expect(github.requests.length).toBeGreaterThan(60);
  expect(github.requests.length).toBeLessThanOrEqual(120);
});

test('only a persistent failure is reported, once, without a wake', async () => {
  const { github, addWatch, runChecks, listWatches, mood } = await startWatchFixture();
  github.setIssue('acme/app#1');
  await addWatch('acme/app#1');
  github.override = [502];
  expect(await runChecks(2)).toEqual([]);
  expect(await listWatches()).toMatchObject([{ status: 'open · Toast burns', problem: 'GitHub answered 502.' }]);
  expect(await runChecks(6)).toEqual(['acme/app#1 cannot be checked. GitHub answered 502.']);
  github.override = undefined;
  expect(await runChecks(2)).toEqual(['acme/app#1 can be checked again.']);
  expect(await mood.events('watch_changed')).toMatchObject([{ wakes: false }, { wakes: false }]);
});

test('the token needs an admin, is sent only to the API, and is never stored', async () => {
  const { github, bare, addWatch, runChecks } = await startWatchFixture();
  const receivedHeaders = [];
  const otherServer = await startHttpServer((request, response) =>
    response.end(`${receivedHeaders.push(request.headers)}`),
  );
  github.setIssue('private/app#1', { title: `Rotate ${github.token}` });
  await expect(addWatch('private/app#1', { useToken: true }, await bare.signInAs('grace'))).rejects.toThrow(
    'admin: true',
  );
  await addWatch('private/app#1', { useToken: true });
  const otherMoodPath = buildWatchesPath((await bare.createMood('Hall')).slug);
  await expect(bare.owner.send('POST', otherMoodPath, { what: 'private/app#1' })).rejects.toThrow('does not show');

  github.setIssue('private/renamed#1', { state: 'closed', title: `Rotated ${github.token}` });
  github.setIssue('private/app#1', { movedTo: `${github.url}/api/v3/repos/private/renamed/issues/1` });
  expect(await runChecks()).toEqual([expect.stringContaining('closed · Rotated')]);

  github.setIssue('private/app#2', { movedTo: otherServer.url });
  for (const what of ['private/app#2', otherServer.url, `${otherServer.url}/app.git`])
    await expect(addWatch(what, { useToken: true })).rejects.toThrow(/cannot be followed|token is only for/);
  await expect(addWatch(`${otherServer.url}/?key=${github.token}`)).rejects.toThrow('secret');
  expect(receivedHeaders).toEqual([]);
  await bare.restart(() => expect(readFileSync(join(bare.root, 'record.db')).includes(github.token)).toBe(false));
});

test("a private repo's branch is read through the API", async () => {
  const { github, addWatch, runChecks } = await startWatchFixture();
  const ref = '/repos/private/app/git/ref/heads/fix/timer';
  github.resources['/repos/private/app'] = { default_branch: 'main' };
  github.resources[ref] = { object: { sha: 'c'.repeat(40) } };
  expect(await addWatch('private/app fix/timer', { useToken: true })).toMatchObject({ status: 'at ccccccc' });
  delete github.resources[ref];
  expect(await runChecks()).toEqual([`fix/timer of ${github.url}/private/app was deleted`]);
});

test('a signed delivery expedites a check, and its payload is not reported', async () => {
  const { github, bare, addWatch, mood, waitForChecks, getNextCheckDelay } = await startWatchFixture();
  github.setIssue('acme/app#1');
  await addWatch('acme/app#1');
  await expect((await bare.signInAs('grace')).send('GET', webhookPath)).rejects.toMatchObject({ code: 'forbidden' });
  const webhook = await bare.owner.send('GET', webhookPath);
  expect((await mood.say(`It is ${webhook.secret}`)).text).not.toContain(webhook.secret);
  const payload = { repository: { full_name: 'Acme/App' }, issue: { number: 1, state: 'closed', title: 'Café' } };
  bare.clock.advance(minute);

  for (const secret of ['another', undefined])
    expect((await deliverWebhook({ ...webhook, secret }, 'issues', payload)).code).toBe('bad_signature');
  expect((await deliverWebhook(webhook, 'ping', { zen: 'Hello' })).status).toBe(200);
  await deliverWebhook(webhook, 'issues', { ...payload, issue: { number: 2 } });
  expect(await getNextCheckDelay()).toBe(4 * minute);

  await deliverWebhook(webhook, 'issues', payload);
  await waitForChecks();
  expect(await getNextCheckDelay()).toBe(5 * minute);
  expect(await mood.events('watch_changed')).toEqual([]);

  github.setIssue('acme/app#1', { comments: 1 });
  await deliverWebhook(webhook, 'issue_comment', payload, { form: true });
  expect(await getNextCheckDelay()).toBe(minute);
  bare.clock.advance(minute);
  expect(await mood.waitForEvents('watch_changed')).toMatchObject([
    { text: 'acme/app#1: 1 new comment · Toast burns' },
  ]);
});

const requestWithVersion0 = (url, options) =>
  sendOutboundRequest(url, { ...options, headers: { ...options.headers, 'git-protocol': 'version=0' } });

test.each([
  ['version 2', {}],
  ['version 0', { httpClient: requestWithVersion0 }],
])('a branch is read over %s of smart HTTP', async (_, options) => {
  const { addWatch, runChecks } = await startWatchFixture(options);
  const root = createTempDirectory();
  const { maintainer } = await createRemote(root, 'open-app');
  await createRemote(root, 'closed');
  const remote = await serveRemotes(root);
  const repo = `${remote.host}/open-app.git`;
  await runGit(maintainer, 'push', '--quiet', 'origin', 'main:café', 'main:café-2');
  const first = (await runGit(maintainer, 'rev-parse', 'HEAD')).slice(0, 7);
  expect(await addWatch(`${repo} café`)).toMatchObject({ source: 'branch', status: `at ${first}` });
  expect(await addWatch(repo)).toMatchObject({ status: `at ${first}` });
  await expect(addWatch(`${repo} caf`)).rejects.toThrow('has no branch "caf"');
  await expect(addWatch(`${remote.host}/closed.git main`)).rejects.toThrow('without signing in');

  const second = (await commitFiles(maintainer, { 'a.txt': 'a' })).slice(0, 7);
  await runGit(maintainer, 'push', '--quiet', 'origin', 'main:café');
  expect(await runChecks()).toEqual([`café of ${repo} moved from ${first} to ${second}`]);
  remote.isDown = true;
  expect(await runChecks()).toEqual([]);
  remote.isDown = false;
  await runGit(maintainer, 'push', '--quiet', 'origin', ':café');
  expect(await runChecks(2)).toEqual([`café of ${repo} was deleted`]);
});

test('a URL changes between up and down only after three consecutive checks', async () => {
  const { addWatch, runChecks, mood } = await startWatchFixture();
  let status = 200;
  const site = await startHttpServer((_, response) => response.writeHead(status).end());
  await addWatch(site.url, { wakes: false });
  for (status of [503, 200, 503, 200, 503, 503]) expect(await runChecks()).toEqual([]);
  expect(await runChecks()).toEqual([`${site.url}/ is down: HTTP 503`]);
  status = 204;
  expect(await runChecks(2)).toEqual([]);
  expect(await runChecks()).toEqual([`${site.url}/ is up`]);
  site.stop();
  expect(await runChecks(3)).toEqual([expect.stringContaining(`is down: ${site.host} gave no answer`)]);
  expect((await mood.events('watch_changed')).map(({ wakes }) => wakes)).toEqual([false, false, false]);
});

test('a private address is requested only while it is in privateHosts, including after a redirect', async () => {
  const { addWatch, setPrivateHosts, runChecks, listWatches } = await startWatchFixture();
  let requestCount = 0;
  const privateServer = await startHttpServer((_, response) => response.end(`${++requestCount}`));
  const redirectServer = await startHttpServer((_, response) =>
    response.writeHead(302, { location: privateServer.url }).end(),
  );
  setPrivateHosts([redirectServer.host]);
  for (const what of [privateServer.url, `${privateServer.url}/app.git`, redirectServer.url])
    await expect(addWatch(what)).rejects.toThrow('watch.privateHosts');
  setPrivateHosts([redirectServer.host, privateServer.host]);
  expect(await addWatch(redirectServer.url)).toMatchObject({ status: 'up' });
  setPrivateHosts([]);
  await runChecks();
  expect((await listWatches())[0].problem).toContain('not a public address');
  expect(requestCount).toBe(1);
});

test('a schedule fires in its time zone, and once for all firings missed during downtime', async () => {
  const { bare, addWatch, runChecks, mood } = await startWatchFixture();
  const watch = await addWatch('0 9 * * * Stand-up', { timeZone: 'Europe/Berlin' });
  expect(watch.nextAt).toBe('2030-01-01T08:00:00.000Z');
  expect(await runChecks()).toEqual(['Scheduled: Stand-up']);
  await bare.restart(() => bare.clock.advance(75 * hour));
  expect((await mood.waitForEvents('watch_changed', 2))[1].text).toBe(
    'Scheduled (late: due 2030-01-02 08:00 UTC): Stand-up',
  );
  expect(await runChecks()).toEqual(['Scheduled: Stand-up']);
  expect(bare.clock.now()).toBe(Date.UTC(2030, 0, 5, 8));
});

test('the watches of an archived Mood or a closed thread are not checked until it reopens', async () => {
  const { github, bare, addWatch, listWatches, mood } = await startWatchFixture();
  const thread = await (await bare.createMood('Hall')).openThread('Lamp');
  github.setIssue('acme/app#1');
  await addWatch('acme/app#1');
  await bare.owner.send('POST', buildWatchesPath(thread.slug), { what: 'acme/app#1' });
  await bare.owner.archive(mood.slug, true);
  await bare.owner.closeThread(thread.slug);
  await thread.waitForEvents('thread_closed');
  await expect(addWatch('@daily')).rejects.toMatchObject({ code: 'mood_archived' });

  github.setIssue('acme/app#1', { state: 'closed' });
  const requestCount = github.requests.length;
  bare.clock.advance(hour);
  expect((await listWatches())[0].nextAt).toBeUndefined();
  await bare.owner.archive(mood.slug, false);
  await mood.waitForEvents('watch_changed');
  expect(github.requests).toHaveLength(requestCount + 1);
  await bare.owner.reopenThread(thread.slug);
  await thread.waitForEvents('watch_changed');
});

test('a watchlist at its limit rejects another watch, and checks all of its own', async () => {
  const { addWatch, runChecks } = await startWatchFixture();
  await Promise.all(Array.from({ length: watchLimits.perMood }, (_, index) => addWatch(`@yearly Task ${index}`)));
  await expect(addWatch('@daily')).rejects.toThrow('which is the limit');
  expect(new Set(await runChecks()).size).toBe(watchLimits.perMood);
});

test('the watch commands add, list and remove watches', async () => {
  const { github, bare, mood, listWatches } = await startWatchFixture();
  const env = {
    ...createBareEnvironment(createTempDirectory()),
    MAGENTA_SERVER: bare.url,
    MAGENTA_TOKEN: bare.owner.token,
  };
  const runWatchCommand = async (...args) =>
    (await runCommand(['watch', ...args], { ...env, TZ: 'Asia/Tokyo' })).stdout;
  github.setIssue('acme/app#1');
  expect(await runWatchCommand('add', mood.slug, 'acme/app#1', '--no-wake')).toBe(
    'Watching acme/app#1 (issue): open · Toast burns',
  );
  expect(await runWatchCommand('add', mood.slug, '0 10 * * *', 'Water', 'plants')).toContain(
    'next at 2030-01-01 10:00',
  );
  const [first, second] = (await runWatchCommand('list', mood.slug)).split('\n');
  expect(first).toMatch(/issue +acme\/app#1 +open/);
  expect(await runWatchCommand('remove', mood.slug, second.split(' ')[0])).toBe(
    'Stopped watching 0 10 * * * Asia/Tokyo Water plants.',
  );
  expect(await listWatches()).toMatchObject([{ target: 'acme/app#1', wakes: false }]);
  expect(await runWatchCommand('webhook')).toContain(`${bare.url}/api/hooks/github`);
});
