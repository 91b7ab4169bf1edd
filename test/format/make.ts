// Generates the sample of the current format, with every event kind. CONTRIBUTING.md says when to run it.
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { addWikiDevice, upsertAccount } from '../../control/features/wiki/accounts.ts';
import { migrations } from '../../control/record/migrations.ts';
import { EventKind } from '../../protocol/events.ts';
import { team } from '../support/people.ts';
import { platformConfigs } from '../support/social/social.ts';
import { startSocialScenario } from '../support/social/social-scenario.ts';
import { openSample, sampleOf } from './sample.ts';

const config = {
  people: team,
  agents: [{ name: 'magent' }, { name: 'muse', social: { bluesky: platformConfigs.bluesky } }],
  settings: { listening: 'listening', summaries: false },
  wiki: { url: 'https://wiki.invalid/wiki/$1' },
};

async function addMessages(bare, mood) {
  const [{ owner }, grace] = [bare, await bare.signInAs('grace')];
  const image = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'magenta' } })
    .png()
    .toBuffer();
  const { hash } = await owner.upload(new Blob([image]));
  const firstPost = await owner.say(mood.slug, 'Is the **oven** on, @grace? See [[Baking times]].', 'one', {
    attachments: [hash],
  });
  const reply = await grace.say(mood.slug, 'It is of', undefined, { replyTo: firstPost.id });
  await grace.edit(reply.id, 'It is on: 220 °C für die Brötchen 🥖');
  await owner.react(reply.id, '👍', true);
  await owner.erase((await mood.say('This is taken back.')).id);
  await grace.say(mood.slug, 'Unread, @ada.');
  return hash;
}

async function addTurns(bare, mood) {
  const runner = await bare.connectRunner();
  const startSession = (job) =>
    runner.reportStep(job, { kind: 'heap_started', session: `session-${job.tier}`, start: 'new' });
  const usage = {
    model: 'scripted',
    inputTokens: 9,
    outputTokens: 3,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    costUsd: 2,
  };
  await mood.say('@magent fix the timer', await bare.signInAs('bob'));
  const lookJob = await runner.waitForJob(0);
  await startSession(lookJob);
  await runner.reportStep(lookJob, { kind: 'silence', text: 'It needs tools.' });
  await runner.end(lookJob, { outcome: 'silence' });
  await mood.say('@magent go on');
  const fullJob = await runner.waitForJob(1);
  await startSession(fullJob);
  await runner.reportStep(fullJob, { kind: 'thought', text: 'The timer is off by one.' });
  await runner.reportStep(fullJob, {
    kind: 'tool_call',
    text: 'ls',
    tool: 'Bash',
    call: 'a',
    input: { command: 'ls' },
  });
  await runner.reportStep(fullJob, {
    kind: 'tool_result',
    text: 'timer.ts',
    call: 'a',
    error: false,
    truncated: false,
  });
  await runner.link.call('cost_updated', { turn: fullJob.turn, usd: 1.5 });
  await runner.reportStep(fullJob, { kind: 'message', text: 'The timer is mended.' });
  await bare.owner.stop(mood.slug);
  await runner.end(fullJob, { usage, checkpoint: 'here', context: { usedTokens: 12, windowTokens: 200_000 } });
  runner.disconnect();
  return fullJob.turn;
}

async function addAdministrationEvents({ owner }, mood) {
  await owner.changeSetting({ name: 'instructions', value: 'Be brief.', mood: mood.slug });
  await owner.nameEra('The first winter');
  await owner.kick('bob');
  await owner.ban('bob', true);
  for (const on of [true, false]) await owner.az5(on, 'A drill.');
  const watchesPath = `/api/moods/${mood.slug}/watches`;
  await owner.send('POST', watchesPath, { what: '0 9 1 6 * UTC Clean the oven' });
  const { id } = await owner.send('POST', watchesPath, { what: '@monthly' });
  await owner.send('DELETE', `${watchesPath}/${id}`);
  return id;
}

/** Builds the events that would otherwise require a keeper with repos, a model or elapsed time. */
const buildSyntheticEvents = ({ turn, watch, post }) => [
  { kind: 'repos_changed', repos: ['app'], text: 'app was added.' },
  { kind: 'worktree_made', repo: 'app' },
  { kind: 'branch_pushed', repo: 'app', branch: 'thread/fix' },
  { kind: 'worktree_removed', repo: 'app' },
  { kind: 'operation_failed', operation: 'none', text: 'The fetch failed.' },
  { kind: 'preview_started', id: 'preview', slot: 0, public: false, text: 'npm run dev' },
  { kind: 'preview_ready', preview: 'preview', url: 'https://kitchen0.example.org/' },
  { kind: 'preview_ended', preview: 'preview', by: 'stop' },
  { kind: 'watch_changed', watch, wakes: false, text: 'It is due.' },
  { kind: 'turn_resumed', turn, runner: 'another' },
  { kind: 'chain_stopped', posts: [] },
  { kind: 'tools_requested', turn, text: 'To mend the timer.' },
  { kind: 'summary_requested' },
  { kind: 'redaction' },
  { kind: 'summary', first: post, last: post, text: `The oven is on [#${post}].` },
  { kind: 'session_dropped', tier: 'look' },
  { kind: 'hold', reason: 'budget', text: 'its budget is spent' },
  { kind: 'hold_lifted' },
  { kind: 'errand', agent: 'magent', cause: 'compact', tier: 'full' },
  { kind: 'notice', text: 'A notice.' },
];

