// Converts Claude Code's messages during one turn into harness events and a result.
import type {
  SDKAPIRetryMessage,
  SDKAssistantMessage,
  SDKMessage,
  SDKPartialAssistantMessage,
  SDKResultMessage,
  SDKUserMessage,
} from '@anthropic-ai/claude-agent-sdk/core';
import { z } from 'zod';
import type { Usage } from '../../../protocol/events.ts';
import { controlToolPrefix, type HarnessEvent, type HarnessResult } from '../harness.ts';
import { lookToolPrefix } from './options.ts';

const signInHint =
  'Give the agent model credentials: set ANTHROPIC_API_KEY (or CLAUDE_CODE_OAUTH_TOKEN) and start Magenta again, ' +
  "put one in the agent's `env` in magenta.yaml, or sign in to Claude Code on this machine with `claude auth login`.";

/** The usage of one result. The SDK's types lack this field, and have only totals over resumes and forks. */
const ResultUsage = z.object({
  model_usage_since_last_result: z.record(
    z.string(),
    z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      cacheReadInputTokens: z.number(),
      cacheCreationInputTokens: z.number(),
      costUSD: z.number(),
      costBasis: z.string().optional(),
    }),
  ),
});

export class ClaudeTurn {
  readonly #emit: (event: HarnessEvent) => void;
  #model = '';
  #usage: Usage | undefined;
  #checkpoint: string | undefined;
  #end: Pick<HarnessResult, 'end' | 'text'> | undefined;
  #hasSignInFailed = false;
  #usedTokens: number | undefined;
  #windowTokens: number | undefined;

  constructor(emit: (event: HarnessEvent) => void) {
    this.#emit = emit;
  }

  /** Returns true when the turn is over. */
  handleMessage(message: SDKMessage): boolean {
    if (message.type === 'stream_event') this.#handleStreamEvent(message);
    else if (message.type === 'assistant') this.#handleAssistantMessage(message);
    else if (message.type === 'user') this.#handleUserMessage(message);
    else if (message.type === 'result') this.#handleResult(message);
    else if (message.type === 'system') {
      if (message.subtype === 'init') {
        this.#model = message.model;
        this.#emit({ type: 'session', id: message.session_id });
      }
      if (message.subtype === 'compact_boundary') {
        this.#usedTokens = message.compact_metadata.post_tokens;
        this.#emit({ type: 'compacted' });
      }
      if (message.subtype === 'api_retry') return this.#handleRetry(message);
      if (message.subtype === 'session_state_changed') return message.state === 'idle' && this.#end !== undefined;
    }
    return false;
  }

  /** `exitMessage` is the failure's text if the process exited before the turn ended. */
  getResult(exitMessage = ''): HarnessResult {
    const [usedTokens, windowTokens] = [this.#usedTokens, this.#windowTokens];
    const context = usedTokens && windowTokens ? { usedTokens, windowTokens } : undefined;
    return {
      end: 'failure',
      text: exitMessage,
      ...this.#end,
      usage: this.#usage,
      checkpoint: this.#checkpoint,
      context,
    };
  }

  #handleStreamEvent({ event, parent_tool_use_id }: SDKPartialAssistantMessage): void {
    if (parent_tool_use_id) return;
    if (event.type === 'content_block_start') {
      if (event.content_block.type === 'text') this.#emit({ type: 'open', of: 'message' });
      if (event.content_block.type === 'thinking') this.#emit({ type: 'open', of: 'thought' });
    } else if (event.type === 'content_block_delta') {
      if (event.delta.type === 'text_delta') this.#emit({ type: 'delta', text: event.delta.text });
      if (event.delta.type === 'thinking_delta') this.#emit({ type: 'delta', text: event.delta.thinking });
    } else if (event.type === 'message_delta' && this.#usedTokens) {
      this.#usedTokens += event.usage.output_tokens;
    }
  }

