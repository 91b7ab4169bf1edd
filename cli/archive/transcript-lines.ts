// Converts one line of a Claude Code transcript to entries.
import { z } from 'zod';
import { ImportEntry } from '../../protocol/api/archive.ts';
import type { ImportStats } from './import-stats.ts';
import { Timestamp } from './json-lines.ts';

/**
 * Line types that hold only metadata. Attachments and API requests contain the vendor's prompt, which must not be
 * published.
 */
const metadataLineType =
  /^(attachment|api-request.*|system|queue-operation|last-prompt|atis-latch|tools-used|cost-state|(permission-)?mode|summary|progress|file-history-.*|(custom|ai)-title|agent-.*|tag|pr-link)$/;

/** Tags of the text that the harness injects into user messages: command echoes, command output and reminders. */
const harnessTag =
  '(?:command-(?:name|message|args)|local-command-[a-z]+|bash-(?:input|stdout|stderr)|task-notification|teammate-message|system-reminder|user-prompt-submit-hook|ide_[a-z_]+)';
const leadingNote = new RegExp(String.raw`\s*<(${harnessTag})\b[^]*?(?:</\1>|$)`, 'y');

const Block = z.object({
  type: z.string(),
  text: z.string().optional(),
  thinking: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
  tool_use_id: z.string().optional(),
  is_error: z.boolean().nullish(),
  content: z.union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))]).nullish(),
});
type Block = z.infer<typeof Block>;

const Content = z.union([z.string().transform((text): Block[] => [{ type: 'text', text }]), z.array(Block)]);

const MessageLine = z.object({
  uuid: z.string(),
  timestamp: Timestamp,
  sessionId: z.string().optional(),
  requestSessionId: z.string().optional(),
  isSidechain: z.boolean().nullish(),
  isMeta: z.boolean().nullish(),
  isCompactSummary: z.boolean().nullish(),
  isApiErrorMessage: z.boolean().nullish(),
  promptSource: z.string().nullish(),
  rowSource: z.string().nullish(),
  origin: z.object({ kind: z.string() }).nullish(),
  message: z.object({ model: z.string().nullish(), content: Content }),
});
type MessageLine = z.infer<typeof MessageLine>;

/** A prompt that was typed during a turn. It is the only attachment that a person wrote. */
const QueuedPromptLine = z.object({
  attachment: z.looseObject({
    type: z.literal('queued_command'),
    commandMode: z.literal('prompt'),
    prompt: z.unknown(),
  }),
});

/** The state that is carried from one line of a file to the next. */
export interface ParserState {
  /** In a subagent's file, the id of the tool call that started it. */
  parent?: string;
  heap?: string;
  /** The session id of the last assistant message or typed prompt. */
  session?: string;
  /** Whether a person typed the last prompt. A session that a runner started can be resumed at a terminal. */
  prompted?: boolean;
}

const getBlockText = ({ type, text }: { type: string; text?: string }): string =>
  type === 'text' ? (text ?? '') : `[${type}]`;

function stripHarnessNotes(text: string): string {
  let start = 0;
  for (leadingNote.lastIndex = 0; leadingNote.test(text);) start = leadingNote.lastIndex;
  return /^\[Request interrupted by user[^\]]{0,40}\]$/.test(text) ? '' : text.slice(start).trim();
}

/** Returns whether `text` is a wake's prompt, which Magenta built from posts that are already stored. */
export const isWakePrompt = (promptSource: unknown, text: string): boolean =>
  promptSource === 'sdk' && text.includes('<posts>');

function extractPrompt(line: MessageLine): string {
  const { isMeta, isCompactSummary, rowSource, origin, message } = line;
  if (isMeta || isCompactSummary || rowSource === 'harness' || (origin && origin.kind !== 'human')) return '';
  if (message.content.some(({ type }) => type === 'tool_result')) return '';
  return message.content
    .map((block) => stripHarnessNotes(getBlockText(block)))
    .filter(Boolean)
    .join('\n\n');
}

function convertBlock(block: Block, parent: string | undefined, stats: ImportStats): object | undefined {
  switch (block.type) {
    case 'text':
      if (!block.text?.trim()) return undefined;
      return parent
        ? { kind: 'thought', text: block.text, parent }
        : { kind: 'message', by: 'agent', text: block.text };
    case 'thinking':
      return block.thinking?.trim() ? { kind: 'thought', text: block.thinking, parent } : undefined;
    case 'tool_use':
      return { kind: 'tool_call', text: '', tool: block.name, call: block.id, input: block.input ?? {}, parent };
    case 'tool_result': {
      const text = Array.isArray(block.content) ? block.content.map(getBlockText).join('\n') : (block.content ?? '');
      return { kind: 'tool_result', text, call: block.tool_use_id, error: block.is_error === true, parent };
    }
    case 'redacted_thinking':
      return undefined;
    default:
      stats.countUnknown(`${block.type} block`);
      return undefined;
  }
}

/**
 * Returns the entries of `line`, and updates `state`. Throws a ZodError if a line of a known type does not match its
 * schema.
 */
export function parseTranscriptLine(
  line: Record<string, unknown>,
  state: ParserState,
  stats: ImportStats,
): ImportEntry[] {
  const { type } = line;
  const queued = type === 'attachment' && QueuedPromptLine.safeParse(line).data?.attachment;
  if (queued) {
    const { prompt, origin, isMeta } = queued;
    return parseTranscriptLine({ ...line, type: 'user', origin, isMeta, message: { content: prompt } }, state, stats);
  }
  const isCompaction = type === 'system' && line.subtype === 'compact_boundary';
  if (type !== 'user' && type !== 'assistant' && !isCompaction) {
    if (typeof type === 'string' && metadataLineType.test(type)) stats.skipped++;
    else stats.countUnknown(typeof type === 'string' ? type : 'no type');
    return [];
  }

  const messageLine = MessageLine.parse(isCompaction ? { ...line, message: { content: [] } } : line);
  const { uuid, message } = messageLine;
  const parent = state.parent ?? (messageLine.isSidechain ? 'subagent' : undefined);
  const prompt = type === 'user' && !parent ? extractPrompt(messageLine) : '';
  const typedPrompt = isWakePrompt(messageLine.promptSource, prompt) ? '' : prompt;
  const prompted = prompt ? typedPrompt !== '' : state.prompted;
  const isSynthetic = messageLine.isApiErrorMessage || message.model === '<synthetic>';
  const session =
    type === 'user' && !typedPrompt ? state.session : (messageLine.requestSessionId ?? messageLine.sessionId);
  const parts = typedPrompt
    ? [{ kind: 'message', by: 'person', text: typedPrompt }]
    : message.content.map((block) =>
        (type === 'assistant' && !isSynthetic) || block.type === 'tool_result'
          ? convertBlock(block, parent, stats)
          : undefined,
      );

  const commonFields = { at: messageLine.timestamp, session, prompted };
  const startsHeap = !parent && (isCompaction || (state.heap === undefined && parts.some(Boolean)));
  const heap = startsHeap ? `${uuid}/heap` : state.heap;
  const entries = [
    ...(startsHeap
      ? [{ ...commonFields, id: heap, kind: 'heap_started', text: '', start: isCompaction ? 'compaction' : 'new' }]
      : []),
    ...parts.flatMap((part, index) => (part ? [{ ...commonFields, id: `${uuid}/${index}`, heap, ...part }] : [])),
  ].map((entry) => ImportEntry.parse(entry));
  Object.assign(state, { heap, session, prompted });
  if (entries.length === 0) stats.skipped++;
  return entries;
}
