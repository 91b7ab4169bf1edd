import { appendFileSync, copyFileSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { connectToControl } from '../../../protocol/link/connect.ts';
import { Link } from '../../../protocol/link/link.ts';
import { runnerJobs, runnerReports } from '../../../protocol/link/runner.ts';
import { startBareControl } from '../../support/control.ts';
import { connectTools } from '../../support/mcp-tools.ts';

const secret = 'zq7plainlookingword9';
const passphrase = 'walrus ember quartz lantern orchid';

async function startFixture(config, options) {
  const bare = await startBareControl(config, options);
  return {
    bare,
    mood: await bare.createMood(),
    redactSecret: (secret) => bare.owner.send('POST', '/api/redact', { secret }),
    /** Neither the record's files nor the erasure list contain `text`, and the record verifies. */
    async expectErased(text) {
      const files = globSync(['record.db*', 'erasures.jsonl'], { cwd: bare.root });
      expect(files).toContain('erasures.jsonl');
      expect(files.filter((name) => readFileSync(join(bare.root, name)).includes(text))).toEqual([]);
      expect((await bare.owner.send('POST', '/api/verify', {})).faults).toEqual([]);
    },
  };
}

async function startTurn(mood, runner, text = '@magent go') {
  const index = runner.jobs.length;
  await mood.say(text);
  const job = await runner.waitForJob(index);
  if (!job.session) await runner.reportStep(job, { kind: 'heap_started', start: 'new', session: `session-${index}` });
  return job;
}

const buildToolResult = (result) => ({
  kind: 'tool_result',
  call: 'c',
  error: false,
  truncated: false,
  text: JSON.stringify(result),
});

test('a secret that is redacted while a reply streams it is not stored, and new readers do not receive it', async () => {
  const { bare, mood, redactSecret, expectErased } = await startFixture();
  const runner = await bare.connectRunner();
  const job = await startTurn(mood, runner);
  const text = `It is ${secret}, and again ${secret.slice(0, 12)}`;
  const reader = await mood.listen();
  runner.link.cast('delta', { turn: job.turn, block: 'reply', of: 'message', text, last: false });
  await expect.poll(() => JSON.stringify(reader.filterByKind('delta'))).toContain(secret);

  await redactSecret(secret);
  await expect.poll(() => runner.stops).toEqual([job.turn]);
  const lateReader = await mood.listen();
  await runner.reportStep(job, { kind: 'message', text }, 'reply');
  await runner.end(job, { outcome: 'stop' });

  await expect
    .poll(() => lateReader.filterByKind('message'))
    .toMatchObject([{ text: 'It is [REDACTED], and again [REDACTED]' }]);
  expect(lateReader.filterByKind('delta')).toEqual([]);
  expect(await mood.events('session_dropped')).toHaveLength(1);
  await expectErased(secret.slice(0, 12));
});

test('a redacted secret stays redacted in posts, tool calls and deltas after a restart, and taints the session that repeats it', async () => {
  const { bare, mood, redactSecret, expectErased } = await startFixture();
  await redactSecret(secret);
  await bare.restart();
  expect((await mood.say(`Again: ${secret}.`)).text).toBe('Again: [REDACTED].');

  const runner = await bare.connectRunner();
  const job = await startTurn(mood, runner);
  const reader = await mood.listen();
  for (const [index, text] of [`Use ${secret.slice(0, 5)}`, secret.slice(5, 14), `${secret.slice(14)} now`].entries())
    runner.link.cast('delta', { turn: job.turn, block: 'reply', of: 'message', text, last: index === 2 });
  await expect
    .poll(() =>
      reader
        .filterByKind('delta')
        .map(({ text }) => text)
        .join(''),
    )
    .toBe('Use [REDACTED] now');
  await runner.reportStep(job, {
    kind: 'tool_call',
    tool: 'Bash',
    call: 'c',
    text: 'login',
    input: { command: `login ${secret}` },
  });
  await runner.end(job);
  expect(await mood.events('tool_call')).toMatchObject([{ input: { command: 'login [REDACTED]' } }]);
  expect(await mood.events('session_dropped')).toHaveLength(1);
  await expectErased(secret);
});

test('redact finds what remains of a partly redacted secret, and leaves the same words elsewhere', async () => {
  const { mood, redactSecret, expectErased } = await startFixture();
  const texts = [
    'first [REDACTED] ember quartz lantern orchid end',
    'middle walrus ember [REDACTED] lantern orchid end',
    'both [REDACTED] ember quartz lantern [REDACTED] end',
    'An orchid, a lantern orchid and a walrus.',
  ];
  for (const text of texts) await mood.say(text);
  expect(await redactSecret(passphrase)).toMatchObject({ events: 3 });
  await mood.say(texts[0]);
  expect(await mood.listTexts('message')).toEqual([
    'first [REDACTED] end',
    'middle [REDACTED] end',
    'both [REDACTED] end',
    texts[3],
    'first [REDACTED] end',
  ]);
  await expectErased('quartz');
  await expect(redactSecret('REDACTED')).rejects.toMatchObject({ code: 'bad_request' });
});

test.each([
  ['deleted', (client, id) => client.erase(id)],
  ['edited', (client, id) => client.edit(id, 'nothing')],
])(
  'a post that is %s between the response of read_mood and the report of it is never stored',
  async (_, removeText) => {
    const { bare, mood, expectErased } = await startFixture();
    const [otherMood, runner] = [await bare.createMood('Other'), await bare.connectRunner()];
    const post = await otherMood.say('zebrafish');
    const job = await startTurn(mood, runner);
    const callTool = await connectTools(bare, job.token);
    const [staleResult, otherResult] = [
      await callTool('read_mood', { mood: 'other' }),
      await callTool('read_mood', { mood: 'kitchen' }),
    ];
    await removeText(bare.owner, post.id);
    const reader = await mood.listen();
    for (const result of [staleResult, otherResult]) await runner.reportStep(job, buildToolResult(result));
    await runner.end(job);

    expect(await mood.events('tool_result')).toMatchObject([{ erased: true }, { text: JSON.stringify(otherResult) }]);
    await expect.poll(() => reader.filterByKind('session_dropped')).toHaveLength(1);
    expect(JSON.stringify(reader.items)).not.toContain('zebrafish');
    await expectErased('zebrafish');
  },
);

test('deleting a post erases the tool results that hold its summary, and the sessions that received them', async () => {
  const { bare, mood, expectErased } = await startFixture({ settings: { listening: 'mentions' } });
  const [otherMood, runner] = [await bare.createMood('Other'), await bare.connectRunner()];
  const post = await otherMood.say('zebrafish');
  await otherMood.say('A later post.');
  await bare.owner.askForSummary(otherMood.slug);
  await runner.end(await runner.waitForJob(0), { text: 'It is about a zebrafish.' });
  const job = await startTurn(mood, runner);
  const result = await (await connectTools(bare, job.token))('read_mood', { mood: 'other', limit: 1 });
  expect(result).toMatchObject({
    summary: { text: 'It is about a zebrafish.' },
    messages: [{ text: 'A later post.' }],
  });
  await runner.reportStep(job, buildToolResult(result));
  await runner.end(job);

  await bare.owner.erase(post.id);
  expect(await mood.events('session_dropped')).toHaveLength(1);
  await expectErased('zebrafish');
});

test('an edit that removes text replaces the session and discards a summary in progress; one that adds text does not', async () => {
  const { bare, mood, expectErased } = await startFixture({ settings: { listening: 'mentions' } });
  const runner = await bare.connectRunner();
  const post = await mood.say('zebrafish');
  await runner.end(await startTurn(mood, runner));
  await bare.owner.edit(post.id, 'zebrafish, and more');
  const secondJob = await startTurn(mood, runner);
  expect(secondJob).toMatchObject({ session: { id: 'session-0' }, prompt: expect.stringContaining('and more') });
  await runner.end(secondJob);

  await bare.owner.askForSummary(mood.slug);
  const digestJob = await runner.waitForJob(2);
  await bare.owner.edit(post.id, 'nothing');
  await runner.end(digestJob, { text: 'It is about a zebrafish.' });
  expect((await startTurn(mood, runner)).session).toBeUndefined();
  await expectErased('zebrafish');
});

test('a transcript that could not be deleted is reported once, and retried until it is deleted', async () => {
  const { bare, mood } = await startFixture({}, { log: pino({ level: 'silent' }) });
  const runner = await bare.connectRunner();
  const post = await mood.say('zebrafish');
  await runner.end(await startTurn(mood, runner));
  runner.disconnect();
  await bare.restart();

  let attemptCount = 0;
  const link = new Link(runnerReports, runnerJobs, {
    delete_session() {
      if (++attemptCount < 3) throw new Error('EBUSY');
    },
  });
  onTestFinished(connectToControl(bare.buildUplink({ is: 'runner', agent: 'magent' }), link));
  await bare.waitUntilOnline('magent');
  await bare.owner.erase(post.id);
  await expect
    .poll(() => {
      bare.clock.advance(60_000);
      return bare.control.services.record.sql.all('SELECT * FROM to_forget');
    })
    .toEqual([]);
  expect(attemptCount).toBe(3);
  expect(await mood.listTexts('notice')).toEqual([expect.stringContaining('could not delete a transcript')]);
});

test('control applies the erasure list once to a record that was replaced by an older copy, despite a truncated line', async () => {
  const { bare, mood, redactSecret, expectErased } = await startFixture();
  const [recordFile, olderFile] = [join(bare.root, 'record.db'), join(bare.root, 'older.db')];
  const post = await mood.say('zebrafish');
  await mood.say(`Use ${secret} here`);
  await bare.restart(() => {
    copyFileSync(recordFile, olderFile);
    appendFileSync(join(bare.root, 'erasures.jsonl'), '\n{"id":"trunc');
  });
  await bare.owner.erase(post.id);
  await redactSecret(secret);

  await bare.restart(() => copyFileSync(olderFile, recordFile));
  const events = await mood.events();
  expect(await mood.listTexts('message')).toEqual(['', 'Use [REDACTED] here']);
  for (const text of ['zebrafish', secret]) await expectErased(text);
  await bare.restart();
  expect(await mood.events()).toEqual(events);
});
