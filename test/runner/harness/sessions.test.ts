import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript, waitForever } from '../../support/model.ts';
import { findWorkerPid, getHostPid, isProcessAlive, listHarnessPids } from '../../support/processes.ts';
import { callBash } from './setups.ts';

async function waitForPidFile(directory, name) {
  const file = join(directory, name);
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\d\n/);
  return getHostPid(Number(readFileSync(file, 'utf8')), directory);
}

test('a follow-up goes to the warm process, and the least recently used one is evicted above `warmMemoryMb`', async () => {
  const magenta = await startMagenta();
  const [first, second] = [await magenta.createMood('First'), await magenta.createMood('Second')];
  await first.ask('@magent remember quince');
  const [warmPid] = listHarnessPids(magenta);
  await first.ask('@magent again');
  expect(listHarnessPids(magenta)).toEqual([warmPid]);

  await magenta.reconfigure({ agents: [{ name: 'magent', warmMemoryMb: 1 }] });
  await second.ask('@magent hello');
  await expect.poll(() => listHarnessPids(magenta)).toEqual([]);

  await first.ask('@magent and now?');
  expect(magenta.model.requests.at(-1).all).toContain('remember quince');
  expect(await first.events('heap_started')).toHaveLength(1);
});

test("a stop terminates the harness's process tree, and keeps the streamed text and the session", async () => {
  const buildUnkillableLoop = (name) =>
    `sh -c 'trap "" TERM INT HUP; echo $$ > ${name}; while :; do sleep 1; done' >/dev/null 2>&1`;
  const magenta = await startMagenta({
    script: createStepScript(
      callBash(`(setsid ${buildUnkillableLoop('orphan')} &); env -i ${buildUnkillableLoop('child')}`),
    ),
  });
  const mood = await magenta.createMood();
  const post = await mood.say('@magent run for ever');
  const pids = [
    await waitForPidFile(mood.directory, 'orphan'),
    await waitForPidFile(mood.directory, 'child'),
    ...listHarnessPids(magenta),
  ];

  expect(await (await magenta.signInAs('bob')).stop(mood.slug)).toEqual({ stopped: ['magent'] });

  expect((await mood.waitForTurn(post)).end).toMatchObject({ outcome: 'stop', text: 'Stopped by bob.' });
  expect(pids.filter(isProcessAlive)).toEqual([]);

  async function* streamForever() {
    yield 'Half a thought, then ghp_abc';
    await waitForever();
  }
  magenta.model.script = () => ({ text: streamForever() });
  const reader = await mood.listen();
  const second = await mood.say('@magent talk');
  await expect.poll(() => reader.filterByKind('delta')).not.toEqual([]);
  await magenta.owner.stop(mood.slug, 'magent');
  const stopped = await mood.waitForTurn(second);
  expect(stopped.reply).toMatch(/^Half a thought, then/);
  expect(stopped.end.usage.costUsd).toBeGreaterThan(0);

  magenta.model.script = () => 'Still here.';
  expect((await mood.ask('@magent hello')).reply).toBe('Still here.');
  expect(await mood.events('heap_started')).toHaveLength(1);
});

test('after a stop that came before any session, or a deleted transcript, a fresh start is announced', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  // While the runner is suspended, the job and the stop both wait for it.
  const runner = findWorkerPid(magenta, 'magent');
  process.kill(runner, 'SIGSTOP');
  const post = await mood.say('@magent the word is damson');
  await magenta.owner.stop(mood.slug);
  process.kill(runner, 'SIGCONT');
  expect((await mood.waitForTurn(post)).end.outcome).toBe('stop');

  const next = await mood.ask('@magent hello');
  expect(next.reply).toBe('Done.');
  expect(next.filterByKind('notice')[0].text).toContain('starts afresh');

  await magenta.stop();
  rmSync(join(magenta.agentHome, '.claude/projects'), { recursive: true });
  await magenta.start();
  const afterLoss = await mood.ask('@magent the word?');
  expect(afterLoss.reply).toBe('Done.');
  expect(afterLoss.filterByKind('notice')[0].text).toContain('starts afresh');
  expect(magenta.model.requests.at(-1).prompt).toContain('damson');
});

