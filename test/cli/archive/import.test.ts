import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createCursor, readJsonLines } from '../../../cli/archive/json-lines.ts';
import { createStepScript, startModel } from '../../support/model.ts';
import { createTempDirectory } from '../../support/temp-files.ts';
import { startCliFixture } from '../cli-fixture.ts';
import { formatTranscriptLine, openTerminal } from './terminal.ts';

const token = `ghp_${'a1B2'.repeat(9)}`;
const formatMessages = (events) => events.map(({ author, text }) => `${author}: ${text}`);

test('a real transcript is imported once, with its subagent, its compaction and its fork', async () => {
  const { bare, env, mood, run } = await startCliFixture();
  const model = await startModel();
  onTestFinished(() => model.close());
  const terminal = openTerminal({ ...env, ...model.env });
  const recipe = join(terminal.cwd, 'recipe.txt');
  writeFileSync(recipe, `flour and ${token}`);
  const subagentInput = {
    description: 'Read',
    prompt: 'SUBTASK',
    subagent_type: 'general-purpose',
    run_in_background: false,
  };
  model.script = (request) =>
    request.prompt.includes('SUBTASK')
      ? createStepScript({ tool: 'Read', input: { file_path: recipe } }, 'It has flour.')(request)
      : createStepScript([{ thinking: 'A helper can.' }, { tool: 'Agent', input: subagentInput }], 'Flour.')(request);
  const session = await terminal.startSession('@magent what is in [[bread]]?');
  model.script = () => 'Noted.';
  await session.sendPrompt('/compact');
  await session.sendPrompt('And salt.');
  const fork = await session.fork('Or rye?');

  const first = await run(['import', session.file, '--mood', mood.slug, '--json']);
  expect(JSON.parse(first.stdout)).toMatchObject({ known: 0, broken: 0 });
  expect(JSON.parse(first.stdout).unknown).toEqual({});
  const events = (await mood.events()).slice(1);
  expect(events.map(({ kind, parent }) => (parent ? `> ${kind}` : kind))).toEqual([
    ...['heap_started', 'message', 'thought', 'tool_call', '> tool_call', '> tool_result', '> thought', 'tool_result'],
    ...['message', 'heap_started', 'message', 'message'],
  ]);
  const messages = await mood.events('message');
  expect(formatMessages(messages)).toEqual([
    'ada: @magent what is in [[bread]]?',
    'magent: Flour.',
    'ada: And salt.',
    'magent: Noted.',
  ]);
  expect(messages[0]).toMatchObject({ imported: true, trusted: true, mentions: ['magent'], links: ['Bread'] });
  expect(readFileSync(session.file, 'utf8')).toContain(messages[0].at);
  expect(events[5]).toMatchObject({ parent: events[3].call, text: expect.stringContaining('flour and [REDACTED]') });
  expect([messages[1].heap, messages[3].heap]).toEqual([events[0].id, events[9].id]);
  expect(events[9].start).toBe('compaction');
  const { sql } = bare.control.services.record;
  expect([sql.all('SELECT * FROM owed'), sql.all('SELECT * FROM sessions')]).toEqual([[], []]);

  expect((await run(['import', session.file, '--mood', mood.slug])).stdout).toMatch(
    /^Stored 0 events.\nAlready there: 12\./,
  );
  const thread = await mood.openThread('Rye');
  await run(['import', fork.file, '--mood', thread.slug]);
  expect(formatMessages(await thread.events('message'))).toEqual(['ada: Or rye?', 'magent: Noted.']);
  expect(await mood.events('message')).toHaveLength(4);
});

