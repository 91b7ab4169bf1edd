import { sendRequest } from './http.ts';

/** Calls a tool at /mcp with `token`, and resolves with the text of its result or error. */
export async function callTool(url, token, name, input = {}) {
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } };
  const headers = { accept: 'application/json, text/event-stream' };
  return (await sendRequest(url, 'POST', '/mcp', { token, body, headers })).json.result.content[0].text;
}
