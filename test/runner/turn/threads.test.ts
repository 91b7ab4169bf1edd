// Threads with the real Claude Code: forks, worktrees, and sessions that follow a move.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRemote, runGit, serveRemotes } from '../../support/git.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript } from '../../support/model.ts';
import { createTempDirectory } from '../../support/temp-files.ts';
import { callBash } from '../harness/setups.ts';

const callWrite = (file_path) => ({ tool: 'Write', input: { file_path, content: 'new' } });
const getLastRequest = (magenta) => magenta.model.requests.at(-1);

test("a thread forks the agent's session at its starting event, and a fresh one starts empty", async () => {
  const magenta = await startMagenta({
    script: createStepScript(callBash('echo from-a-tool-$((6*7)); pwd'), 'Noted.'),
  });
  const mood = await magenta.createMood();
  const early = await mood.ask('@magent the word is apricot');
  const aside = await mood.say('an aside about limes');
  await mood.ask('@magent the next word is banana');
  const threads = {
    now: await mood.openThread('Now'),
    reply: await mood.openThread('Reply', { from: early.filterByKind('message')[0].id }),
    aside: await mood.openThread('Aside', { from: aside.id }),
    fresh: await mood.openThread('Fresh', { fresh: true }),
  };
  threads.nested = await threads.aside.openThread('Nested');
  await mood.ask('@magent too late, cherry');

  const wordsByThread = {};
  for (const [name, thread] of Object.entries(threads)) {
    const turn = await thread.ask('@magent what do you know?');
    const { body } = magenta.model.requests.at(-2);
    wordsByThread[name] = JSON.stringify(body.messages)
      .match(/apricot|tool-42|limes|banana|cherry/g)
      ?.join(' ');
    expect([turn.reply, turn.filterByKind('notice')]).toEqual(['Noted.', []]);
    expect(turn.filterByKind('tool_result')[0].text).toContain(`\n${mood.directory}`);
  }
  expect(wordsByThread).toEqual({
    now: 'apricot tool-42 limes banana tool-42',
    reply: 'apricot tool-42',
    aside: 'apricot tool-42 limes',
    nested: 'apricot tool-42 limes',
    fresh: undefined,
  });

  await mood.ask('@magent and here?');
  expect(getLastRequest(magenta).all).not.toContain('what do you know');
  expect(await mood.events('message')).toHaveLength(9);
});

test('a thread forks a session that was just compacted', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  await mood.ask('@magent hello');
  magenta.model.script = () => 'The gist is figs.';
  await mood.ask('@magent /compact');
  const turn = await (await mood.openThread('After')).ask('@magent go on');
  expect(turn.filterByKind('heap_started')).toMatchObject([{ start: 'fork' }]);
  expect(getLastRequest(magenta).all).toContain('figs');
});

test("in a thread, an edit of the Mood's clone is redirected to the worktree, and a change by shell is reported", async () => {
  const root = createTempDirectory();
  const [remote, server] = [await createRemote(root), await serveRemotes(root)];
  const credential = { host: server.host, token: '$'.concat('{GIT_TOKEN}') };
  const magenta = await startMagenta({
    config: {
      keeper: { git: credential },
      agents: [{ name: 'magent', git: { ...credential, name: 'Magent', email: 'magent@example.org' } }],
    },
    env: { GIT_TOKEN: server.token },
  });
  const mood = await magenta.createMood();
  const url = `${server.host}/app.git`;
  expect(await magenta.run(['repo', 'add', mood.slug, url])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/public.*--yes/),
  });
  const clone = (await magenta.run(['repo', 'add', mood.slug, url, '--yes'])).stdout;
  const thread = await mood.openThread('Fix');
  const worktree = join(thread.directory, 'app');
  magenta.model.script = createStepScript(
    callWrite(join(clone, 'src/new.txt')),
    callWrite(join(worktree, 'src/new.txt')),
    callWrite(join(mood.directory, 'notes.txt')),
    callBash(
      `cd ${worktree} && git add . && git commit -qm One && git push -q origin HEAD:own-credential && echo $MAGENTA_GIT_TOKEN`,
    ),
    { tool: 'mcp__magenta__push_branch', input: {} },
    callBash(`echo sneaked >> ${clone}/README.md`),
    'Done.',
  );

  const turn = await thread.ask('@magent add a file');

  const results = turn.filterByKind('tool_result');
  expect(results.map(({ error }) => error)).toEqual([true, false, false, false, false, false]);
  expect(results[0].text).toContain(join(worktree, 'src/new.txt'));
  expect(results[3].text).toBe('[REDACTED]');
  for (const branch of ['own-credential', 'thread/kitchen--fix']) {
    expect(await runGit(remote.bare, 'log', '-1', '--format=%an %s', branch)).toBe('Magent One');
  }
  expect(await runGit(clone, 'status', '--porcelain')).toBe(' M README.md');
  expect(turn.filterByKind('notice')[0].text).toMatch(/own clone of app changed.*README\.md/);
  expect(readFileSync(join(clone, '.git/config'), 'utf8')).not.toContain(server.token);

  magenta.model.script = () => 'Sorry.';
  await thread.ask('@magent what happened?');
  expect(getLastRequest(magenta).prompt).toMatch(
    new RegExp(`"worktrees":\\["${worktree}"\\].*own clone of app changed`, 's'),
  );
});

