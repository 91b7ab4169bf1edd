// Converts an ACP agent's updates during one turn into harness events, and decides its permission requests.
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import type { TextKind, TurnListener } from '../harness.ts';
import type { TokenMeter } from './tokens.ts';

const Input = z.record(z.string(), z.unknown()).catch({});
const readOnlyKinds = ['read', 'search', 'think', 'fetch', 'switch_mode'];
const fileChangeKinds = ['edit', 'delete', 'move'];

type ToolCallState = acp.ToolCallUpdate & { reported?: 'call' | 'result'; refusal?: string };

function formatContent(part: acp.ToolCallContent): string {
  if (part.type !== 'content') return part.type === 'diff' ? `Changed ${part.path}` : `[${part.type}]`;
  return part.content.type === 'text' ? part.content.text : `[${part.content.type}]`;
}

export class AcpTurn {
  /** The reasons for refused changes that the model has not received yet. An ACP rejection has no text. */
  readonly refusals: string[] = [];
  /** The agent's latest report of its context size and of the session's cost. */
  usage: acp.UsageUpdate | undefined;
  readonly tokens: TokenMeter;
  hasOutput = false;
  isStopped = false;
  readonly #listener: TurnListener;
  readonly #isQuiet: boolean;
  readonly #baselineUsd: number;
  readonly #calls = new Map<string, ToolCallState>();
  #block: { of: TextKind; id: acp.ContentChunk['messageId']; text: string } | undefined;

  /** With `isQuiet`, text is not emitted: it is a compaction's summary. */
  constructor(listener: TurnListener, isQuiet: boolean, baselineUsd: number, tokens: TokenMeter) {
    this.tokens = tokens;
    this.#baselineUsd = baselineUsd;
    this.#listener = listener;
    this.#isQuiet = isQuiet;
  }

  handleUpdate(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') this.#handleChunk('message', update);
    else if (update.sessionUpdate === 'agent_thought_chunk') this.#handleChunk('thought', update);
    else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.#handleToolCall(update);
    else if (update.sessionUpdate === 'usage_update') this.#handleUsage(update);
  }

  #handleUsage(usage: acp.UsageUpdate): void {
    this.usage = usage;
    if (usage.cumulativeUsage) this.tokens.addCumulativeUsage(usage.cumulativeUsage);
    const usd = usage.cost?.currency === 'USD' ? usage.cost.amount - this.#baselineUsd : 0;
    if (usd > 0) this.#listener.emit({ type: 'spent', usd });
  }

  /** Emits the open text block. ACP has no end marker, so the start of anything else ends a block. */
  endBlock(): void {
    if (this.#block) this.#listener.emit({ type: 'text', of: this.#block.of, text: this.#block.text });
    this.#block = undefined;
  }

  async decidePermission({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const call = this.#calls.get(toolCall.toolCallId);
    const refusal = await this.#findRefusal({ ...call, ...toolCall });
    if (refusal) this.refusals.push(refusal);
    if (call) call.refusal = refusal;
    // Never "always", after which the agent would stop asking.
    const option = options.find(({ kind }) => kind === (refusal ? 'reject_once' : 'allow_once'));
    if (!option || this.isStopped) return { outcome: { outcome: 'cancelled' } };
    return { outcome: { outcome: 'selected', optionId: option.optionId } };
  }

  async #findRefusal({ kind, locations, content }: acp.ToolCallUpdate): Promise<string | undefined> {
    if (readOnlyKinds.includes(kind ?? '')) return undefined;
    const targets = [...(locations ?? []), ...(content ?? []).filter((part) => part.type === 'diff')];
    const files = fileChangeKinds.includes(kind ?? '') ? targets.map(({ path }) => path) : [];
    for (const file of files.length > 0 ? new Set(files) : [undefined]) {
      const refusal = await this.#listener.beforeChange(file);
      if (refusal) return refusal;
    }
    return undefined;
  }

  #handleChunk(of: TextKind, { content, messageId }: acp.ContentChunk): void {
    if (content.type !== 'text' || !content.text) return;
    this.hasOutput = true;
    if (this.#isQuiet) return;
    if (this.#block?.of !== of || this.#block.id !== messageId) {
      this.endBlock();
      this.#block = { of, id: messageId, text: '' };
      this.#listener.emit({ type: 'open', of });
    }
    this.#block.text += content.text;
    this.#listener.emit({ type: 'delta', text: content.text });
  }

  /** Emits a tool call only once it runs, because ACP announces it before its input is complete. */
  #handleToolCall(update: acp.ToolCallUpdate): void {
    const { toolCallId } = update;
    // Its first title is the tool's name, where the agent gives no other.
    const call = this.#calls.get(toolCallId) ?? { toolCallId, name: update.title };
    if (!this.#calls.has(toolCallId)) this.endBlock();
    Object.assign(call, Object.fromEntries(Object.entries(update).filter(([, value]) => value != null)));
    this.#calls.set(toolCallId, call);
    if (call.reported === 'result' || (call.status ?? 'pending') === 'pending') return;

    if (!call.reported) {
      const tool = (call.name ?? call.kind ?? 'tool').replace(/^(mcp[_.]+)?magenta[_.]+/, '').slice(0, 200);
      const path = call.kind === 'execute' ? undefined : call.locations?.[0]?.path;
      const input = { ...(path && { path }), ...Input.parse(call.rawInput) };
      this.#listener.emit({ type: 'tool_call', call: toolCallId, tool, input });
      call.reported = 'call';
    }
    if (call.status === 'in_progress') return;
    const text = call.refusal ?? (call.content ?? []).map(formatContent).join('\n');
    this.#listener.emit({ type: 'tool_result', call: toolCallId, text, error: call.status === 'failed' });
    this.#calls.set(toolCallId, { toolCallId, reported: 'result' });
  }
}
