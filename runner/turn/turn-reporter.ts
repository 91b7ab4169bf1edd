import { randomUUID } from 'node:crypto';
import { summarizeToolInput } from '../../protocol/api/import-limits.ts';
import { limits, truncateText } from '../../protocol/limits.ts';
import type { Step } from '../../protocol/link/runner.ts';
import type { Redactor, RedactorStream } from '../../redaction/redactor.ts';
import type { HarnessEvent, TextKind } from '../harness/harness.ts';
import { createSilenceFilter, parseSilence } from './silence.ts';

export interface TurnSink {
  reportStep(step: Step, id?: string): void;
  reportDelta(delta: { block: string; of: TextKind; text: string; last: boolean }): void;
}

interface TextBlock {
  id: string;
  of: TextKind;
  redactor: RedactorStream;
  filterSilence(chunk: string): string;
  streamedText: string;
  pendingText: string;
  timer?: NodeJS.Timeout;
}

const batchIntervalMs = 30;

/** Converts one turn's events into steps and batched deltas. Text is redacted before it is truncated. */
export class TurnReporter {
  /** Whether the agent's last message was a reply or a silence. */
  outcome: 'reply' | 'silence' | undefined;
  readonly #redactor: Redactor;
  readonly #sink: TurnSink;
  /** A quiet turn streams no deltas, and posts only its final message. */
  readonly #isQuiet: boolean;
  #block: TextBlock | undefined;
  #withheldText: string | undefined;

  constructor(redactor: Redactor, sink: TurnSink, isQuiet: boolean) {
    this.#isQuiet = isQuiet;
    this.#redactor = redactor;
    this.#sink = sink;
  }

  reportEvent(event: Exclude<HarnessEvent, { type: 'session' | 'compacted' | 'spent' }>): void {
    switch (event.type) {
      case 'open': {
        if (this.#isQuiet) break;
        this.abandonBlock('thought');
        const redactor = this.#redactor.createStream();
        this.#block = {
          id: randomUUID(),
          of: event.of,
          redactor,
          filterSilence: createSilenceFilter(),
          streamedText: '',
          pendingText: '',
        };
        break;
      }
      case 'delta':
        if (this.#block) this.#appendChunk(this.#block, event.text);
        break;
      case 'text':
        if (event.of === 'message') this.flushWithheldText('thought');
        this.#finishBlock(event);
        break;
      case 'tool_call': {
        this.flushWithheldText('thought');
        const { call, tool, parent } = event;
        this.#sink.reportStep({
          kind: 'tool_call',
          call,
          tool,
          parent,
          ...summarizeToolInput(this.#redactor.redactValue(event.input)),
        });
        break;
      }
      case 'tool_result': {
        const { call, error, parent } = event;
        const redactedText = this.#redactor.redactText(event.text);
        const text = truncateText(redactedText, limits.toolResultCharacters);
        this.#sink.reportStep({ kind: 'tool_result', call, error, parent, text, truncated: text !== redactedText });
        break;
      }
      case 'notice':
        this.#sink.reportStep({ kind: 'notice', text: this.#sanitizeText(event.text) });
        break;
      default:
        event satisfies never;
    }
  }

  /**
   * Stores the streamed part of an unfinished block. The redactor's buffer may hold part of a secret, and is dropped.
   */
  abandonBlock(kind?: TextKind): void {
    const block = this.#block;
    this.#block = undefined;
    clearTimeout(block?.timer);
    if (block?.streamedText.trim())
      this.#sink.reportStep({ kind: kind ?? block.of, text: this.#sanitizeText(block.streamedText) }, block.id);
  }

  /** Stores the text that a quiet turn has withheld, as `kind`: a message if the turn ended with it, else a thought. */
  flushWithheldText(kind: TextKind): void {
    if (this.#withheldText === undefined) return;
    this.#sink.reportStep({ kind, text: this.#withheldText });
    this.#withheldText = undefined;
    if (kind === 'thought') this.outcome = undefined;
  }

  #sanitizeText(text: string): string {
    return truncateText(this.#redactor.redactText(text), limits.agentTextCharacters).trim();
  }

  #appendChunk(block: TextBlock, chunk: string): void {
    const text = block.redactor.push(block.filterSilence(chunk));
    block.streamedText += text;
    block.pendingText += text;
    if (!block.timer) this.#flushDeltas(block);
  }

  /** Sends the first delta at once, and later ones every `batchIntervalMs`. */
  #flushDeltas(block: TextBlock): void {
    block.timer = undefined;
    if (!block.pendingText) return;
    this.#sink.reportDelta({ block: block.id, of: block.of, text: block.pendingText, last: false });
    block.pendingText = '';
    block.timer = setTimeout(() => this.#flushDeltas(block), batchIntervalMs);
  }

  #finishBlock({ of, text, parent }: Extract<HarnessEvent, { type: 'text' }>): void {
    const block = !parent && this.#block?.of === of ? this.#block : undefined;
    if (block) {
      this.#block = undefined;
      clearTimeout(block.timer);
      this.#sink.reportDelta({ block: block.id, of, text: block.pendingText + block.redactor.end(), last: true });
    }
    const { prose, reason } = parseSilence(text);
    const isSilence = of === 'message' && reason !== undefined;
    if (prose.trim()) {
      const sanitizedText = this.#sanitizeText(prose);
      if (of === 'message') this.outcome = 'reply';
      if (of === 'thought' || isSilence)
        this.#sink.reportStep({ kind: 'thought', text: sanitizedText, parent }, block?.id);
      else if (this.#isQuiet) this.#withheldText = sanitizedText;
      else this.#sink.reportStep({ kind: 'message', text: sanitizedText }, block?.id);
    }
    if (isSilence) {
      this.outcome = 'silence';
      this.#sink.reportStep({
        kind: 'silence',
        text: truncateText(this.#sanitizeText(reason), 1000) || 'No reason was given.',
      });
    }
  }
}