test('after a rename and after each move, the agent has the same history in the new directory', async () => {
  const magenta = await startMagenta({ script: createStepScript(callBash('pwd'), 'Here.') });
  const [mood, hall] = [await magenta.createMood(), await magenta.createMood('Hall')];
  const thread = await mood.openThread('Fix');
  const earlierWords = [];
  async function sendWord(word) {
    const turn = await thread.ask(`@magent remember ${word}`);
    for (const earlier of earlierWords)
      expect([getLastRequest(magenta).all.includes(earlier), getLastRequest(magenta).prompt.includes(earlier)]).toEqual(
        [true, false],
      );
    earlierWords.push(word);
    return turn.filterByKind('tool_result')[0].text;
  }

  expect(await sendWord('apricot')).toBe(mood.directory);
  const renamed = await magenta.owner.rename(mood.slug, 'Galley');
  await sendWord('banana');
  expect(getLastRequest(magenta).prompt).toContain(`"directory":"${renamed.directory}"`);
  await magenta.owner.moveThread(thread.slug, { to: hall.slug });
  expect(await sendWord('cherry')).toBe(hall.directory);
  await magenta.stop();
  await magenta.start();
  await magenta.owner.moveThread(thread.slug, { to: mood.slug });
  expect(await sendWord('damson')).toBe(mood.directory);
  expect(await thread.events('heap_started')).toHaveLength(1);
});

test("a move can post the agent's summary in both Moods, and compact its session", async () => {
  const magenta = await startMagenta({
    script: ({ prompt }) => (prompt.includes('Sum it up') ? 'We fixed the tap.' : 'Done.'),
  });
  const [mood, hall] = [await magenta.createMood(), await magenta.createMood('Hall')];
  const thread = await mood.openThread('Fix');
  await thread.ask('@magent fix the tap');

  const moved = await magenta.run([
    'thread',
    'move',
    thread.slug,
    hall.slug,
    '--incorporate-leaving',
    '--incorporate-joining',
    '--compact',
  ]);

  expect(moved.stdout).toContain('Moved to hall.fix');
  for (const eachMood of [mood, hall]) {
    expect(await eachMood.waitForEvents('message')).toMatchObject([
      { author: 'magent', text: 'We fixed the tap.', summaryOf: thread.key },
    ]);
  }
  expect((await thread.waitForEvents('heap_started', 2)).at(-1).start).toBe('compaction');
});

test('the CLI opens, closes, restores and reopens a thread', async () => {
  const magenta = await startMagenta();
  const runCli = async (...args) => (await magenta.run(args, { reject: true })).stdout;
  await magenta.createMood();
  await runCli('repo', 'add', 'kitchen', (await createRemote(magenta.root)).bare);
  expect(await runCli('repo', 'list', 'kitchen')).toMatch(/^app {2}main {2}\//);
  expect(await runCli('thread', 'open', 'kitchen', 'Fix', '--from', await runCli('say', 'kitchen', 'here'))).toContain(
    'Opened kitchen.fix',
  );
  const path = await runCli('worktree', 'kitchen.fix');
  await runGit(path, 'commit', '--allow-empty', '-m', 'Mine');
  expect(await runCli('thread', 'close', 'kitchen.fix')).toContain('app: stays, because 1 commit is unpushed');
  const [{ id }] = JSON.parse(await runCli('restore', 'kitchen', '--json'));
  expect(
    await runGit((await runCli('restore', 'kitchen', id)).replace('Restored in ', ''), 'log', '-1', '--format=%s'),
  ).toBe('Mine');
  expect(await runCli('push', 'kitchen.fix')).toContain('Pushed thread/kitchen--fix');
  expect(await runCli('thread', 'reopen', 'kitchen.fix')).toContain('Reopened');
  expect(await runCli('mood', 'rename', 'kitchen', 'Galley')).toContain('Renamed to galley');
});
