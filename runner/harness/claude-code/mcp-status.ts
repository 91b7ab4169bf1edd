import { setTimeout as sleep } from 'node:timers/promises';
import type { Query } from '@anthropic-ai/claude-agent-sdk/core';

const pollIntervalMs = 10;

/**
 * Waits until Claude Code has connected to control's MCP server or has given up, and returns the cause in that case.
 * It would otherwise run the turn without the server's tools. Its own MCP_TIMEOUT bounds the wait.
 */
export async function findMcpFailure(claude: Query): Promise<string | undefined> {
  for (;;) {
    const server = (await claude.mcpServerStatus()).find(({ name }) => name === 'magenta');
    const status = server?.status ?? 'absent';
    if (status === 'connected') return undefined;
    if (status !== 'pending') return server?.error ?? `Its status in Claude Code is "${status}".`;
    await sleep(pollIntervalMs);
  }
}
