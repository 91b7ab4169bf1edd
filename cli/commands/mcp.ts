// `magenta mcp`: forwards MCP messages unchanged between stdio and the server's /mcp endpoint.
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode, isJSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { getErrorMessage } from '../../protocol/errors.ts';
import { type ConnectionOptions, resolveConnection, withClient } from '../connection.ts';

export async function runMcpBridge(options: ConnectionOptions): Promise<void> {
  const { server } = resolveConnection(options);
  // Signs in, if the server requires that for reading.
  await withClient({ ...options, server }, (client) => client.moods());

  const stdioTransport = new StdioServerTransport();
  const httpTransport = new StreamableHTTPClientTransport(new URL('/mcp', server), {
    // Reads the token on each request, since the owner's token changes at a restart.
    fetch(url, init) {
      const headers = new Headers(init?.headers);
      const { token } = resolveConnection({ ...options, server });
      if (token) headers.set('authorization', `Bearer ${token}`);
      return fetch(url, { ...init, headers, redirect: 'error' });
    },
  });
  httpTransport.onmessage = (message) => void stdioTransport.send(message);
  stdioTransport.onerror = (error) => console.error(`magenta: an input line is not an MCP message: ${error.message}`);
  stdioTransport.onmessage = (message) =>
    void httpTransport.send(message).catch((cause) => {
      if (!isJSONRPCRequest(message)) return;
      const error = {
        code: ErrorCode.InternalError,
        message: `Magenta at ${server} did not answer: ${getErrorMessage(cause)}`,
      };
      void stdioTransport.send({ jsonrpc: '2.0', id: message.id, error });
    });
  await httpTransport.start();
  await stdioTransport.start();
}
