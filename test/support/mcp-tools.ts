import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';

/** Returns a function that calls a tool at /mcp with `token`, and resolves with its parsed result. */
export async function connectTools(bare, token) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: token ? { authorization: `Bearer ${token}` } : {} };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', bare.url), { requestInit }));
  onTestFinished(() => client.close());
  return async (name, input = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    return JSON.parse(content[0].text);
  };
}