test('a turn whose runner is killed is resumed once with what it had done, and the mentions that waited are answered together', async () => {
  const magenta = await startMagenta({
    script: (request) =>
      request.prompt.includes('<done>') || request.prompt.includes('third')
        ? 'Finished.'
        : createStepScript(callBash('echo first-step'), callBash('echo $$ > pid; sleep 600'))(request),
  });
  const mood = await magenta.createMood();
  const first = await mood.say('@magent work');
  const orphanPids = [await waitForPidFile(mood.directory, 'pid'), ...listHarnessPids(magenta)];
  const waiting = [await mood.say('@magent first'), await mood.say('@magent second'), await mood.say('@magent third')];

  process.kill(findWorkerPid(magenta, 'magent'), 'SIGKILL');

  const resumed = await mood.waitForTurn(first);
  expect(resumed.filterByKind('turn_resumed')).toHaveLength(1);
  expect(resumed.reply).toBe('Finished.');
  expect(magenta.model.requests.find(({ prompt }) => prompt.includes('<done>')).prompt).toMatch(
    /<done>.*echo first-step/s,
  );
  expect(orphanPids.filter(isProcessAlive)).toEqual([]);
  expect((await mood.waitForTurn(waiting[0])).start.posts).toEqual(waiting.map(({ seq }) => seq));
  expect(await mood.events('turn_started')).toHaveLength(2);
});

test('a turn that is interrupted twice fails with a message, and killing the server leaves no process behind', async () => {
  const magenta = await startMagenta({ script: waitForever });
  const mood = await magenta.createMood();
  const post = await mood.say('@magent work');
  for (const requestCount of [1, 2]) {
    await expect.poll(() => magenta.model.requests.length).toBe(requestCount);
    const pids = [findWorkerPid(magenta, 'magent'), findWorkerPid(magenta, 'keeper'), ...listHarnessPids(magenta)];
    await magenta.stop('SIGKILL');
    await expect.poll(() => pids.filter(isProcessAlive)).toEqual([]);
    await magenta.start();
  }
  expect((await mood.waitForTurn(post)).end).toMatchObject({
    outcome: 'failure',
    text: expect.stringContaining('given up'),
  });
  expect(magenta.model.requests).toHaveLength(2);
});

test('a harness that dies fails its turn, and one that dies while warm is replaced', async () => {
  const magenta = await startMagenta({ script: waitForever });
  const mood = await magenta.createMood();
  const post = await mood.say('@magent work');
  await expect.poll(() => magenta.model.requests.length).toBe(1);
  process.kill(listHarnessPids(magenta)[0], 'SIGKILL');
  expect((await mood.waitForTurn(post)).end).toMatchObject({
    outcome: 'failure',
    text: expect.stringContaining('SIGKILL'),
  });

  magenta.model.script = () => 'Back.';
  expect((await mood.ask('@magent again')).reply).toBe('Back.');
  process.kill(listHarnessPids(magenta)[0], 'SIGKILL');
  await expect.poll(() => listHarnessPids(magenta)).toEqual([]);
  expect((await mood.ask('@magent once more')).reply).toBe('Back.');
});

test('a trusted person compacts the session, which starts a heap; from anyone else it is plain text', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  expect((await mood.ask('@magent /compact')).end.text).toContain('no session');
  await mood.ask('@magent the word is greengage');

  magenta.model.script = () => 'A summary about plums.';
  const compaction = await mood.ask('@magent /compact keep the fruit');
  expect(magenta.model.requests.at(-1).all).toContain('keep the fruit');
  expect(compaction.filterByKind('heap_started')).toMatchObject([{ start: 'compaction' }]);
  expect(compaction.end.usage.costUsd).toBeGreaterThan(0);

  const next = await mood.ask('@magent and?');
  expect(magenta.model.requests.at(-1).all).not.toContain('greengage');
  expect(next.filterByKind('message')[0].heap).toBe(compaction.filterByKind('heap_started')[0].id);
  expect((await mood.ask('@magent /compact', await magenta.signInAs('bob'))).start).toMatchObject({
    cause: 'mention',
    tier: 'look',
  });
});
