// Converts Pi's events during one turn into harness events.
import { z } from 'zod';
import { controlToolPrefix, type HarnessEvent } from '../harness.ts';

const defineEvent = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const MessageUpdate = z.object({ type: z.string(), delta: z.string().default(''), content: z.string().default('') });
const Content = z.array(z.object({ type: z.string(), text: z.string().optional() }));

/** The subset of Pi's events that the driver handles. */
export const PiEvent = z.discriminatedUnion('type', [
  defineEvent('message_update', { assistantMessageEvent: MessageUpdate }),
  defineEvent('message_end', {
    message: z.object({
      role: z.literal('assistant'),
      stopReason: z.string(),
      errorMessage: z.string().optional(),
      usage: z.object({ cost: z.object({ total: z.number() }) }),
    }),
  }),
  defineEvent('tool_execution_start', {
    toolCallId: z.string(),
    toolName: z.string(),
    args: z.record(z.string(), z.unknown()).catch({}),
  }),
  defineEvent('tool_execution_end', {
    toolCallId: z.string(),
    result: z.object({ content: Content }).catch({ content: [] }),
    isError: z.boolean(),
  }),
  defineEvent('compaction_end', { result: z.object({ estimatedTokensAfter: z.number() }) }),
  defineEvent('auto_retry_start', { attempt: z.number(), errorMessage: z.string() }),
  defineEvent('agent_settled', {}),
]);

export class PiTurn {
  readonly #emit: (event: HarnessEvent) => void;
  readonly #settled = Promise.withResolvers<undefined>();
  /** Resolves when Pi is idle. */
  readonly settled = this.#settled.promise;
  /** The error of the model's last response, if it failed. */
  error: string | undefined;
  /** Pi's estimate of the context's tokens after a compaction. */
  compactedTokenCount: number | undefined;
  #spentUsd = 0;

  constructor(emit: (event: HarnessEvent) => void) {
    this.#emit = emit;
  }

  handleEvent(event: z.infer<typeof PiEvent>): void {
    switch (event.type) {
      case 'message_update':
        this.#handleUpdate(event.assistantMessageEvent);
        break;
      case 'message_end': {
        const { stopReason, errorMessage = stopReason, usage } = event.message;
        this.error = ['error', 'aborted'].includes(stopReason) ? errorMessage : undefined;
        this.#spentUsd += usage.cost.total;
        if (stopReason === 'toolUse') this.#emit({ type: 'spent', usd: this.#spentUsd });
        break;
      }
      case 'tool_execution_start': {
        const tool = event.toolName.replace(controlToolPrefix, '');
        this.#emit({ type: 'tool_call', call: event.toolCallId, tool, input: event.args });
        break;
      }
      case 'tool_execution_end': {
        const text = event.result.content.map((part) => part.text ?? `[${part.type}]`).join('\n');
        this.#emit({ type: 'tool_result', call: event.toolCallId, text, error: event.isError });
        break;
      }
      case 'compaction_end':
        this.compactedTokenCount = event.result.estimatedTokensAfter;
        this.#emit({ type: 'compacted' });
        break;
      case 'auto_retry_start':
        if (event.attempt === 1)
          this.#emit({ type: 'notice', text: `The model's provider failed: ${event.errorMessage}\nTrying again.` });
        break;
      case 'agent_settled':
        this.#settled.resolve(undefined);
        break;
      default:
        event satisfies never;
    }
  }

  #handleUpdate({ type, delta, content }: z.infer<typeof MessageUpdate>): void {
    const [block, phase] = type.split('_');
    if (block !== 'text' && block !== 'thinking') return;
    const of = block === 'text' ? 'message' : 'thought';
    if (phase === 'start') this.#emit({ type: 'open', of });
    if (phase === 'delta') this.#emit({ type: 'delta', text: delta });
    if (phase === 'end') this.#emit({ type: 'text', of, text: content });
  }
}
