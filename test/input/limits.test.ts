// Tests each documented limit on a real server with a small heap. An oversized body is refused before it is fully sent.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { importLimits } from '../../protocol/api/import-limits.ts';
import { watchLimits } from '../../protocol/api/watches.ts';
import { limits } from '../../protocol/limits.ts';
import { openLiveSocket } from '../support/conversation.ts';
import { sendRequest } from '../support/http.ts';
import { mainFile, spawnServer } from '../support/magenta.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

const heapMb = 128;
/** Buffers and images are allocated outside the heap, so the resident set size is checked too. */
const residentMb = 500;
/** Reaching the default values would take minutes, so the server runs with these. */
const loweredLimits = { moods: 3, threads: limits.threadDepth + 2, readers: 20 };
/** These limits need elapsed time or a wiki, and are covered by the tests of their features. */
const limitsTestedElsewhere = ['loginLinkMinutes', 'readerBacklogBytes', 'deployLogBytes'];

async function startLimitedServer() {
  const root = createTempDirectory();
  const module = JSON.stringify(new URL('../../protocol/limits.ts', import.meta.url));
  writeFiles(root, {
    'home/magenta.yaml': 'people: [{ name: ada, admin: true, trusted: true }]',
    'lower.mjs': `Object.assign((await import(${module})).limits, ${JSON.stringify(loweredLimits)});`,
  });
  const nodeArgs = [`--max-old-space-size=${heapMb}`, '--import', join(root, 'lower.mjs')];
  const upArgs = [mainFile, 'up', '--port', '0', '--home', join(root, 'home')];
  const { url, child } = await spawnServer(process.execPath, [...nodeArgs, ...upArgs], createBareEnvironment(root));
  return { url, child, token: JSON.parse(readFileSync(join(root, 'home/server.json'), 'utf8')).token };
}

