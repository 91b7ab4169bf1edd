// Measures the time from sending a post until the last reader receives it. Each server stores the post first.
import { createApiCaller, openSocket, startMagenta } from './support/magenta.ts';
import { startProsody } from './support/prosody.ts';
import { startRelay } from './support/relay.ts';
import { createRow, interleave } from './support/rows.ts';

/** Opens `readerCount` readers that emit `eventName`. Resolves with a sampler that times one post to all of them. */
async function createFanOutTimer(readerCount, openReader, eventName, post) {
  let pendingPost = { mark: 'none yet' };
  for (let readerIndex = 0; readerIndex < readerCount; readerIndex++) {
    (await openReader()).on(eventName, (bytes) => {
      if (bytes.includes(pendingPost.mark) && --pendingPost.waiting === 0) pendingPost.resolve(performance.now());
    });
  }
  return async (round) => {
    pendingPost = { mark: `(post ${round})`, waiting: readerCount, ...Promise.withResolvers() };
    const start = performance.now();
    const [end] = await Promise.all([
      pendingPost.promise,
      post(`The build is green again, have a look ${pendingPost.mark}`),
    ]);
    return end - start;
  };
}

export default async function (scope) {
  const magenta = await startMagenta(scope);
  const relay = await startRelay(scope);
  const callRelay = createApiCaller(scope, relay.url);
  const joinProsodyRoom = await startProsody(scope);

  const rows = [];
  for (const readerCount of [100, 1000]) {
    const { slug } = await magenta.call('/api/moods', { title: `Crowd of ${readerCount}` });
    const createWebSocketTimer = (url, post) =>
      createFanOutTimer(readerCount, () => openSocket(scope, url), 'message', post);
    const createProsodyTimer = async () =>
      createFanOutTimer(
        readerCount,
        async () => (await joinProsodyRoom(slug)).socket,
        'data',
        (await joinProsodyRoom(slug)).post,
      );
    const samplers = {
      ours: await createWebSocketTimer(`${magenta.url}/api/live?mood=${slug}`, (text) =>
        magenta.call(`/api/moods/${slug}/messages`, { text }),
      ),
      peer: joinProsodyRoom && (await createProsodyTimer()),
      floor: await createWebSocketTimer(`${relay.url}/${slug}`, (text) => callRelay(`/${slug}`, { text })),
    };
    const medians = await interleave(
      samplers,
      readerCount > 100 ? { rounds: 31, warmUp: 5 } : { rounds: 101, warmUp: 50 },
    );
    const note = joinProsodyRoom ? undefined : 'the peer was not measured, because Prosody is not installed.';
    const name = `Post to the last of ${readerCount.toLocaleString('en')} readers`;
    rows.push(createRow(name, 'ms', medians, { ofPeer: 0.33, ofFloor: 1.5, note }));
  }
  return rows;
}
