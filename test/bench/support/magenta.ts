// Runs the built `magenta up` in a temporary home, and uses only its public interfaces.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { WebSocket } from 'ws';
import { stringify } from 'yaml';
import { startModel } from '../../support/model.ts';
import { awaitWithTimeout } from './rows.ts';

export const mainFile = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/** Returns a function that sends JSON over a keep-alive connection, and resolves with the JSON of a 200 response. */
export function createApiCaller(scope, url, token) {
  const agent = new Agent({ keepAlive: true });
  scope.defer(() => agent.destroy());
  const headers = { accept: 'application/json, text/event-stream', ...(token && { authorization: `Bearer ${token}` }) };
  return async (path, body, method = body ? 'POST' : 'GET') => {
    const bodyOptions = body && { headers: { ...headers, 'content-type': 'application/json' } };
    const [response] = await once(
      request(url + path, { agent, method, headers, ...bodyOptions }).end(JSON.stringify(body)),
      'response',
    );
    const responseBody = await json(response);
    if (response.statusCode !== 200)
      throw new Error(`${path} returned status ${response.statusCode}: ${JSON.stringify(responseBody)}`);
    return responseBody;
  };
}

export async function openSocket(scope, url, readyEvent = 'open') {
  const socket = new WebSocket(url);
  scope.defer(() => socket.terminate());
  await once(socket, readyEvent);
  return socket;
}

/** `call` authenticates as ada, a trusted admin. The rate limits on posts and wakes are raised to 100,000. */
export async function startMagenta(scope, { home, people = [], agents = [], script, settings } = {}) {
  const model = await startModel(script);
  scope.defer(() => model.close());
  const env = { ...scope.environment('user'), MAGENTA_HOME: home ?? scope.directory('magenta'), ...model.env };
  const config = {
    people: [{ name: 'ada', trusted: true, admin: true }, ...people],
    agents,
    settings,
    limits: { postsPerMinute: 100_000, wakesPerHour: 100_000 },
  };
  writeFileSync(join(env.MAGENTA_HOME, 'magenta.yaml'), stringify(config));
  const startTime = performance.now();
  const { pid, match } = await scope.serve(process.execPath, [mainFile, 'up', '--port', '0'], /listening on (\S+)\n/, {
    env,
  });
  const [url, startMs] = [match[1], performance.now() - startTime];
  const run = (args, options) => execa(process.execPath, [mainFile, ...args], { env, extendEnv: false, ...options });
  const token = (await run(['login', '--token'])).stdout;
  const call = createApiCaller(scope, url, token);
  const waitForWorkers = async () => {
    while (!(await call('/api/health')).workers.every((worker) => worker.online)) await setTimeout(50);
  };
  await awaitWithTimeout(waitForWorkers(), 'the workers');

  /** Creates a Mood, with a signed-out reader. */
  async function mood(title) {
    const created = await call('/api/moods', { title });
    const socket = await openSocket(scope, `${url}/api/live?mood=${created.slug}`);
    const waitForItem = (kind) =>
      new Promise((resolve) => {
        socket.on('message', function handleFrame(frame) {
          const item = JSON.parse(frame).find((candidate) => candidate.kind === kind);
          if (!item) return;
          socket.off('message', handleFrame);
          resolve({ item, at: performance.now() });
        });
      });
    const say = (text) => call(`/api/moods/${created.slug}/messages`, { text });

    /** Posts a mention and waits for the whole turn. Resolves with the milliseconds to its first token. */
    async function ask(text) {
      const [firstDelta, turnEnd, start] = [waitForItem('delta'), waitForItem('turn_ended'), performance.now()];
      await say(text);
      const { item } = await turnEnd;
      if (item.outcome !== 'reply') throw new Error(`The turn ended with outcome "${item.outcome}": ${item.text}`);
      return (await firstDelta).at - start;
    }
    return { ...created, say, ask };
  }

  return { url, pid, startMs, token, env, model, run, call, mood };
}
