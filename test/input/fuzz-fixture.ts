// A control with one resource of each kind, as a target for invalid input. No input can make it open a connection or
// run a command: it reaches only the test's own servers, and its keeper receives only a fixed URL and command.
import { pino } from 'pino';
import sharp from 'sharp';
import { onTestFinished } from 'vitest';
import { plugins } from '../../cli/plugins.ts';
import { startEndpoint } from '../support/chain/chain.ts';
import { startBareControl } from '../support/control.ts';
import { createRemote } from '../support/git.ts';
import { sendRequest } from '../support/http.ts';
import { createInputGenerator } from './input-generator.ts';

const responseTimeoutMs = 30_000;

/** If the event can block later requests, returns the fields of the event that undoes it. */
function buildUndoFields({ kind, on, archived, person, name, agent, value }) {
  if (kind === 'setting_changed') return value === null ? undefined : { name, agent, value: null };
  if (kind === 'mood_archived') return archived && { archived: false };
  return (kind === 'az5' || kind === 'ban') && on && { person, on: false };
}

export async function startFuzzFixture() {
  const known = {};
  const dice = createInputGenerator(known);
  /** Each failure, with the input that caused it. */
  const faults = [];
  let currentInput = '';
  let isOperationRunning = false;
  const recordFault = (description) => faults.push(`${description.slice(0, 500)}\n  for ${currentInput.slice(0, 500)}`);
  const log = pino({ level: 'error' }, { write: (line) => recordFault(JSON.parse(line).err?.stack ?? line) });
  const httpClient = async () => ({
    status: dice.pick([200, 200, 301, 404, 500]),
    headers: {},
    text: dice.wire(dice.junk()),
  });
  const wiki = { url: 'https://wiki.invalid/wiki/', api: 'https://wiki.invalid/api.php' };
  const platform = await startEndpoint();
  platform.fault = () => ({ status: 503, body: '' });
  onTestFinished(platform.close);
  const social = {
    bluesky: { handle: 'muse.test', password: 'an-app-password', service: platform.url, plc: platform.url },
    moltbook: { apiKey: 'a-key-of-moltbook', url: platform.url },
  };
  const config = {
    agents: [{ name: 'magent' }, { name: 're' }, { name: 'muse', social }],
    limits: { postsPerMinute: 1e6, wakesPerHour: 1e6 },
    wiki,
  };
  const bare = await startBareControl(config, { log, httpClient, plugins });
  const { services, ownerToken } = bare.control;
  const remote = (await createRemote(bare.root)).bare;

  const { link } = services.workers.getKeeper('new');
  const call = link.call.bind(link);
  link.call = (job, input, id) => {
    if (job === 'clone') return call(job, { ...input, url: remote }, id);
    if (job !== 'sync_previews') return call(job, input, id);
    return call(job, { previews: input.previews.map((preview) => ({ ...preview, command: 'sleep 30' })) }, id);
  };

  const runners = { magent: await bare.connectRunner(), re: await bare.connectRunner('re') };
  const endTurns = () =>
    Promise.all(Object.values(runners).flatMap((runner) => runner.jobs.splice(0).map((job) => runner.end(job))));
  // A close or a move responds only after the turns in its thread have ended.
  services.record.subscribe((entries) => {
    if (entries.some(({ event }) => event.kind === 'operation_started')) isOperationRunning = true;
  });
  const endTurnsTimer = setInterval(() => isOperationRunning && endTurns(), 10);
  onTestFinished(() => clearInterval(endTurnsTimer));
  const picture = await sharp({ create: { width: 9, height: 9, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
  const tokens = {};

  const blockingEvents = [];
  services.record.subscribe((entries) => blockingEvents.push(...entries.filter(({ event }) => buildUndoFields(event))));

  /** Undoes bans, archiving, AZ5 and setting changes, so that they do not block later requests. */
  async function undoBlockingEvents() {
    if (blockingEvents.length === 0) return;
    await services.record.write((tx) => {
      for (const { mood, event } of blockingEvents.splice(0))
        tx.append(mood, { kind: event.kind, author: 'ada', text: '', ...buildUndoFields(event) });
    });
  }

  /** Stores the first three ids in `responseText` under `resource`, such as "eras" for /eras/:id. */
  function remember(resource, responseText) {
    const ids = [...responseText.matchAll(/"id":"([\w-]+)"/g)].map(([, id]) => id);
    if (ids.length > 0) known[resource] = ids.slice(0, 3);
  }

  /** Creates a new set of resources, and stores their identifiers in `known`. */
  async function seedResources() {
    currentInput = 'seeding resources';
    const callApi = async (path, body) =>
      (await sendRequest(bare.url, 'POST', `/api${path}`, { token: ownerToken, body })).json;
    await undoBlockingEvents();
    // Budgets reset daily.
    bare.clock.advance(86_400_000);
    await endTurns();
    bare.owner = await bare.signInAs('ada');
    const [bob, mood, otherMood] = [
      await bare.signInAs('bob'),
      await bare.createMood(),
      await bare.createMood('Garden'),
    ];
    const thread = await mood.openThread('Fix');
    await callApi(`/moods/${mood.slug}/repos`, { url: remote });
    const posts = [
      await mood.say('Hello, [[Kitchen]]'),
      await thread.say('@magent work'),
      await mood.say('@re look', bob),
    ];
    const jobs = [await runners.magent.waitForJob(0), await runners.re.waitForJob(0)];
    await runners.magent.reportStep(jobs[0], { kind: 'heap_started', session: 'one', start: 'new' });
    const headers = { authorization: `Bearer ${ownerToken}`, 'content-type': 'application/octet-stream' };
    const { hash } = await (await fetch(`${bare.url}/api/media`, { method: 'POST', headers, body: picture })).json();
    await callApi(`/moods/${mood.slug}/messages`, { attachments: [hash] });
    await callApi('/eras', { name: `Era ${mood.key}` });
    const events = [...posts, ...posts, ...(await thread.events())];
    const [ids, seqs, slugs] = [
      events.map(({ id }) => id),
      events.map(({ seq }) => seq),
      [mood.slug, thread.slug, otherMood.slug],
    ];
    Object.assign(tokens, { owner: ownerToken, bob: bob.token, full: jobs[0].token, look: jobs[1].token });
    Object.assign(known, {
      ...{
        slug: slugs,
        mood: slugs,
        to: slugs,
        id: ids,
        events: ids,
        heaps: ids,
        media: [hash],
        replyTo: ids,
        from: ids,
        heap: ids,
      },
      ...{ seq: seqs, after: seqs, before: seqs, hash: [hash], attachments: [hash], era: [`Era ${mood.key}`] },
      ...{
        turn: jobs.map(({ turn }) => turn),
        agent: ['magent', 're', 'muse', 'muse'],
        name: ['bob', 'grace', 'app'],
        repo: ['app'],
      },
      ...{ thread: ['fix'], emoji: ['👍'], slot: [0, 1], kinds: ['message', 'message,edit'], signals: ['typing,read'] },
      ...{ value: [1, true, 'hushed'], timeZone: ['UTC', 'Asia/Tokyo'], author: ['ada'], page: ['Kitchen'] },
      what: ['0 9 * * 1 Plan', 'https://up.example.org/', 'a/b#1', 'https://github.com/a/b main'],
    });
  }

  /** Calls `runAttempt`, and records a fault if it throws or exceeds `responseTimeoutMs`. */
  async function tryOut(input, runAttempt) {
    currentInput = input;
    const timeoutSignal = AbortSignal.timeout(responseTimeoutMs);
    const timeout = new Promise((_, reject) =>
      timeoutSignal.addEventListener('abort', () => reject(new Error(`No response within ${responseTimeoutMs} ms.`))),
    );
    await Promise.race([runAttempt(), timeout]).catch((error) => recordFault(error.message));
    isOperationRunning = false;
    await undoBlockingEvents();
    bare.clock.advance(1000);
  }

  /** Runs each of `targets` once per round, in random order, so that each sees the state left by the others. */
  async function inTurns(targets, roundCount, runAttempt) {
    for (let round = 0; round < roundCount && faults.length < 20; round++) {
      if (round % 8 === 0) await seedResources();
      for (const target of targets.map((item) => [dice.below(1e9), item]).sort(([a], [b]) => a - b))
        await runAttempt(target[1]);
    }
    await seedResources();
  }

  return { bare, dice, tokens, picture, faults, known, remember, tryOut, inTurns };
}
