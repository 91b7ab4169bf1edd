import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** Starts an HTTP proxy that records each request's target in `targets`, and forwards nothing. */
export async function startRecordingProxy() {
  const targets = [];
  const server = createServer((request, response) => {
    targets.push(request.url);
    response.writeHead(502).end();
  }).on('connect', (request, socket) => {
    targets.push(request.url);
    socket.on('error', () => {}).end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, targets, env: { HTTP_PROXY: url, http_proxy: url, HTTPS_PROXY: url, NODE_USE_ENV_PROXY: '1' } };
}