test('an import attributes only typed text to the person, and reports and skips invalid lines', async () => {
  const { mood, run, writeFile, getTokenEnv } = await startCliFixture();
  const formatToolResult = (content) =>
    formatTranscriptLine('user', [{ type: 'tool_result', tool_use_id: 'call', content }]);
  const lines = [
    `\uFEFF${formatTranscriptLine('user', '<system-reminder>Be brief.</system-reminder>\nHello')}`,
    '{"type":"user","mess\n',
    '\n',
    '{"type":"hologram"}\n',
    formatTranscriptLine('user', 'No time', { timestamp: 'noon' }),
    formatTranscriptLine('user', '[Request interrupted by user]'),
    formatTranscriptLine('user', 'The build has ended.', { origin: { kind: 'task-notification' } }),
    formatTranscriptLine('user', '<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>'),
    formatTranscriptLine('attachment', '', {
      attachment: { type: 'queued_command', commandMode: 'prompt', prompt: 'And this' },
    }),
    formatToolResult(`${'x '.repeat(9995)}${token} ${'QUJD'.repeat(250_000)}`),
    formatToolResult(`it is plain-words-of-mine`),
    formatTranscriptLine('assistant', 'Bye').trimEnd(),
  ];
  const transcript = writeFile('session.jsonl', lines.join('').replaceAll('\n', '\r\n'));
  const { stdout, stderr } = await run(['import', transcript, '--mood', mood.slug], {
    ...(await getTokenEnv('bob')),
    MY_TOKEN: 'plain-words-of-mine',
  });
  expect(stderr).toMatch(/line 2, was left out: it is not JSON.*line 5, was left out: timestamp/s);
  expect(stdout).toContain('hologram (1)');
  const messages = await mood.events('message');
  expect(formatMessages(messages)).toEqual(['bob: Hello', 'bob: And this', 'magent: Bye']);
  expect(messages.map(({ trusted }) => trusted)).toEqual([false, false, false]);
  const [longResult, secretResult] = await mood.events('tool_result');
  expect([longResult.text.length, longResult.truncated, longResult.text.slice(-10)]).toEqual([
    20_000,
    true,
    '[REDACTED]',
  ]);
  expect(secretResult.text).toBe('it is [REDACTED]');
});

test("a transcript's prompts are attributed only to its importer", async () => {
  const { bare, mood } = await startCliFixture();
  const entries = [{ kind: 'message', by: 'person', id: '1', at: 0, text: 'Hi', author: 'ada' }];
  const grace = await bare.signInAs('grace');
  const postEntries = (route, extraFields) =>
    grace.send('POST', `/api/moods/${mood.slug}/${route}`, { entries, ...extraFields });
  await expect(postEntries('history')).rejects.toMatchObject({ code: 'forbidden' });
  await expect(postEntries('transcript', { agent: 'ada' })).rejects.toThrow('There is no agent "ada"');
  await postEntries('transcript', { untrusted: true });
  expect(await mood.events('message')).toMatchObject([{ author: 'grace', trusted: false }]);
});

test('an invalid import command names its remedy', async () => {
  const { mood, run, writeFile, getTokenEnv } = await startCliFixture();
  const history = writeFile('history.jsonl', '{"author":"ada","at":"2026-03-01T12:00:00Z","text":"Hi"}');
  const failures = await Promise.all([
    run(['import', history, '--mood', mood.slug], await getTokenEnv('grace')),
    run(['import', writeFile('notes.txt', 'Some notes'), '--mood', mood.slug]),
    run(['import', writeFile('one.jsonl', formatTranscriptLine('user', 'Hi'))]),
  ]);
  expect(failures.map(({ stderr }) => stderr)).toEqual(
    ['admin: true', 'neither', '--mood'].map((expectedText) => expect.stringContaining(expectedText)),
  );
});

test('an export transfers its Moods, threads, authors and times to another server, once', async () => {
  const [source, target] = await Promise.all([startCliFixture(), startCliFixture()]);
  const status = await source.bare.createMood('Status');
  const original = await status.say('@magent is it up?', await source.bare.signInAs('bob'));
  await source.bare.owner.say(status.slug, 'It is.', undefined, { replyTo: original.id });
  await source.bare.owner.erase((await status.say('Oops')).id);
  await (await status.openThread('Disks')).say('Half full.');

  const exported = target.writeFile('export.jsonl', (await source.run(['export'])).stdout);
  expect((await target.run(['import', exported])).stdout).toContain('Stored 3 events');
  for (const { run } of [source, target]) expect((await run(['import', exported])).stdout).toContain('Stored 0 events');
  const listMessages = async (slug) => (await target.bare.owner.events(slug, { kinds: 'message' })).events;
  const [question, answer] = await listMessages(status.slug);
  expect(question).toMatchObject({ author: 'bob', at: original.at, text: original.text, imported: true });
  expect(question.wakes).toBeUndefined();
  expect(answer).toMatchObject({ author: 'ada', replyTo: question.id, trusted: false });
  expect(formatMessages(await listMessages(`${status.slug}.disks`))).toEqual(['ada: Half full.']);
});

