// A real Bluesky network with no outbound access: a PDS, a PLC directory and an AppView. `.ci/bluesky` installs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, globSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { AtpAgent, RichText } from '@atproto/api';
import { afterAll, onTestFinished } from 'vitest';
import { startSocketRelay } from '../host-relay.ts';
import { requirePrograms } from '../programs.ts';

const cacheDirectory = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'magenta-bluesky');
const [postgres] = globSync('/usr/lib/postgresql/*/bin');
const loopback = { host: '127.0.0.1', port: 0 };

/** A proxy to the PDS. It records each call, and lets a test drop, delay or replace a response. */
async function startPdsProxy(socketPath) {
  const proxy = { calls: [], interceptors: new Map() };
  const forward = async ({ method, url: path, headers }, body) => {
    const [upstreamResponse] = await once(
      request({ socketPath, method, path, headers, agent: false }).end(body),
      'response',
    );
    return {
      status: upstreamResponse.statusCode,
      headers: upstreamResponse.headers,
      body: await buffer(upstreamResponse),
    };
  };
  proxy.server = createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    const methodName = incoming.url.split('?')[0].split('.').at(-1);
    proxy.calls.push(methodName);
    const interceptor = proxy.interceptors.get(methodName) ?? ((send) => send());
    const upstreamResponse = await buffer(incoming)
      .then((body) => interceptor(() => forward(incoming, body)))
      .catch(() => undefined);
    if (upstreamResponse)
      response.writeHead(upstreamResponse.status, upstreamResponse.headers).end(upstreamResponse.body);
    else response.destroy();
  });
  await once(proxy.server.listen(loopback), 'listening');
  return proxy;
}

async function startNetwork() {
  const root = mkdtempSync(join(tmpdir(), 'magenta-bluesky-'));
  chmodSync(root, 0o755);
  const proxy = await startPdsProxy(join(root, 'pds.sock'));
  const plc = await startSocketRelay(loopback, { path: join(root, 'plc.sock') });
  // The PDS has the same port inside the namespace, because DID documents contain it.
  const pdsPort = proxy.server.address().port;
  // When this process exits, every process in the namespaces is killed.
  const isolationArguments =
    '--pdeathsig KILL unshare --net --ipc --pid --fork --mount-proc --kill-child tini --'.split(' ');
  const entryPoint = fileURLToPath(new URL('bluesky-network.ts', import.meta.url));
  const child = spawn(
    'setpriv',
    [
      ...isolationArguments,
      process.execPath,
      entryPoint,
      JSON.stringify({ root, cache: cacheDirectory, postgres, pdsPort }),
    ],
    {
      env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', HOME: root, TMPDIR: root },
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  const closed = once(child, 'close');
  let output = '';
  const ready = new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
        if (/^ready$/m.test(output)) resolve();
      });
    }
    closed.then(() => reject(new Error(`The Bluesky network exited before it was ready:\n${output}`)));
  });

  async function sendCommand(...parts) {
    const commandRequest = request({ socketPath: join(root, 'commands.sock'), method: 'POST', agent: false });
    const [upstreamResponse] = await once(commandRequest.end(JSON.stringify(parts)), 'response');
    upstreamResponse.resume();
  }

  let accountCount = 0;
  const network = {
    ready,
    service: `http://localhost:${pdsPort}`,
    plc: `http://127.0.0.1:${plc.address().port}`,
    /** Counts the calls of an XRPC method. `methodName` is the last segment of its NSID. */
    countCalls: (methodName) => proxy.calls.filter((name) => name === methodName).length,
    /**
     * `interceptor(send)` handles `methodName` until the test ends. If it returns undefined, the socket is destroyed.
     */
    intercept(methodName, interceptor) {
      proxy.interceptors.set(methodName, interceptor);
      const restore = () => void proxy.interceptors.delete(methodName);
      onTestFinished(restore);
      return restore;
    },
    /** Resolves when the AppView has indexed every write. */
    waitForIndexing: () => sendCommand('waitForIndexing'),
    /** Sets the PDS `endpoint` in the DID document of `did`. */
    setPdsEndpoint: (did, endpoint) => sendCommand('setPdsEndpoint', did, endpoint),
    /** Creates an account, and logs Bluesky's own client in to it. */
    async createAccount(name, profile = {}) {
      const [handle, password] = [`${name}${++accountCount}.test`, `password-of-${name}-${accountCount}`];
      const agent = new AtpAgent({ service: network.service });
      await agent.createAccount({ handle, password, email: `${handle}@test.com` });
      await agent.upsertProfile(() => profile);
      await network.waitForIndexing();
      return {
        agent,
        handle,
        did: agent.did,
        login: { service: network.service, handle, password },
        /** Creates a post. `parent` is an earlier result of this method. */
        async createPost(text, parent, extraFields = {}) {
          const richText = new RichText({ text });
          await richText.detectFacets(agent);
          const reply = parent && { root: parent.root, parent: { uri: parent.uri, cid: parent.cid } };
          const { uri, cid } = await agent.post({
            text,
            facets: richText.facets,
            ...(reply && { reply }),
            ...extraFields,
          });
          await network.waitForIndexing();
          return { uri, cid, root: parent?.root ?? { uri, cid } };
        },
        /** Lists the account's records in `collection`, oldest first. */
        listRecords: async (collection = 'app.bsky.feed.post') =>
          (await agent.com.atproto.repo.listRecords({ repo: agent.did, collection, reverse: true })).data.records,
      };
    },
    async close() {
      proxy.server.closeAllConnections();
      proxy.server.close();
      plc.close();
      child.kill('SIGKILL');
      await closed;
      rmSync(root, { recursive: true, force: true, maxRetries: 10 });
    },
  };
  return network;
}

/** Call it at the top level of a test file. Returns a function that starts the file's network on first use. */
export function createSharedNetwork() {
  let networkPromise: ReturnType<typeof startNetwork>;
  afterAll(async () => (await networkPromise)?.close());
  return async () => {
    const isInstalled =
      postgres && existsSync(join(cacheDirectory, 'node_modules/@atproto/dev-env')) && process.getuid() === 0;
    requirePrograms(
      'ip',
      'redis-server',
      'tini',
      'unshare',
      ...(isInstalled ? [] : ['root, and what .ci/bluesky installs']),
    );
    networkPromise ??= startNetwork();
    const network = await networkPromise;
    await network.ready;
    return network;
  };
}