  #handleAssistantMessage({ message, parent_tool_use_id, error, uuid }: SDKAssistantMessage): void {
    // An API error arrives as an assistant message. The result repeats its text.
    if (error) {
      this.#hasSignInFailed = error === 'authentication_failed';
      return;
    }
    const parent = parent_tool_use_id ?? undefined;
    if (!parent) {
      const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = message.usage;
      this.#usedTokens = input_tokens + (cache_read_input_tokens ?? 0) + (cache_creation_input_tokens ?? 0);
      this.#checkpoint = uuid;
    }
    for (const block of message.content) {
      if (block.type === 'text')
        this.#emit({ type: 'text', of: parent ? 'thought' : 'message', text: block.text, parent });
      if (block.type === 'thinking') this.#emit({ type: 'text', of: 'thought', text: block.thinking, parent });
      if (block.type === 'tool_use') {
        const tool = block.name.replace(lookToolPrefix, '').replace(controlToolPrefix, '');
        this.#emit({ type: 'tool_call', call: block.id, tool, input: { ...(block.input as object) }, parent });
      }
    }
  }

  #handleUserMessage({
    message: { content },
    parent_tool_use_id,
    uuid,
  }: Pick<SDKUserMessage, 'message' | 'parent_tool_use_id' | 'uuid'>): void {
    // A compaction ends with a user message, so that is a checkpoint too.
    if (!parent_tool_use_id) this.#checkpoint = uuid;
    for (const block of typeof content === 'string' ? [] : content) {
      if (block.type !== 'tool_result') continue;
      const parts =
        typeof block.content === 'string' ? [{ type: 'text', text: block.content } as const] : block.content;
      const text = (parts ?? []).map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
      const parent = parent_tool_use_id ?? undefined;
      this.#emit({ type: 'tool_result', call: block.tool_use_id, text, error: block.is_error === true, parent });
    }
  }

  /** Emits a notice at the first retry. Returns true, to end the turn, at the second authentication failure. */
  #handleRetry({ attempt, error, error_status }: SDKAPIRetryMessage): boolean {
    if (error === 'authentication_failed') {
      if (attempt > 1)
        this.#end = { end: 'failure', text: `The model's provider refused the credentials. ${signInHint}` };
      return attempt > 1;
    }
    const problem = error_status ? `answered ${error_status} (${error.replaceAll('_', ' ')})` : 'cannot be reached';
    if (attempt === 1) this.#emit({ type: 'notice', text: `The model's provider ${problem}. Trying again.` });
    return false;
  }

  #handleResult(message: SDKResultMessage): void {
    this.#windowTokens = message.modelUsage[this.#model]?.contextWindow;
    for (const [model, modelUsage] of Object.entries(
      ResultUsage.safeParse(message).data?.model_usage_since_last_result ?? {},
    )) {
      const sum = this.#usage;
      // For a model with no known price, Claude Code reports an estimate.
      const isCostUnknown = modelUsage.costBasis === 'unknown' || sum?.costUsd === null;
      this.#usage = {
        model: this.#model || model,
        inputTokens: (sum?.inputTokens ?? 0) + modelUsage.inputTokens,
        outputTokens: (sum?.outputTokens ?? 0) + modelUsage.outputTokens,
        cacheReadTokens: (sum?.cacheReadTokens ?? 0) + modelUsage.cacheReadInputTokens,
        cacheWriteTokens: (sum?.cacheWriteTokens ?? 0) + modelUsage.cacheCreationInputTokens,
        costUsd: isCostUnknown ? null : (sum?.costUsd ?? 0) + modelUsage.costUSD,
      };
    }
    if (message.subtype !== 'success') {
      const text = message.errors.join('\n') || message.subtype;
      const isSessionLost =
        message.startup_failure_reason === 'resume_target_not_found' || /^No message found/.test(text);
      this.#end = { end: isSessionLost ? 'session_lost' : 'failure', text };
    } else if (this.#hasSignInFailed) {
      this.#end = { end: 'failure', text: `Claude Code is not signed in. ${signInHint}` };
    } else {
      this.#end = { end: message.is_error ? 'failure' : 'done', text: message.result };
    }
  }
}
