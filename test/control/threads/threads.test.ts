// Threads through the API, with the real keeper and real git. The runner is scripted.
import { existsSync, readFileSync, realpathSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBareControl } from '../../support/control.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { sendRequest } from '../../support/http.ts';
import { writeFiles } from '../../support/temp-files.ts';

async function startThreadFixture(config) {
  const bare = await startBareControl(config);
  const mood = await bare.createMood();
  const remote = await createRemote(bare.root);
  await bare.owner.addRepo(mood.slug, { url: remote.bare });
  const thread = await mood.openThread('Fix it');
  const { path } = await bare.owner.worktree(thread.slug);
  return { bare, owner: bare.owner, mood, remote, thread, path };
}

test("threads nest, each with a slug under its parent's and a directory under its root", async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const [first, second] = [await mood.openThread('Fix it'), await mood.openThread('FIX IT!')];
  expect([first.slug, second.slug]).toEqual(['kitchen.fix-it', 'kitchen.fix-it-2']);
  let deepest = first;
  for (let depth = 2; depth <= 12; depth++)
    deepest = await deepest.openThread(depth % 2 ? 'lock' : 'A rather long title for one thread');
  expect(deepest.directory).toMatch(new RegExp(`^${mood.directory}/threads/[^/]+$`));
  expect(existsSync(deepest.directory)).toBe(true);
  expect((await deepest.say('deep')).mood).toBe(deepest.slug);
  await expect(deepest.openThread('One more')).rejects.toThrow('12 deep at most');
  await expect(mood.openThread('Elsewhere', { from: (await second.say('there')).id })).rejects.toMatchObject({
    code: 'not_found',
  });
  await expect(bare.owner.closeThread(mood.slug)).rejects.toThrow('is not a thread');
  expect(await mood.events('thread_opened')).toMatchObject([{ thread: first.key }, { thread: second.key }]);
});

test('a close reports why a worktree is kept, and maintenance removes it once that reason is gone', async () => {
  const { bare, owner, thread, path } = await startThreadFixture();
  await commitFiles(path, { 'a.txt': 'a' });
  expect((await owner.push(thread.slug)).branch).toBe('thread/kitchen--fix-it');
  await commitFiles(path, { 'b.txt': 'b' });

  const reason = '1 commit is unpushed on thread/kitchen--fix-it';
  expect(await owner.closeThread(thread.slug)).toEqual({ worktrees: [{ repo: 'app', removed: false, reason }] });
  expect((await thread.listTexts('thread_closed'))[0]).toContain(reason);
  await expect(thread.say('hello')).rejects.toMatchObject({ code: 'thread_closed' });

  await owner.push(thread.slug);
  await bare.restart();
  await bare.control.services.workers.getKeeper(thread.key).request('run_maintenance', {});
  await thread.waitForEvents('worktree_removed');
  expect([existsSync(path), (await owner.mood(thread.slug)).worktrees]).toEqual([false, []]);
});

test.each(['reopen', 'restore'])(
  'after a close, the notice gives the path of the ignored files, and %s restores them',
  async (method) => {
    const { owner, mood, thread, path } = await startThreadFixture();
    writeFiles(path, { '.env': 'A=1', 'dev.db': 'rows' });
    const [{ removed, savedTo }] = (await owner.closeThread(thread.slug)).worktrees;
    expect([removed, existsSync(path)]).toEqual([true, false]);
    expect((await thread.listTexts('thread_closed'))[0]).toMatch(new RegExp(`\\.env, dev\\.db.*${savedTo}`));

    if (method === 'reopen') await owner.reopenThread(thread.slug);
    else await owner.restore(mood.slug, (await owner.saved(mood.slug)).saved.find(({ kind }) => kind === 'trash').id);

    expect(['.env', 'dev.db'].map((name) => readFileSync(join(path, name), 'utf8'))).toEqual(['A=1', 'rows']);
    expect(await owner.mood(thread.slug)).toMatchObject({ thread: { closed: false }, worktrees: ['app'] });
  },
);

test('renaming a clone relinks its worktrees without a request, and the thread is notified', async () => {
  const { owner, mood, thread, path } = await startThreadFixture();
  renameSync(join(mood.directory, 'app'), join(mood.directory, 'app2'));
  expect(await thread.waitForEvents('repos_changed')).toMatchObject([
    { text: expect.stringContaining('belong to app2') },
  ]);
  await commitFiles(path, { a: '1' });
  expect((await owner.worktree(thread.slug)).path).toBe(path);
  expect((await owner.mood(thread.slug)).worktrees).toEqual(['app2']);
  expect((await owner.push(thread.slug)).branch).toBe('thread/kitchen--fix-it');
});