/** Creates a 1 × 1 PNG whose header declares a width and height of `sidePixels`. */
async function createPngWithDeclaredSize(sidePixels) {
  const png = await sharp({ create: { width: 1, height: 1, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  for (const offset of [16, 20]) png.writeUInt32BE(sidePixels, offset);
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
  return png;
}

test('each limit refuses input that exceeds it, and the server stays within its memory bound', async () => {
  const { url, child, token } = await startLimitedServer();
  const callApi = (path, body, headers) =>
    sendRequest(url, body ? 'POST' : 'GET', `/api${path}`, { token, body, headers });
  const expectRefusal = async (response, pattern) => {
    const { status, content } = await response;
    expect([Math.floor(status / 100), content]).toEqual([4, expect.stringMatching(pattern)]);
  };
  async function expectRefusalAfter(count, send, pattern) {
    for (let index = 0; index < count; index++) expect(await send(index)).toMatchObject({ status: 200 });
    await expectRefusal(send(count), pattern);
  }
  async function expectRateLimit(maxCount, send) {
    const responses = await Promise.all(Array.from({ length: 2 * maxCount + 1 }, send));
    expect(responses.find(({ status }) => status === 429)?.headers).toHaveProperty('retry-after');
  }
  const buildOversizedText = (limit) => 'x'.repeat(limit + 1);
  const binaryHeaders = { 'content-type': 'application/octet-stream' };
  await callApi('/moods', { title: 'a' });
  const post = (await callApi('/moods/a/messages', { text: 'x'.repeat(limits.postCharacters) })).json;
  const entry = { id: 'a', at: 0, author: 'ada', text: '', kind: 'thought' };

  async function expectTruncation(fields, limit) {
    await callApi('/moods/a/history', {
      entries: [{ ...entry, ...fields, id: fields.kind, text: buildOversizedText(limit) }],
    });
    expect((await callApi(`/moods/a/events?kinds=${fields.kind}`)).json.events[0].text).toHaveLength(limit);
  }

  /** A `content-length` of 1 TB is refused before the body is sent. An unbounded body is aborted soon after `limit`. */
  async function expectBodyLimit(path, limit, type = 'application/json') {
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const openRequest = (extraHeaders) =>
      request(url + path, { method: 'POST', agent: false, headers: { ...headers, ...extraHeaders } }).on(
        'error',
        () => {},
      );
    const declaredRequest = openRequest({ 'content-length': 1e12 });
    declaredRequest.flushHeaders();
    expect((await once(declaredRequest, 'response'))[0].statusCode, path).toBe(413);
    declaredRequest.destroy();
    const streamedRequest = openRequest().on('response', () => streamedRequest.destroy());
    const closed = new Promise((resolve) => streamedRequest.on('close', resolve));
    const chunk = Buffer.alloc(2 ** 18, '[');
    for (let sentBytes = 0; !streamedRequest.destroyed; sentBytes += chunk.length) {
      expect(sentBytes, path).toBeLessThan(limit + 64 * 2 ** 20);
      await Promise.race([closed, new Promise((resolve) => streamedRequest.write(chunk, () => setImmediate(resolve)))]);
    }
  }

  const cases = {
    postCharacters: () =>
      expectRefusal(callApi('/moods/a/messages', { text: buildOversizedText(limits.postCharacters) }), /20,?000/),
    titleCharacters: () =>
      expectRefusal(callApi('/moods', { title: buildOversizedText(limits.titleCharacters) }), /200/),
    toolResultCharacters: () =>
      expectTruncation({ kind: 'tool_result', call: 'c', error: false }, limits.toolResultCharacters),
    agentTextCharacters: () => expectTruncation({ kind: 'thought' }, limits.agentTextCharacters),
    searchCharacters: () => expectRefusal(callApi(`/search?q=${buildOversizedText(limits.searchCharacters)}`), /500/),
    eventsPerPage: () => expectRefusal(callApi(`/moods/a/events?limit=${limits.eventsPerPage + 1}`), /1,?000/),
    moods: () =>
      expectRefusalAfter(
        loweredLimits.moods - 1,
        (index) => callApi('/moods', { title: `m${index}` }),
        /at most 3 Moods/,
      ),
    threadDepth: () =>
      expectRefusalAfter(
        limits.threadDepth,
        (depth) => callApi(`/moods/a${'.t'.repeat(depth)}/threads`, { title: 't' }),
        /12 deep/,
      ),
    threads: () =>
      expectRefusalAfter(2, (index) => callApi('/moods/a/threads', { title: `u${index}` }), /at most 14 threads/),
    attachments: () =>
      expectRefusal(callApi('/moods/a/messages', { attachments: [...buildOversizedText(limits.attachments)] }), /10/),
    mediaBytes: () => expectBodyLimit('/api/media', limits.mediaBytes, binaryHeaders['content-type']),
    async imagePixels() {
      for (const sidePixels of [10_001, 60_000])
        await expectRefusal(
          callApi('/media', await createPngWithDeclaredSize(sidePixels), binaryHeaders),
          /megapixels/,
        );
    },
    reactionsPerMessage: () =>
      expectRefusalAfter(
        limits.reactionsPerMessage,
        (index) => callApi(`/events/${post.id}/reactions`, { emoji: String.fromCodePoint(0x1f600 + index) }),
        /50 distinct emoji/,
      ),
    async readerSentBytes() {
      for (const path of ['/api/live', '/api/status/live']) {
        const socket = new WebSocket(url + path).on('error', () => {});
        await once(socket, 'open');
        socket.send(buildOversizedText(limits.readerSentBytes), { fin: false });
        await new Promise((resolve) => socket.on('close', resolve));
      }
    },
    async readers() {
      // The keeper has one socket.
      for (let count = 1; count < loweredLimits.readers; count++) await openLiveSocket(url, {});
      await expect(openLiveSocket(url, {})).rejects.toThrow('429');
      await expect(once(new WebSocket(`${url}/api/status/live`), 'open')).rejects.toThrow('429');
    },

    'posts in a minute': () => expectRateLimit(20, () => callApi('/moods/m0/messages', { text: 'Again' })),
    'files in a minute': () => expectRateLimit(60, () => callApi('/media', Buffer.from('No picture'), binaryHeaders)),
    'sign-in requests in a minute': () => expectRateLimit(120, () => callApi('/login/peek', { code: 'none' })),

    'any other body': () => expectBodyLimit('/api/moods', 2 ** 20),
    'a call of a tool': () => expectBodyLimit('/mcp', 2 ** 20),
    'a webhook delivery': () => expectBodyLimit('/api/hooks/github', 2 * 2 ** 20),
    "a batch's bytes": () => expectBodyLimit('/api/moods/a/history', importLimits.batchBytes),
    "a batch's entries": () =>
      expectRefusal(callApi('/moods/a/history', { entries: Array(importLimits.batchEntries + 1).fill(entry) }), /500/),
    'a batch of only invalid entries': () =>
      expectRefusal(callApi('/moods/a/history', { entries: Array(1_000_000).fill({}) }), /500/),
    'a list of only invalid items': () =>
      expectRefusal(callApi('/moods/a/messages', { attachments: Array(500_000).fill(0) }), /./),
    nesting: () => expectRefusal(callApi('/moods/a/messages', `${'['.repeat(500_000)}${']'.repeat(500_000)}`), /./),
    "a watch's length": () =>
      expectRefusal(callApi('/moods/a/watches', { what: buildOversizedText(watchLimits.characters) }), /2,?000/),
    "a schedule's interval": () =>
      expectRefusal(callApi('/moods/a/watches', { what: '*/14 * * * * Look' }), /15 minutes/),
    'watches in a Mood': () =>
      expectRefusalAfter(
        watchLimits.perMood,
        (index) => callApi('/moods/a/watches', { what: `${index} 3 1 1 * Look` }),
        /50/,
      ),
  };
  expect(Object.keys(limits).filter((name) => !(name in cases) && !limitsTestedElsewhere.includes(name))).toEqual([]);
  for (const [name, runCase] of Object.entries(cases))
    await runCase().catch((error) => Promise.reject(new Error(`${name}: ${error.message}`, { cause: error })));

  expect((await callApi('/moods/a/rename', { title: 'Still here' })).status).toBe(200);
  if (process.platform !== 'linux') return;
  const [, peakKb] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'));
  expect(peakKb / 1024).toBeLessThan(residentMb);
});
