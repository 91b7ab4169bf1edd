// Claude Code's options for each tier.
import { createSdkMcpServer, type Options, tool } from '@anthropic-ai/claude-agent-sdk/core';
import type { TurnJob } from '../../../protocol/link/runner.ts';
import type { LookTool } from '../../look/tools.ts';
import type { LaunchOptions } from '../harness.ts';

export const lookToolPrefix = 'mcp__look__';

/** These tools wait for terminal input, change the directory, reach other sessions, or continue after the turn. */
const disallowedTools = [
  ...['AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode', 'EnterWorktree', 'ExitWorktree', 'ListAgents', 'SendMessage'],
  ...['CronCreate', 'CronDelete', 'CronList', 'ScheduleWakeup', 'Monitor', 'Workflow', 'RemoteTrigger'],
];

function buildFullOptions({ instructions, moodHooks, mcpServers }: LaunchOptions): Options {
  return {
    // Without `snapshot: false`, a resumed session would keep its first instructions for ever.
    systemPrompt: { type: 'preset', preset: 'claude_code', append: instructions, snapshot: false },
    disallowedTools,
    mcpServers: Object.fromEntries(
      Object.entries(mcpServers).map(([name, server]) => [
        name,
        'url' in server ? { type: 'http', ...server } : server,
      ]),
    ),
    // The mode that bypasses permissions is refused as root.
    permissionMode: 'default',
    canUseTool: async (_, input) => ({ behavior: 'allow', updatedInput: input }),
    ...(moodHooks && { settingSources: ['project', 'local'], strictMcpConfig: false }),
  };
}

/**
 * Disables Claude Code's own tools: its Grep and Glob can search ignored files, and it cannot detect a private key by
 * content. `lookTools` are aliased to their names.
 */
function buildLookOptions({ instructions, directory }: LaunchOptions, lookTools: LookTool[]): Options {
  const tools = lookTools.map(({ name, description, input, run }) => tool(name, description, input.shape, run));
  return {
    systemPrompt: {
      type: 'custom',
      prompt: `${instructions}\n\nThis Mood's directory is ${directory}.`,
      snapshot: false,
    },
    tools: [],
    mcpServers: { look: createSdkMcpServer({ name: 'look', tools, alwaysLoad: true }) },
    toolAliases: Object.fromEntries(lookTools.map(({ name }) => [name, lookToolPrefix + name])),
    allowedTools: ['mcp__look', 'mcp__magenta'],
    permissionMode: 'dontAsk',
    extraArgs: { restricted: null },
    env: { CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1' },
  };
}

export function buildClaudeOptions(launch: LaunchOptions, session: TurnJob['session'], lookTools: LookTool[]): Options {
  const tierOptions = launch.tier === 'full' ? buildFullOptions(launch) : buildLookOptions(launch, lookTools);
  const headers = { authorization: `Bearer ${launch.mcp.token}` };
  return {
    cwd: launch.directory,
    model: launch.model,
    effort: launch.effort,
    resume: session?.id,
    forkSession: session?.fork,
    resumeSessionAt: session?.checkpoint,
    includePartialMessages: true,
    settingSources: [],
    strictMcpConfig: true,
    ...tierOptions,
    mcpServers: {
      magenta: { type: 'http', url: launch.mcp.url, headers, alwaysLoad: true },
      ...tierOptions.mcpServers,
    },
    extraArgs: { 'thinking-display': 'summarized', ...tierOptions.extraArgs },
    env: {
      ...launch.env,
      DISABLE_AUTOUPDATER: '1',
      // A claude.ai login would bring the connectors of its account, such as its mail.
      ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
      // Only the state "idle" marks the end of a turn, which can have several results.
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
      // A background task would call the model after the turn, unreported and unmetered.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // Automatic memory would outlive an erasure, and would carry what a full turn has read to a look.
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      ...tierOptions.env,
    },
  };
}
