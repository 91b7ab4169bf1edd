import { globSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { ImportEntry } from '../../protocol/api/archive.ts';
import { readFileIfExists } from '../home.ts';
import type { ImportStats } from './import-stats.ts';
import { type Cursor, createCursor, readJsonLines } from './json-lines.ts';
import { type ParserState, parseTranscriptLine } from './transcript-lines.ts';

type FileState = Cursor & ParserState;

/** Returns the directory with the subagent transcripts of the session in `file`. */
export const getSessionDirectory = (file: string): string => file.replace(/\.jsonl$/i, '');

/** Returns the id of the tool call that started the subagent in `file`. The default is the file's base name. */
const readParentCallId = (file: string): string =>
  /"toolUseId":\s*"([\w-]{1,200})"/.exec(readFileIfExists(`${getSessionDirectory(file)}.meta.json`) ?? '')?.[1] ??
  basename(file, '.jsonl');

/** Reads a Claude Code session and its subagents. Each `read` resumes at the end of the previous one. */
export class TranscriptReader {
  readonly main: FileState;
  readonly #stats: ImportStats;
  readonly #subagents = new Map<string, FileState>();
  /** Set for a growing transcript: messages after this byte offset are marked `live`. */
  readonly #liveOffset: number | undefined;

  constructor(file: string, stats: ImportStats, liveOffset?: number) {
    this.main = createCursor(file);
    this.#stats = stats;
    this.#liveOffset = liveOffset;
  }

  /** Yields a subagent's entries before the result of the tool call that started it. */
  async *read(): AsyncGenerator<ImportEntry> {
    const cwd = join(getSessionDirectory(this.main.file), 'subagents');
    for (const file of globSync('**/agent-*.jsonl', { cwd }).map((name) => join(cwd, name)))
      if (!this.#subagents.has(file))
        this.#subagents.set(file, { ...createCursor(file), parent: readParentCallId(file) });
    const unreadByCall = Map.groupBy(this.#subagents.values(), ({ parent }) => parent);
    yield* this.#readFile(this.main, unreadByCall);
    for (const call of unreadByCall.keys()) yield* this.#readSubagents(call, unreadByCall);
  }

  async *#readSubagents(
    call: string | undefined,
    unreadByCall: Map<string | undefined, FileState[]>,
  ): AsyncGenerator<ImportEntry> {
    const states = unreadByCall.get(call) ?? [];
    unreadByCall.delete(call);
    const { heap, prompted } = this.main;
    for (const state of states) yield* this.#readFile(Object.assign(state, { heap, prompted }), unreadByCall);
  }

  async *#readFile(state: FileState, unreadByCall: Map<string | undefined, FileState[]>): AsyncGenerator<ImportEntry> {
    for await (const line of readJsonLines(state, this.#liveOffset !== undefined)) {
      for (const entry of this.#parseLine(line, state)) {
        if (entry.kind === 'tool_result' && unreadByCall.has(entry.call))
          yield* this.#readSubagents(entry.call, unreadByCall);
        yield entry.kind === 'message' && state.offset > (this.#liveOffset ?? Infinity)
          ? { ...entry, live: true }
          : entry;
      }
    }
  }

  #parseLine(line: Record<string, unknown> | string, state: FileState): ImportEntry[] {
    try {
      if (typeof line !== 'string') return parseTranscriptLine(line, state, this.#stats);
      this.#stats.reportBroken(state, line);
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      this.#stats.reportBroken(state, error);
    }
    return [];
  }
}
