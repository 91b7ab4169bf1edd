// Runs inside Pi. It registers the runner's tools, and requests the runner's permission before each of Pi's own. In RPC
// mode an extension reaches its client only through a dialog, so each request is sent as one.
import { readFileSync } from 'node:fs';

export const dialogTitle = 'magenta';
export const toolsVariable = 'MAGENTA_PI_TOOLS';

export interface ToolDeclaration {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

/** The response to `run` is an MCP result, and the response to `allow` is `{ refusal? }`. */
export interface ExtensionRequest {
  action: 'run' | 'allow';
  tool: string;
  input: Record<string, unknown>;
}

/** The subset of Pi's extension API that is used here. Pi is not a dependency, so its types cannot be imported. */
interface ExtensionContext {
  ui: { input(title: string, placeholder: string, options: { signal?: AbortSignal }): Promise<string | undefined> };
  signal?: AbortSignal;
}
type Execute = (
  id: string,
  input: ExtensionRequest['input'],
  signal: unknown,
  update: unknown,
  context: ExtensionContext,
) => unknown;
interface Pi {
  registerTool(tool: ToolDeclaration & { label: string; execute: Execute }): void;
  on(
    name: 'tool_call',
    handle: (call: { toolName: string; input: ExtensionRequest['input'] }, context: ExtensionContext) => unknown,
  ): void;
  on(name: 'cache_warming_decision', handle: () => unknown): void;
}

async function sendRequest(
  request: ExtensionRequest,
  { ui, signal }: ExtensionContext,
): Promise<Record<string, unknown>> {
  const response = await ui.input(dialogTitle, JSON.stringify(request), { signal });
  if (response === undefined) throw new Error('The turn was stopped.');
  return JSON.parse(response);
}

export default function registerExtension(pi: Pi): void {
  const tools: ToolDeclaration[] = JSON.parse(readFileSync(process.env[toolsVariable] ?? '', 'utf8'));
  for (const tool of tools) {
    pi.registerTool({
      ...tool,
      label: tool.name,
      execute: (_id, input, _signal, _update, context) =>
        sendRequest({ action: 'run', tool: tool.name, input }, context),
    });
  }
  pi.on('tool_call', async ({ toolName, input }, context) => {
    if (tools.some(({ name }) => name === toolName)) return undefined;
    const { refusal } = await sendRequest({ action: 'allow', tool: toolName, input }, context);
    return refusal ? { block: true, reason: refusal } : undefined;
  });
  // Cache warming would call the model between turns, unreported and unmetered.
  pi.on('cache_warming_decision', () => ({ action: 'stop' }));
}
