// A Claude Code session: one long-running process, which receives one prompt per turn.

import { PassThrough } from 'node:stream';
import { type HookCallback, query, type SDKUserMessage } from '@anthropic-ai/claude-agent-sdk/core';
import { z } from 'zod';
import { getErrorMessage } from '../../../protocol/errors.ts';
import { toolsChangedMarker } from '../../../protocol/link/runner.ts';
import { findExitSignal } from '../../../system/exit-status.ts';
import { extendSandbox } from '../../../system/sandbox/sandbox.ts';
import { spawnProcess } from '../../../system/spawn-process.ts';
import { createMcpConnectionError, type HarnessResult, type SessionOpener, type TurnListener } from '../harness.ts';
import { createCostMeter } from './cost-meter.ts';
import { findMcpFailure } from './mcp-status.ts';
import { buildClaudeOptions } from './options.ts';
import { importOwnerSession } from './owner-sessions.ts';
import { ClaudeTurn } from './turn.ts';

const ToolInput = z.object({ file_path: z.string().optional(), notebook_path: z.string().optional() });

/** The hook may create a worktree, which can include a long set-up command. */
const changeHookTimeoutSeconds = 3600;

export const openClaudeSession: SessionOpener = async (launch, session, lookTools, signal) => {
  const deleteImportedSession = await importOwnerSession(launch, session);
  if (signal.aborted) await deleteImportedSession?.();
  signal.throwIfAborted();
  const prompts = new PassThrough({ objectMode: true });
  let stderr = '';
  let exitSignal: string | undefined;
  let currentTurn: { turn: ClaudeTurn; listener: TurnListener; finish(result: HarnessResult): void } | undefined;
  let exitMessage: string | undefined;

  const checkChange: HookCallback = async (input) => {
    const { file_path, notebook_path } = ToolInput.safeParse('tool_input' in input && input.tool_input).data ?? {};
    const permissionDecisionReason = await currentTurn?.listener.beforeChange(file_path ?? notebook_path);
    if (!permissionDecisionReason) return {};
    return {
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason },
    };
  };

  const refreshTools: HookCallback = async (input) => {
    if ('tool_response' in input && JSON.stringify(input.tool_response).includes(toolsChangedMarker))
      await messages.reconnectMcpServer('magenta');
    return {};
  };

  const messages = query({
    prompt: prompts,
    options: {
      ...buildClaudeOptions(launch, session, lookTools),
      hooks: {
        PreToolUse: [
          {
            matcher: 'Bash|Edit|MultiEdit|Write|NotebookEdit',
            timeout: changeHookTimeoutSeconds,
            hooks: [checkChange],
          },
        ],
        PostToolUse: [{ matcher: 'mcp__magenta__.*', hooks: [refreshTools] }],
      },
      spawnClaudeCodeProcess({ command, args, cwd, env }) {
        const sandbox = launch.sandbox && extendSandbox(launch.sandbox, { readPaths: [command] });
        const child = spawnProcess(command, args, { cwd, env, sandbox, detached: true });
        child.stderr.setEncoding('utf8').on('data', (text: string) => {
          if (stderr.length < 4000) stderr += text;
        });
        child.once('exit', (code, signalName) => {
          exitSignal = findExitSignal(code, signalName);
        });
        return child;
      },
    },
  });

  async function readMessages(): Promise<void> {
    const meterMessage = createCostMeter(messages, session !== undefined);
    for await (const message of messages) {
      const listener = currentTurn?.listener;
      meterMessage(message, (usd) => listener?.emit({ type: 'spent', usd }));
      if (currentTurn?.turn.handleMessage(message)) {
        currentTurn.finish(currentTurn.turn.getResult());
        currentTurn = undefined;
      } else if (!currentTurn && message.type === 'stream_event') {
        throw new Error('it started a turn of its own');
      }
    }
    throw new Error('it exited');
  }

  const ended = readMessages().catch((error) => {
    const cause = exitSignal ? `it was killed by ${exitSignal}` : getErrorMessage(error);
    exitMessage = `Claude Code ended during the turn: ${cause}\n${stderr}`.trim();
    currentTurn?.finish(currentTurn.turn.getResult(exitMessage));
  });

  let isInterrupted = false;

  /** Ends the current turn instead if control's tools are missing, or if it was interrupted during that check. */
  async function sendPrompt(message: SDKUserMessage): Promise<void> {
    isInterrupted = false;
    // The request fails only after the process has exited, and `ended` then has the cause.
    const cause = await findMcpFailure(messages).catch(() => undefined);
    if (cause === undefined && !isInterrupted) return void prompts.write(message);
    const text = cause === undefined ? '' : createMcpConnectionError(launch.mcp.url, cause).message;
    currentTurn?.finish({ end: 'failure', text });
    currentTurn = undefined;
  }

  return {
    ended,
    run: (action, prompt, listener) =>
      new Promise<HarnessResult>((finish) => {
        if (exitMessage) return finish({ end: 'failure', text: exitMessage });
        currentTurn = { turn: new ClaudeTurn(listener.emit), listener, finish };
        // Claude Code would attach any @file in a command. `client_composed` marks a prompt as literal text.
        const content = action === 'compact' ? `/compact ${prompt.replaceAll('@', '(at)')}` : prompt;
        void sendPrompt({
          type: 'user',
          message: { role: 'user', content },
          parent_tool_use_id: null,
          ...(action !== 'compact' && { client_composed: true }),
        });
      }).finally(deleteImportedSession),
    interrupt() {
      isInterrupted = true;
      // This fails only after the process has exited, which `ended` reports.
      messages.interrupt().catch(() => {});
    },
    close: () => messages.close(),
  };
};
