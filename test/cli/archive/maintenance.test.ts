import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCliFixture } from '../cli-fixture.ts';

/** Runs one complete turn, in which the agent calls a tool with `text`. */
async function runToolTurn({ bare, mood }, text) {
  const runner = await bare.connectRunner();
  const post = await mood.say(`@magent try ${text} on [[${text}]]`);
  const job = await runner.waitForJob(0);
  await runner.reportStep(job, { kind: 'heap_started', start: 'new', session: 'the-session-that-saw-it' });
  await runner.reportStep(job, {
    kind: 'tool_call',
    tool: 'Bash',
    call: 'one',
    text,
    input: { command: `use ${text}` },
  });
  await runner.reportStep(job, { kind: 'message', text: 'It works.' });
  await runner.end(job);
  return post;
}

test('verify finds no fault after edits and erasures, and finds each injected one', async () => {
  const fixture = await startCliFixture();
  const { bare, mood, run } = fixture;
  await runToolTurn(fixture, 'yeast');
  const edited = await mood.say('@bob see [[Bread]]');
  await bare.owner.react(edited.id, '👍', true);
  await bare.owner.edit(edited.id, '@grace see [[Rye]]');
  await bare.owner.edit(edited.id, '@grace and @bob, see [[Spelt]]');
  const erased = await mood.say('@grace a [[Mistake]]');
  await bare.owner.edit(erased.id, '@bob another');
  await bare.owner.erase(erased.id);
  await (await mood.openThread('Side')).say('日本語');
  await bare.owner.rename(mood.slug, 'Bakery');
  expect(await run(['verify'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('every projection matches'),
  });

  await bare.control.services.record.write((tx) => {
    tx.run("DELETE FROM mentions WHERE name = 'grace'");
    tx.run("UPDATE moods SET title = 'Other' WHERE parent IS NULL");
    tx.run('UPDATE talk SET undigested = undigested + 1');
    tx.run("INSERT INTO search (rowid, words, scope) VALUES (9999, 'ghost', 'talk')");
  });
  const { exitCode, stdout } = await run(['verify', '--json']);
  expect([exitCode, JSON.parse(stdout).faults.map((fault) => fault.split(' ')[0])]).toEqual([
    1,
    ['moods', 'mentions', 'talk', 'search'],
  ]);
  expect(globSync(join(bare.root, '*.verifying'))).toEqual([]);
});

test('verify derives the addressee from the current text of the last post', async () => {
  const { bare, mood } = await startCliFixture();
  const listFaults = async () => (await bare.owner.send('POST', '/api/verify', {})).faults;
  const post = await mood.say('@bob 🥖 is this yours?');
  for (const text of ['Whose is this?', '@grace yours?']) {
    await bare.owner.edit(post.id, text);
    expect(await listFaults()).toEqual([]);
  }
  await bare.owner.erase(post.id);
  expect(await listFaults()).toEqual([]);
  await bare.control.services.record.write((tx) => tx.run('UPDATE talk SET betweenPeople = 1'));
  expect(await listFaults()).toEqual([expect.stringMatching(/^talk differs/)]);
});

test('redact removes a secret from the database, its WAL and the sessions, and keeps the surrounding text', async () => {
  const fixture = await startCliFixture();
  const { bare, mood, run } = fixture;
  const secret = 'zq7plainlookingword9';
  const post = await runToolTurn(fixture, secret);
  await bare.owner.edit((await mood.say('Nothing yet')).id, `Now ${secret}`);
  await bare.owner.changeSetting({ name: 'instructions', value: `Sign in with ${secret}` });
  const readRecordFiles = () =>
    globSync(join(bare.root, 'record.db*'))
      .map((file) => readFileSync(file, 'latin1'))
      .join();
  expect(readRecordFiles()).toContain(secret);

  expect((await run(['redact', secret], {}, { input: '' })).stderr).toContain('never an argument');
  expect((await run(['redact'], {}, { input: 'the\n' })).stderr).toContain('ordinary words');
  const { stdout, exitCode } = await run(['redact'], {}, { input: `${secret}\r\n` });
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('Earlier backups')]);
  expect(readRecordFiles().includes(secret.slice(1))).toBe(false);
  expect((await bare.owner.event(post.id)).text).toBe('@magent try [REDACTED] on [[[REDACTED]]]');
  expect(await mood.events('tool_call')).toMatchObject([{ input: { command: 'use [REDACTED]' } }]);
  expect((await bare.owner.search({ q: 'try' })).events).toHaveLength(1);
  expect(await mood.events('session_dropped')).toMatchObject([{ author: 'magent', tier: 'full' }]);
  expect((await bare.owner.send('POST', '/api/verify', {})).faults).toEqual([]);
});

test('redact finds a secret in base64, at any byte offset', async () => {
  const { bare, mood, run } = await startCliFixture();
  const secret = 'zq7plain???lookingword9';
  for (const encoding of ['base64', 'base64url'])
    for (const user of ['a:', 'ab:', 'abc:']) await mood.say(Buffer.from(`${user}${secret}!`).toString(encoding));
  await run(['redact'], {}, { input: secret });
  const { events } = await bare.owner.events(mood.slug, { kinds: 'message' });
  expect(events.map(({ text }) => text)).toEqual(Array(6).fill(expect.stringMatching(/^.{3,6}\[REDACTED\].{1,5}$/)));
});
