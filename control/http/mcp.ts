import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { getCausePolicy, isPluginRun } from '../../protocol/causes.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { version } from '../../protocol/version.ts';
import type { Caller } from '../access/callers.ts';
import { hasPermission } from '../access/permissions.ts';
import { findRunningTurn, type Turn } from '../record/turns.ts';
import type { PluginToolContext } from '../turns/plugin-tools.ts';
import { createPluginToolServer } from '../turns/plugin-tools.ts';
import { toPublicError } from './error-handler.ts';
import type { App } from './route.ts';
import { addRoute } from './route.ts';
import type { Tool } from './tool.ts';

/** Creates an MCP server with only the tools that `caller` has permission to use. */
function createToolServer(
  context: PluginToolContext,
  tools: Record<string, Tool>,
  caller: Caller,
  turn: Turn | undefined,
): McpServer {
  const server = new McpServer({ name: 'magenta', version });
  // An auxiliary turn only reads its prompt, so tool descriptions would waste tokens.
  const hasTools = !turn || getCausePolicy(turn.cause).tools !== 'none';
  const isInPluginMood = context.plugins.bindings.some(
    ({ agent, mood }) => agent === turn?.agent && mood === turn.mood,
  );
  for (const [name, { description, access, input, run }] of Object.entries(hasTools ? tools : {})) {
    if (!hasPermission(caller, access, context.config()) || (isInPluginMood && access === 'ask_for_tools')) continue;
    const annotations = { readOnlyHint: access === 'read' || access === 'read_wiki' };
    server.registerTool(name, { description, inputSchema: input, annotations }, async (args) => {
      const result = await (async () => run(args, caller))().catch((error) =>
        Promise.reject(toPublicError(error, context.log)),
      );
      if ('image' in result && Buffer.isBuffer(result.image))
        return { content: [{ type: 'image', data: result.image.toString('base64'), mimeType: 'image/webp' }] };
      return { content: [{ type: 'text', text: JSON.stringify(result) }] };
    });
  }
  return server;
}

/** Stateless Streamable HTTP: there are no sessions, so a restart of control breaks no client. */
export function addMcpRoutes(app: App, context: PluginToolContext, tools: Record<string, Tool>): void {
  addRoute(app, 'POST /mcp', async (request) => {
    // MCP no longer supports batches, and the SDK never responds to one that cancels its own request.
    if (Array.isArray(request.body)) throw new MagentaError('bad_request', 'Send one MCP message in each request.');
    const { caller } = request;
    const turn = caller.is === 'harness' ? findRunningTurn(context.record.sql, caller) : undefined;
    const server =
      turn && isPluginRun(turn.cause)
        ? createPluginToolServer(context, turn)
        : createToolServer(context, tools, caller, turn);
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const webRequest = new Request(`${request.origin}/mcp`, { method: 'POST', headers });
    return transport.handleRequest(webRequest, { parsedBody: request.body }).finally(() => server.close());
  });

  app.route({
    method: ['GET', 'DELETE'],
    url: '/mcp',
    config: { access: 'read' },
    schema: { hide: true },
    handler: (_, reply) => reply.code(405).header('allow', 'POST').send(),
  });
}
