// Generates load during fault injection, and keeps a ledger of everything that the server has acknowledged.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { subscribeLive } from '../../protocol/client/live.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { agents } from './server.ts';
import { startThreads } from './threads.ts';

export const pollOptions = { timeout: 180_000, interval: 100 };

/** The error codes that an injected fault can cause. Any other code fails the `crashes` check. */
const expectedErrorCodes = [
  'unreachable',
  'unfinished',
  'storage_failed',
  'disk_full',
  'worker_offline',
  'conflict',
  'thread_closed',
];

export const replyText = 'That is now done.';

/** Most turns run a command that leaves a process in a new session. The reply streams one word every 40 ms. */
export function generateModelResponse({ results, body }) {
  async function* generateWords() {
    for (const word of replyText.split(/(?= )/)) yield sleep(40, word);
  }
  const shouldCallTool = results.length === 0 && body.messages.length % 3 !== 0;
  return shouldCallTool
    ? { tool: 'Bash', input: { command: '(setsid sleep 3000 >/dev/null 2>&1 &); ls' } }
    : { text: generateWords() };
}

function startReader({ url }, onEvent = () => {}) {
  const reader = { seen: [] };
  const stop = subscribeLive({
    server: url,
    after: 0,
    open(address) {
      reader.socket = new WebSocket(address).on('error', () => {});
      return reader.socket;
    },
    onFrame(frame) {
      for (const event of frame.filter(({ seq }) => seq)) {
        reader.seen.push(event.seq);
        onEvent(event);
      }
    },
  });
  onTestFinished(stop);
  return reader;
}

export async function prepareLoad(server, root, random) {
  const { client } = server;
  const ledger = { posts: [], files: [], surprises: [], refusals: {} };
  /** Emits each event under its kind. */
  const events = new EventEmitter().setMaxListeners(0);
  const [mentions, postsByTurn, outcomesByPost] = [new Set(), new Map(), new Map()];
  startReader(server, (event) => {
    // A mention whose acknowledgement was lost must be answered too.
    if (event.by === 'person' && event.wakes?.length > 0) mentions.add(event.seq);
    if (event.kind === 'turn_started') postsByTurn.set(event.id, event.posts);
    if (event.kind === 'turn_ended')
      for (const post of postsByTurn.get(event.turn)) outcomesByPost.set(post, event.outcome);
    events.emit(event.kind, event);
  });
  const readers = Array.from({ length: 4 }, () => startReader(server));

  /** Resolves with undefined if the server refuses `request` or is unreachable. */
  const attempt = (request) =>
    request.catch((error) => {
      if (!(error instanceof MagentaError)) throw error;
      ledger.refusals[error.code] = (ledger.refusals[error.code] ?? 0) + 1;
      if (!expectedErrorCodes.includes(error.code)) ledger.surprises.push(`${error.code}: ${error.message}`);
      return sleep(100);
    });

  /** Retries a post until it is acknowledged. One in eight is then resent, as if the response had been lost. */
  async function sendPost(slug, content, maxAttempts = Infinity) {
    const nonce = randomUUID();
    const text = `${nonce} ${content}`;
    const send = () => attempt(client.say(slug, text, nonce));
    for (let attemptCount = 0; attemptCount < maxAttempts; attemptCount++) {
      const event = await send();
      if (!event) continue;
      ledger.posts.push({ id: event.id, seq: event.seq, text });
      if (nonce < '2') await send();
      return event;
    }
    return undefined;
  }

  const moods = [];
  for (const title of ['Alpha', 'Beta', 'Noise']) moods.push((await client.createMood(title)).slug);
  const noiseSlug = moods.pop();
  const threads = await startThreads({ server, root, moods, ledger, attempt });

  async function sendMention(agent, slug, maxAttempts) {
    const event = await sendPost(slug, `@${agent} please`, maxAttempts);
    if (event) mentions.add(event.seq);
    return event?.seq;
  }

  let isRunning = false;
  let actors = [];
  async function runActor(runAction) {
    const actorRandom = random.split();
    while (isRunning) await runAction(actorRandom);
  }
  const postChatMessage = async ({ pick, below }) => {
    await sendPost(pick([...moods, noiseSlug]), 'is only talk');
    await sleep(below(200));
  };
  const createMentionActor =
    (agent) =>
    async ({ pick, below }) => {
      const seq = await sendMention(agent, pick([...moods, ...threads.slugs]), 20);
      // One time in four, the next mention is sent while this one is still being answered.
      for (
        let remainingPolls = below(4) ? 100 : 3;
        seq && isRunning && remainingPolls > 0 && !outcomesByPost.has(seq);
        remainingPolls--
      )
        await sleep(100);
    };

  return {
    ledger,
    events,
    readers,
    /** Sends a post of nearly the maximum length. Resolves with whether it was accepted. */
    async shout() {
      const content = 'so loud '.repeat(limits.postCharacters / 8 - 5).trim();
      return (await sendPost(noiseSlug, content, 1)) !== undefined;
    },
    start() {
      isRunning = true;
      actors = [
        postChatMessage,
        postChatMessage,
        postChatMessage,
        ...agents.map(createMentionActor),
        ...threads.actors,
      ].map(runActor);
    },
    /** Stops the load, waits for all pending work, and checks that threads move and that each agent replies. */
    async rest() {
      isRunning = false;
      await Promise.all(actors);
      await expect
        .poll(async () => (await client.health()).workers.filter(({ online }) => !online), pollOptions)
        .toEqual([]);
      await threads.settle();
      const listUnanswered = () => [...mentions].filter((seq) => !outcomesByPost.has(seq));
      await expect.poll(listUnanswered, pollOptions).toEqual([]);
      const finalSeqs = await Promise.all(agents.map((agent, index) => sendMention(agent, moods[index])));
      await expect.poll(listUnanswered, pollOptions).toEqual([]);
      expect(finalSeqs.map((seq) => outcomesByPost.get(seq))).toEqual(agents.map(() => 'reply'));
    },
    places: [...moods, noiseSlug, ...threads.slugs],
    threads,
  };
}
