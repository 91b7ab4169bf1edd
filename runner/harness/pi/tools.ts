// Handles the requests of Pi's extension. MCP tools are proxied here too: Pi's own MCP client would also start the
// user's other servers, at any tier, and one of them could shadow control's.

import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { z } from 'zod';
import type { McpServer } from '../../../protocol/config/harness.ts';
import { getErrorMessage } from '../../../protocol/errors.ts';
import { version } from '../../../protocol/version.ts';
import { buildCommand } from '../../../system/spawn-process.ts';
import type { LookTool } from '../../look/tools.ts';
import { createMcpConnectionError, getMcpServers, type LaunchOptions, type TurnListener } from '../harness.ts';
import type { ExtensionRequest, ToolDeclaration } from './extension.ts';

export interface PiTools {
  declarations: ToolDeclaration[];
  /** Never rejects. */
  handleRequest(request: ExtensionRequest, listener: TurnListener): Promise<object>;
}

/** A tool may create a worktree, which can include a long set-up command. */
const toolTimeoutMs = 3_600_000;
const readOnlyTools = ['read', 'grep', 'find', 'ls'];

/** The file that Pi's `tool` is about to change, with `path` expanded as Pi does. */
function findChangedFile({ tool, input: { path } }: ExtensionRequest, home = ''): string | undefined {
  if (!['edit', 'write'].includes(tool) || typeof path !== 'string') return undefined;
  if (path.startsWith('file://')) return fileURLToPath(path);
  return path.startsWith('~/') ? join(home, path.slice(2)) : path;
}

/** The server runs in the Mood's directory, whose files it may load, so it is sandboxed like the harness. */
function createStdioTransport(
  server: Extract<McpServer, { command: string }>,
  { directory, env, sandbox }: LaunchOptions,
) {
  const { program, args } = buildCommand([server.command, ...server.args], { sandbox }, directory);
  return new StdioClientTransport({
    command: program,
    args,
    cwd: directory,
    env: { ...env, ...server.env },
    stderr: 'ignore',
  });
}

/** Connects to `server`, and returns its tools under the names that the model sees. */
async function connectServer(name: string, server: McpServer, launch: LaunchOptions, signal: AbortSignal) {
  const client = new Client({ name: 'magenta', version });
  signal.addEventListener('abort', () => void client.close());
  await client.connect(
    'url' in server
      ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } })
      : createStdioTransport(server, launch),
  );
  // A server without the `tools` capability need not implement `tools/list`.
  const { tools } = client.getServerCapabilities()?.tools ? await client.listTools() : { tools: [] };
  return tools.map((tool) => ({
    declaration: {
      name: `mcp__${name}__${tool.name}`,
      description: tool.description ?? '',
      parameters: tool.inputSchema,
    },
    run: (input: Record<string, unknown>) =>
      client.callTool({ name: tool.name, arguments: input }, undefined, { timeout: toolTimeoutMs }),
  }));
}

export async function connectTools(
  launch: LaunchOptions,
  lookTools: LookTool[],
  signal: AbortSignal,
): Promise<PiTools> {
  const { tier, env } = launch;
  const serverTools = await Promise.all(
    Object.entries(getMcpServers(launch)).map(([name, server]) =>
      connectServer(name, server, launch, signal).catch((error) => {
        // `fetch` puts the system's error in `cause`.
        throw name === 'magenta'
          ? createMcpConnectionError(launch.mcp.url, getErrorMessage(error?.cause ?? error))
          : error;
      }),
    ),
  );
  const tools = [
    ...lookTools.map(({ name, description, input, run }) => ({
      declaration: { name, description, parameters: z.toJSONSchema(input, { io: 'input' }) },
      run,
    })),
    ...serverTools.flat(),
  ];

  async function runTool({ tool, input }: ExtensionRequest): Promise<object> {
    const matchingTool = tools.find(({ declaration }) => declaration.name === tool);
    if (!matchingTool) throw new Error(`There is no tool "${tool}".`);
    const { content, isError } = await matchingTool.run(input);
    return { content, isError };
  }

  async function authorizeTool(request: ExtensionRequest, listener: TurnListener): Promise<object> {
    if (tier === 'look') return { refusal: 'This turn may look but not touch.' };
    return readOnlyTools.includes(request.tool)
      ? {}
      : { refusal: await listener.beforeChange(findChangedFile(request, env.HOME)) };
  }

  return {
    declarations: tools.map(({ declaration }) => declaration),
    handleRequest: (request, listener) =>
      request.action === 'run'
        ? runTool(request).catch((error) => ({
            content: [{ type: 'text', text: getErrorMessage(error) }],
            isError: true,
          }))
        : authorizeTool(request, listener).catch((error) => ({ refusal: getErrorMessage(error) })),
  };
}
