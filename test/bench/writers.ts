// Measures the posts stored per second, when each of 64 writers posts again as soon as it receives a response.
import { Client } from 'undici';
import { openSocket, startMagenta } from './support/magenta.ts';
import { startProsody } from './support/prosody.ts';
import { startRelay } from './support/relay.ts';
import { createRow, interleave, measureTime } from './support/rows.ts';

const writerCount = 64;
const text = 'The build is green again, so have a look when you can.';

/** `openWriter` returns one writer's post function. Resolves with a sampler that measures posts per second. */
async function createThroughputSampler(openWriter, postsPerWriter) {
  const writers = [];
  while (writers.length < writerCount) writers.push(await openWriter(writers.length));
  async function writePosts(post) {
    for (let postCount = 0; postCount < postsPerWriter; postCount++) await post();
  }
  return async () =>
    (writerCount * postsPerWriter * 1000) / (await measureTime(() => Promise.all(writers.map(writePosts))));
}

/** Uses undici, since Node's HTTP client would use more CPU than the server does. */
function createHttpWriter(scope, url, path, token) {
  const client = new Client(url);
  scope.defer(() => client.destroy());
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
  return async () => {
    const { statusCode, body } = await client.request({
      method: 'POST',
      path,
      headers,
      body: JSON.stringify({ text }),
    });
    const responseText = await body.text();
    if (statusCode !== 200) throw new Error(`${path} returned status ${statusCode}: ${responseText}`);
  };
}

export default async function (scope) {
  const magenta = await startMagenta(scope, {
    agents: [{ name: 'magent' }],
    settings: { listening: 'mentions', summaries: false },
  });
  const relay = await startRelay(scope);
  const joinProsodyRoom = await startProsody(scope);

  async function measureThroughput(name, getRoomName, postsPerWriter, hasReaders) {
    for (const title of new Set(Array.from({ length: writerCount }, (_, writerIndex) => getRoomName(writerIndex))))
      await magenta.call('/api/moods', { title });
    async function openMagentaWriter(writerIndex) {
      if (hasReaders) await openSocket(scope, `${magenta.url}/api/live?mood=${getRoomName(writerIndex)}`);
      return createHttpWriter(scope, magenta.url, `/api/moods/${getRoomName(writerIndex)}/messages`, magenta.token);
    }
    async function openRelayWriter(writerIndex) {
      if (hasReaders) await openSocket(scope, `${relay.url}/${getRoomName(writerIndex)}`);
      return createHttpWriter(scope, relay.url, `/${getRoomName(writerIndex)}`);
    }
    async function openProsodyWriter(writerIndex) {
      const { socket, post } = await joinProsodyRoom(getRoomName(writerIndex));
      // A room acknowledges a post by broadcasting it, after archiving it.
      const writerText = `${text} (${writerIndex})`;
      let [resolvePost, tail] = [undefined, ''];
      socket.on('data', (bytes) => {
        const received = tail + bytes;
        tail = received.slice(1 - writerText.length);
        if (received.includes(writerText)) resolvePost();
      });
      return () =>
        new Promise((resolve) => {
          resolvePost = resolve;
          post(writerText);
        });
    }
    const samplers = {
      ours: await createThroughputSampler(openMagentaWriter, postsPerWriter),
      peer: joinProsodyRoom && (await createThroughputSampler(openProsodyWriter, postsPerWriter)),
      floor: await createThroughputSampler(openRelayWriter, postsPerWriter),
    };
    return createRow(name, 'posts/s', await interleave(samplers, { rounds: 5 }), { timesPeer: 2 });
  }

  return [
    await measureThroughput(
      'Durable posts, 64 writers each alone in a Mood',
      (writerIndex) => `room-${writerIndex}`,
      50,
      false,
    ),
    await measureThroughput('Durable posts, 64 writers who all read one Mood', () => 'hall', 3, true),
  ];
}