test("a restore is refused while the trash entry's thread is locked, whichever Mood the request names", async () => {
  const { bare, owner, mood, thread, path } = await startThreadFixture();
  writeFiles(path, { '.env': 'A=1' });
  await owner.closeThread(thread.slug);
  const [{ id }] = (await owner.saved(mood.slug)).saved;
  const child = await mood.openThread('Other');
  const runner = await bare.connectRunner();
  await owner.moveThread(thread.slug, { to: child.slug });
  await child.say('@magent work');
  const job = await runner.waitForJob(0);
  const moveResult = owner.moveThread(child.slug, { to: (await bare.createMood('Hall')).slug });
  await expect.poll(async () => (await owner.mood(child.slug)).thread.busy).toBe('move');

  await expect(owner.restore(mood.slug, id)).rejects.toThrow('is being closed or moved');
  expect(existsSync(path)).toBe(false);

  await runner.end(job);
  await moveResult;
  expect(readFileSync(join((await owner.restore('hall', id)).path, '.env'), 'utf8')).toBe('A=1');
});

test('a close waits for the running turn, holds the next, and is finished after a restart', async () => {
  const { bare, owner, thread, path } = await startThreadFixture();
  const runner = await bare.connectRunner();
  await thread.say('@magent work');
  const job = await runner.waitForJob(0);
  const closeResult = owner.closeThread(thread.slug).catch((error) => error.code);
  await thread.waitForEvents('operation_started');
  await thread.say('@magent more');
  expect(await owner.mood(thread.slug)).toMatchObject({
    thread: { busy: 'close', closed: false },
    holds: [{ reason: 'thread_busy' }],
  });
  await expect(owner.moveThread(thread.slug, { to: (await bare.createMood('Hall')).slug })).rejects.toMatchObject({
    code: 'conflict',
  });

  await bare.restart();
  expect(await closeResult).toBe('unreachable');
  writeFiles(path, { 'late.txt': 'written by the turn' });
  await runner.end(job);

  expect(await thread.waitForEvents('thread_closed')).toMatchObject([
    { worktrees: [{ removed: false, reason: expect.stringContaining('late.txt') }] },
  ]);
  expect((await owner.mood(thread.slug)).holds).toMatchObject([{ reason: 'mood_shut' }]);
  await owner.reopenThread(thread.slug);
  expect((await runner.waitForJob(1)).prompt).toContain('@magent more');
});

test('a move includes sub-threads and their work, and the old slugs still resolve', async () => {
  const { bare, owner, mood, thread, path } = await startThreadFixture();
  const subthread = await thread.openThread('Tests');
  const hall = await bare.createMood('Hall');
  await hall.openThread('Fix it');
  writeFiles(path, { 'unsaved.txt': 'mine', '.env': 'A=1' });
  await expect(owner.moveThread(thread.slug, { to: subthread.slug })).rejects.toThrow('into itself');

  const moved = await owner.moveThread(thread.slug, { to: hall.slug });

  expect(moved).toMatchObject({
    key: thread.key,
    slug: 'hall.fix-it-2',
    directory: join(hall.directory, 'threads/fix-it-2'),
  });
  expect((await owner.mood(subthread.slug)).slug).toBe('hall.fix-it-2.tests');
  expect(await runGit(join(moved.directory, 'app'), 'show', 'HEAD:unsaved.txt')).toBe('mine');
  expect([existsSync(join(moved.directory, 'app/.env')), existsSync(thread.directory)]).toEqual([true, false]);
  expect((await thread.listTexts('notice'))[0]).toMatch(/now lives at hall\.fix-it-2.*committed as wip/);
  expect((await sendRequest(bare.url, 'GET', `/moods/${thread.slug}/`)).headers.location).toBe('/moods/hall.fix-it-2/');
  expect((await mood.openThread('Fix it')).slug).toBe('kitchen.fix-it-2');
  expect((await owner.worktree(thread.slug)).created).toBe(false);

  const promoted = await owner.moveThread(subthread.slug, { to: hall.slug, announce: false });
  expect(promoted).toMatchObject({ slug: 'hall.tests', thread: { parent: hall.key } });
  expect(await subthread.events('notice')).toHaveLength(1);
});

