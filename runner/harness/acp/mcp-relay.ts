// ACP does not report whether an agent connected to an MCP server. So the agent reaches control's server through this
// loopback relay, which observes the result.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createProxyServer } from 'httpxy';
import { getErrorMessage } from '../../../protocol/errors.ts';
import { createMcpConnectionError } from '../harness.ts';

export interface McpRelay {
  url: string;
  /** Throws, with the latest cause, unless control has accepted one of the agent's requests. */
  assertConnected(): void;
}

/** Forwards each request to `controlUrl`, and adds no credential. It closes when `signal` is aborted. */
export async function startMcpRelay(controlUrl: string, signal: AbortSignal): Promise<McpRelay> {
  let isConnected = false;
  let failureCause = 'The agent sent it no request.';
  const proxy = createProxyServer({ target: controlUrl, ignorePath: true, changeOrigin: true, agent: false });
  proxy.on('proxyRes', ({ statusCode }, { method }) => {
    if (method !== 'POST') return;
    if (statusCode === 200) isConnected = true;
    else failureCause = `It responded with HTTP status ${statusCode}.`;
  });
  const server = createServer((request, response) => {
    proxy.web(request, response).catch((error) => {
      failureCause = getErrorMessage(error);
      response.destroy();
    });
  });
  signal.throwIfAborted();
  await once(server.listen({ host: '127.0.0.1', port: 0, signal }), 'listening', { signal });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    assertConnected() {
      if (!isConnected) throw createMcpConnectionError(controlUrl, failureCause);
    },
  };
}