test("another chat's history needs only an author, a time and a text", async () => {
  const { bare, run, writeFile } = await startCliFixture();
  const formatLine = (author, at) => JSON.stringify({ mood: 'General Chat', author, at, text: '+1' });
  const time = '2026-03-01 14:30:00+0200';
  const history = writeFile(
    'chat.jsonl',
    [
      formatLine('Zoë Example', time),
      formatLine('Zoë Example', time),
      formatLine('Magenta', time),
      formatLine('ada', '01/02/2026'),
    ].join('\n'),
  );
  expect((await run(['import', history])).stderr).toContain('line 4, was left out: at: expected a time with its zone');
  expect((await run(['import', history])).stdout).toContain('Already there: 3');
  const { events } = await bare.owner.events('general-chat', { kinds: 'message' });
  expect(formatMessages(events)).toEqual(
    ['zoe-example', 'zoe-example', 'magenta'].map((name) => expect.stringMatching(`^${name}-[0-9a-f]{6}: \\+1$`)),
  );
  expect(events[0].at).toBe('2026-03-01T12:30:00.000Z');
});

test('channels with overlapping message ids are imported into one Mood completely, each with its own replies', async () => {
  const { mood, run, writeFile } = await startCliFixture();
  const formatLine = (mood, id, replyTo) =>
    JSON.stringify({ mood, id, replyTo, author: 'ada', at: '2026-03-01T12:00:00Z', text: mood });
  const history = writeFile(
    'chat.jsonl',
    [formatLine('a', 1), formatLine('b', 1), formatLine('b', 2, 1), formatLine('a', 2, 1)].join('\n'),
  );
  for (const stored of [4, 0])
    expect((await run(['import', history, '--mood', mood.slug])).stdout).toContain(`Stored ${stored}`);
  const [a, b, ...replies] = await mood.events('message');
  expect(replies.map(({ replyTo }) => replyTo)).toEqual([b.id, a.id]);
});

test("each of a history's authors gets a unique name, and only an exact match maps to a configured person", async () => {
  const { mood, run, writeFile } = await startCliFixture();
  const written = ['ada', 'Ada!', 'Ada', '张伟', '章伟'];
  const lines = written.map((author) => JSON.stringify({ author, at: '2026-03-01T12:00:00Z', text: 'Hi' }));
  const { stdout } = await run(['import', writeFile('chat.jsonl', lines.join('\n')), '--mood', mood.slug]);
  const names = (await mood.events('message')).map(({ author }) => author);
  expect([names[0], new Set(names).size]).toEqual(['ada', 5]);
  for (const [index, name] of names.entries()) expect(stdout).toContain(`"${written[index]}" is ${name} here.`);
});

test('each line of a growing file is read once and complete, for any write boundaries', async () => {
  const file = join(createTempDirectory(), 'growing.jsonl');
  const texts = fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 8 });
  const property = fc.asyncProperty(texts, fc.array(fc.nat(200), { maxLength: 5 }), async (written, splitOffsets) => {
    const bytes = Buffer.from(written.map((text) => `${JSON.stringify({ text })}\n`).join(''));
    const [cursor, readTexts] = [createCursor(file), []];
    writeFileSync(file, '');
    let offset = 0;
    for (const end of [...splitOffsets.sort((a, b) => a - b), Infinity]) {
      appendFileSync(file, bytes.subarray(offset, end));
      offset = end;
      for await (const line of readJsonLines(cursor, true)) readTexts.push(line.text);
    }
    expect(readTexts).toEqual(written);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('with many readers a batch is stored in short commits, completely and in order', async () => {
  const { bare, mood } = await startCliFixture();
  await Promise.all(Array.from({ length: 10 }, () => mood.listen()));
  const commits = [];
  bare.control.services.record.subscribe((entries) => commits.push(entries.map(({ event }) => event.text)));
  const entries = Array.from({ length: 250 }, (_, index) => ({
    kind: 'thought',
    id: `${index}`,
    at: index,
    text: `${index}`,
  }));
  const postEntries = (batch) => bare.owner.send('POST', `/api/moods/${mood.slug}/transcript`, { entries: batch });

  expect(await postEntries(entries.slice(0, 20))).toEqual({ stored: 20, known: 0 });
  expect(await postEntries(entries)).toEqual({ stored: 230, known: 20 });
  expect(commits.map(({ length }) => length)).toEqual([20, 80, 100, 50]);
  expect(commits.flat()).toEqual(entries.map(({ text }) => text));
});