test('a move that the keeper refuses changes nothing, reports the cause, and unlocks the thread', async () => {
  const { bare, owner, thread, path } = await startThreadFixture();
  const hall = await bare.createMood('Hall');
  await runGit(path, 'bisect', 'start');
  await expect(owner.moveThread(thread.slug, { to: hall.slug })).rejects.toThrow(/bisect/);
  expect((await thread.listTexts('operation_failed'))[0]).toContain('bisect');
  await runGit(path, 'bisect', 'reset');
  expect((await owner.moveThread(thread.slug, { to: hall.slug })).slug).toBe('hall.fix-it');
});

test('a rename creates a new slug and a symlink, and no slug is ever reused', async () => {
  const { bare, owner, mood, thread, path } = await startThreadFixture();
  const renamed = await owner.rename(mood.slug, 'Galley');
  expect(renamed).toMatchObject({
    key: mood.key,
    slug: 'galley',
    title: 'Galley',
    directory: join(bare.root, 'moods/galley'),
  });
  expect(realpathSync(renamed.directory)).toBe(mood.directory);
  const { slug, directory } = await owner.mood(thread.slug);
  expect([slug, realpathSync(join(directory, 'app'))]).toEqual(['galley.fix-it', path]);
  expect((await mood.say('by the old address')).mood).toBe('galley');
  expect((await bare.createMood()).slug).toBe('kitchen-2');
  expect((await owner.rename('galley', 'Kitchen')).slug).toBe('kitchen');
  expect((await owner.rename(thread.slug, 'Mend it')).slug).toBe('kitchen.mend-it');
});

test('a clone that was created manually is detected', async () => {
  const { owner, mood, remote, thread } = await startThreadFixture();
  await runGit(mood.directory, 'clone', remote.bare, 'by-hand');
  await expect.poll(async () => (await owner.mood(mood.slug)).repos).toEqual(['app', 'by-hand']);
  await expect(owner.worktree(thread.slug)).rejects.toThrow('Specify a repo: app, by-hand');
});

test('changes to files are signalled live and served redacted, to key devices only', async () => {
  const { bare, owner, thread, path } = await startThreadFixture();
  const query = { mood: thread.slug, signals: 'work_changed' };
  await expect(openLiveSocket(bare.url, query)).rejects.toThrow('401');
  const [panelSocket, plainSocket] = [
    await openLiveSocket(bare.url, query, { authorization: `Bearer ${owner.token}` }),
    await thread.listen(),
  ];
  await expect
    .poll(
      () => {
        writeFiles(path, { 'README.md': `one\npassword = "hunter22"\n${performance.now()}` });
        return panelSocket.filterByKind('work_changed').length;
      },
      { interval: 500 },
    )
    .toBeGreaterThan(0);
  expect(plainSocket.filterByKind('work_changed')).toEqual([]);
  expect((await owner.work(thread.slug)).work).toMatchObject([
    { unsaved: { paths: ['README.md'] }, diff: expect.stringContaining('+password = "[REDACTED]"') },
  ]);
});

test('a set-up command runs only for someone who may run code', async () => {
  const { bare, mood } = await startThreadFixture();
  writeFiles(mood.directory, { 'app/.magenta.yaml': 'setup: touch ran' });
  const thread = await mood.openThread('Other');
  const { path, setup } = await (await bare.signInAs('bob')).worktree(thread.slug);
  expect([setup.outcome, existsSync(join(path, 'ran'))]).toEqual(['skipped', false]);
  await bare.owner.worktree(thread.slug);
  expect(existsSync(join(path, 'ran'))).toBe(true);
});

test('a reopen that a restart interrupts is completed afterwards', async () => {
  const { bare, owner, thread, path } = await startThreadFixture();
  writeFiles(path, { '.env': 'A=1' });
  await owner.closeThread(thread.slug);
  const { link } = bare.control.services.workers.getKeeper(thread.key);
  const call = link.call.bind(link);
  link.call = (job, ...rest) => (job === 'reopen' ? new Promise(() => {}) : call(job, ...rest));
  const reopenResult = owner.reopenThread(thread.slug).catch((error) => error.code);
  await expect.poll(async () => (await owner.mood(thread.slug)).thread.busy).toBe('reopen');

  await bare.restart();
  expect(await reopenResult).toBe('unreachable');
  await thread.waitForEvents('thread_reopened');
  expect(readFileSync(join(path, '.env'), 'utf8')).toBe('A=1');
  const reopened = await owner.mood(thread.slug);
  expect([reopened.thread.closed, reopened.thread.busy, reopened.worktrees]).toEqual([false, undefined, ['app']]);
});
