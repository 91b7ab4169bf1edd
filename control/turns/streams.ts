import type { Delta } from '../../protocol/events.ts';
import { limits } from '../../protocol/limits.ts';
import type { RedactorStream } from '../../redaction/redactor.ts';
import type { Context } from '../context.ts';
import { getMoodByKey } from '../moods/moods.ts';
import type { Turn } from '../record/turns.ts';

interface OpenBlock {
  mood: number;
  /** All the text that has been broadcast for the block. */
  accumulated: Delta;
  redactor: RedactorStream;
  isSuppressed?: boolean;
}

/** The text that agents are streaming. A block is kept in memory until its event or the end of its turn is stored. */
export class DeltaStreams {
  readonly #context: Context;
  readonly #blocks = new Map<string, OpenBlock>();
  readonly #listeners: ((mood: number, delta: Delta) => void)[] = [];

  constructor(context: Context) {
    this.#context = context;
    context.record.subscribe((entries) => {
      for (const { event } of entries) {
        this.#blocks.delete(event.id);
        if (event.kind !== 'turn_ended' && event.kind !== 'turn_resumed') continue;
        for (const [id, { accumulated }] of this.#blocks) if (accumulated.turn === event.turn) this.#blocks.delete(id);
      }
    });
  }

  subscribe(listener: (mood: number, delta: Delta) => void): void {
    this.#listeners.push(listener);
  }

  appendChunk(turn: Turn, chunk: Pick<Delta, 'block' | 'of' | 'text'> & { last: boolean }): void {
    const { record } = this.#context;
    const { block, of } = chunk;
    if (this.#blocks.get(block)?.isSuppressed) return;
    const { mood, accumulated, redactor } = this.#blocks.get(block) ?? {
      mood: turn.mood,
      accumulated: {
        kind: 'delta',
        mood: getMoodByKey(record.sql, turn.mood).slug,
        author: turn.agent,
        turn: turn.id,
        block,
        of,
        offset: 0,
        text: '',
      },
      redactor: record.redactor.createStream(),
    };
    if (accumulated.turn !== turn.id || accumulated.text.length > limits.agentTextCharacters) return;
    const text = redactor.push(chunk.text) + (chunk.last ? redactor.end() : '');
    this.#blocks.set(block, { mood, accumulated: { ...accumulated, text: accumulated.text + text }, redactor });
    if (text)
      for (const listener of this.#listeners) listener(mood, { ...accumulated, offset: accumulated.text.length, text });
  }

  /**
   * Stops broadcasting the open blocks, and returns their text so far. Any of them may be in the middle of a secret that
   * is being redacted. Subscribers receive each block when its event is stored.
   */
  suppressOpenBlocks(): Delta[] {
    const deltas = this.listOpenBlocks(undefined);
    for (const block of this.#blocks.values())
      Object.assign(block, { isSuppressed: true, accumulated: { ...block.accumulated, text: '' } });
    return deltas;
  }

  /** The accumulated text of the open blocks in `mood`, or in all Moods, for a new subscriber. */
  listOpenBlocks(mood: number | undefined): Delta[] {
    const blocks = [...this.#blocks.values()].filter((block) => mood === undefined || block.mood === mood);
    return blocks.map(({ accumulated }) => accumulated).filter(({ text }) => text);
  }
}