test('generates the sample of the current format', async () => {
  const directory = sampleOf(migrations.length);
  expect(existsSync(directory), `${directory} exists. A released sample must not be regenerated.`).toBe(false);
  const muse = await startSocialScenario({ publishing: false, config });
  const { bare } = muse;
  const { services } = bare.control;
  const { record } = services;
  await muse.withRun((run) => run.call('archival_memory_insert', { content: 'Bread wants steam.' }));
  await muse.attemptAction('post', undefined, 'Bread wants steam.');
  await muse.callApi('POST', `/outbox/${(await muse.listDrafts())[0].id}/approve`);
  await muse.attemptAction('post', undefined, 'And time.');

  const [mood, hall] = [await bare.createMood(), await bare.createMood('Hall')];
  const hash = await addMessages(bare, mood);
  const turn = await addTurns(bare, mood);
  const watch = await addAdministrationEvents(bare, mood);
  const thread = await mood.openThread('Fix it');
  await thread.say('In the thread.');
  await bare.owner.closeThread(thread.slug);
  await bare.owner.reopenThread(thread.slug);
  await bare.owner.moveThread(thread.slug, { to: hall.slug });
  await bare.owner.rename(hall.slug, 'Great hall');
  await bare.owner.archive((await bare.createMood('Attic')).slug, true);

  const [{ seq: post }] = await mood.events('message');
  await record.write((tx) => {
    for (const event of buildSyntheticEvents({ turn, watch, post }))
      tx.append(mood.key, { author: 'magent', text: '', ...event });
    tx.run('INSERT OR REPLACE INTO heights SELECT seq, at, 26000000 FROM events WHERE seq = ?', post);
    const { key, name } = upsertAccount(
      tx,
      services.config(),
      { id: 7, username: 'Bill Monroe', groups: [] },
      'Bill Monroe',
    );
    addWikiDevice(services, tx, key, name, 'A browser');
  });
  await bare.owner.approve((await mood.events('tools_requested'))[0].id);
  // Without a runner, pending wakes are held, so opening the sample appends no event.
  muse.runner.disconnect();
  await expect.poll(async () => (await bare.owner.mood(mood.slug)).holds).toMatchObject([{ reason: 'runner_offline' }]);
  const kinds = record.sql.all('SELECT DISTINCT kind FROM events').map(({ kind }) => kind);
  expect(EventKind.options.filter((kind) => !kinds.includes(kind))).toEqual([]);

  mkdirSync(directory, { recursive: true });
  // Removes `bare.root` from notices, because it is a path of the generating machine.
  for (const { seq, text } of record.sql.all('SELECT seq, text FROM bodies WHERE instr(text, ?)', bare.root))
    record.sql.run('UPDATE bodies SET text = ? WHERE seq = ?', text.replaceAll(bare.root, ''), seq);
  record.sql.run('VACUUM INTO ?', join(directory, 'record.db'));
  cpSync(join(bare.root, 'media'), join(directory, 'media'), { recursive: true });
  writeFileSync(join(directory, 'magenta.yaml'), stringify(config));

  const snapshot = { at: services.clock.now(), token: bare.owner.token };
  const { get } = await openSample(directory, snapshot);
  const { moods } = await get('/api/moods');
  const paths = [
    ...['moods', 'unread', 'inbox', 'eras', 'usage', 'settings/history', 'mentions?name=grace', 'wikilinks'],
    ...['search?q=brotchen', 'search?q=timer&steps=true', 'moods/kitchen.fix-it', 'moods/hall'],
    ...['heaps', 'watches', 'summary'].map((part) => `moods/kitchen/${part}`),
    ...['outbox', 'decisions', 'postmortems', 'memory', 'archive'].map((part) => `social/muse/${part}`),
    ...moods.flatMap(({ slug }) => [`moods/${slug}`, `moods/${slug}/events?limit=1000`]),
  ];
  const responses = {};
  for (const path of paths) responses[`/api/${path}`] = await get(`/api/${path}`);
  expect(Object.values(responses).filter(({ error }) => error)).toEqual([]);
  const lines = Object.entries(responses).map((entry) => entry.map((part) => JSON.stringify(part)).join(': '));
  writeFileSync(
    join(directory, 'then.json'),
    `${JSON.stringify({ ...snapshot, media: hash }).slice(0, -1)},"served": {\n${lines.join(',\n')}\n}}\n`,
  );
});
