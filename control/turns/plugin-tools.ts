// The MCP server of a plug-in's run.

import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { defaultHarness, harnessCapabilities } from '../../protocol/config/harness.ts';
import { toolsChangedMarker } from '../../protocol/link/runner.ts';
import type { PluginToolResult } from '../../protocol/plugin/plugin.ts';
import { version } from '../../protocol/version.ts';
import type { Context } from '../context.ts';
import type { Plugins } from '../plugins/plugins.ts';
import { findTurnById, type Turn } from '../record/turns.ts';
import { resolveSettings } from '../settings/settings.ts';
import { quoteJson } from './prompt.ts';
import { getTurnState } from './turn-lifecycle.ts';
import type { TurnSupervisor } from './turn-supervisor.ts';

export interface PluginToolContext extends Context {
  plugins: Pick<Plugins, 'bindings' | 'findPluginForTurn' | 'callTool'>;
  turns: Pick<TurnSupervisor, 'stopTurn'>;
}

const runEndedResult: PluginToolResult = { error: true, output: { error: 'This run is over.' } };

/** Serves only the plug-in's tools, because a run could publish anything that it read in the record or in files. */
export function createPluginToolServer(context: PluginToolContext, turn: Turn): Server {
  const { plugins, record, turns } = context;
  const { harness = defaultHarness } = resolveSettings(context, turn.agent, turn.mood);
  const { listsToolsOnce } = harnessCapabilities[harness];
  const server = new Server({ name: 'magenta', version }, { capabilities: { tools: {} } });
  const listTools = () => plugins.findPluginForTurn(turn)?.listTools(listsToolsOnce) ?? [];
  const joinToolNames = () => `${listTools().map(({ name }) => name)}`;

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: listTools().map(({ name, description, input }) => ({
      name,
      description,
      inputSchema: { ...z.toJSONSchema(input, { io: 'input' }), type: 'object' },
    })),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const previousToolNames = joinToolNames();
    const isRunning = getTurnState(turn) === 'running';
    const { output, error, stop } =
      (isRunning ? await plugins.callTool(turn, params.name, params.arguments ?? {}) : undefined) ?? runEndedResult;
    if (stop) {
      await record.write((tx) => {
        const currentTurn = findTurnById(tx, turn.id);
        if (currentTurn && getTurnState(currentTurn) === 'running')
          turns.stopTurn(tx, currentTurn, turn.agent, 'plugin');
      });
    }
    const markers = joinToolNames() === previousToolNames ? [] : [toolsChangedMarker];
    const texts = [quoteJson(record.redactor.redactValue(output)), ...markers];
    return { isError: error, content: texts.map((text) => ({ type: 'text', text })) };
  });
  return server;
}
