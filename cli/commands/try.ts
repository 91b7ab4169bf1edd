// `magenta try`: serves a checkout's page against a running server. Vite runs in a child process, and only the proxy
// has the token.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { createProxyServer } from 'httpxy';
import { type Client, createClient } from '../../protocol/client/client.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { buildNoticePage, type ResponseTarget, sendPageResponse } from '../../system/relay.ts';
import { runProcess } from '../../system/run-process.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { scheduleExit, waitForStopSignal } from '../exit.ts';
import { printLine } from '../terminal.ts';

const viteFile = 'node_modules/vite/bin/vite.js';

function startVite(checkout: string, cancelSignal: AbortSignal): Promise<string> {
  const options = {
    cwd: checkout,
    env: { PATH: process.env.PATH },
    stderr: 'inherit',
    buffer: false,
    reject: false,
  } as const;
  const vite = runProcess(process.execPath, [viteFile, 'web', '--host', '127.0.0.1'], { ...options, cancelSignal });
  return new Promise((onStarted, onFailed) => {
    createInterface(vite.stdout).on('line', (line) => {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(stripVTControlCharacters(line))?.[0];
      if (url) onStarted(url);
    });
    void vite.then(() =>
      onFailed(new MagentaError('bad_request', "The checkout's Vite did not start. Its output is above.")),
    );
  });
}

/** Returns the Mood's highest port that no preview uses. */
async function getFreePreviewPort(client: Client, slug: string) {
  if (!existsSync((await client.mood(slug)).directory)) {
    throw new MagentaError(
      'bad_request',
      "--mood works only where the Mood's directory is: run this in the workbench, or leave it out.",
    );
  }
  const { ports, previews } = await client.previews(slug);
  const freePort = ports.findLast((_, slot) => !previews.some((preview) => preview.slot === slot));
  if (!freePort) throw new MagentaError('conflict', 'All previews of this Mood are in use. Stop one.');
  return freePort;
}

function createFrontendProxy(viteUrl: string, server: string, token: string) {
  const proxy = createProxyServer({ changeOrigin: true });
  function forwardRequest(request: IncomingMessage, destination: ResponseTarget, head?: Buffer): void {
    const { headers, url = '' } = request;
    // Rejects cross-origin requests, which would get the token. Behind a preview's host name, X-Forwarded-Host is the
    // origin.
    const isLoopbackHost = /^(localhost|127\.0\.0\.1):\d+$/.test(headers.host ?? '');
    if (
      !isLoopbackHost ||
      (headers.origin && URL.parse(headers.origin)?.host !== (headers['x-forwarded-host'] ?? headers.host))
    ) {
      sendPageResponse(destination, buildNoticePage(403, 'Refused', 'Only its own pages may send requests here.'));
      return;
    }
    const isApiRequest = /^\/(api|media)\//.test(url);
    const { origin, cookie, ...otherHeaders } = headers;
    request.headers = isApiRequest ? { ...otherHeaders, authorization: `Bearer ${token}` } : otherHeaders;
    const target = isApiRequest ? server : viteUrl;
    const forwarding =
      destination instanceof Socket
        ? proxy.ws(request, destination, { target }, head)
        : proxy.web(request, destination, { target });
    forwarding.catch(() =>
      sendPageResponse(destination, buildNoticePage(502, 'No answer', 'The server, or Vite, is not running.', true)),
    );
  }
  return createServer(forwardRequest).on('upgrade', (request, socket: Socket, head) =>
    forwardRequest(
      request,
      socket.on('error', () => socket.destroy()),
      head,
    ),
  );
}

export async function serveCheckout(
  directory: string,
  options: ConnectionOptions & { port?: number; mood?: string },
): Promise<void> {
  const checkout = resolve(directory);
  if (![viteFile, 'web/vite.config.ts'].every((file) => existsSync(join(checkout, file)))) {
    throw new MagentaError(
      'bad_request',
      `${checkout} is not a checkout of Magenta with its dependencies. Run \`npm ci\` there.`,
    );
  }
  const stopped = waitForStopSignal();
  const viteAbort = new AbortController();

  await withClient(options, async (client) => {
    const previewPort = options.mood ? await getFreePreviewPort(client, options.mood) : undefined;
    const { token } = await client.appendOnlyToken();
    try {
      const proxyServer = createFrontendProxy(await startVite(checkout, viteAbort.signal), client.server, token);
      await once(proxyServer.listen(previewPort?.port ?? options.port ?? 0, '127.0.0.1'), 'listening');
      const url = previewPort?.url ?? `http://127.0.0.1:${(proxyServer.address() as AddressInfo).port}/`;
      printLine(
        `This checkout's page is at ${url}moods/\nIt shows ${client.server}, and what you post there is real. It can change and remove nothing. Ctrl+C stops it.`,
      );
      await stopped;
    } finally {
      viteAbort.abort();
      await createClient(client.server, token).request('POST /api/logout');
    }
  });
  scheduleExit();
}
