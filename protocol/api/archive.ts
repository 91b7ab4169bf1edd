import { z } from 'zod';
import { importLimits } from './import-limits.ts';

const Identifier = z.string().min(1).max(200);
export const SessionId = z.string().regex(/^[\w-]{16,200}$/, "expected a session's id");

const defineEntry = <K extends string, F extends z.ZodRawShape>(kind: K, fields: F) =>
  z.object({
    kind: z.literal(kind),
    id: Identifier.describe('Its name where it comes from. A Mood takes each once.'),
    at: z.number().int().min(0).describe('Milliseconds since 1970.'),
    text: z.string(),
    author: Identifier.optional().describe('Counts only in a history.'),
    heap: Identifier.optional().describe('The id of a heap_started entry.'),
    session: Identifier.optional().describe('The session that wrote it first, which in a fork is an earlier one.'),
    prompted: z.boolean().optional().describe('It is, or answers, what a person typed, and so is no part of a wake.'),
    ...fields,
  });

/** One imported message, step or heap boundary. */
export const ImportEntry = z.discriminatedUnion('kind', [
  defineEntry('message', {
    by: z.enum(['person', 'agent']),
    replyTo: Identifier.optional(),
    live: z.boolean().optional().describe('It was written while its terminal was attached.'),
  }),
  defineEntry('thought', { parent: Identifier.optional() }),
  defineEntry('tool_call', {
    tool: Identifier,
    call: Identifier,
    input: z.record(z.string(), z.unknown()),
    parent: Identifier.optional(),
  }),
  defineEntry('tool_result', {
    call: Identifier,
    error: z.boolean(),
    truncated: z.boolean().optional(),
    parent: Identifier.optional(),
  }),
  defineEntry('heap_started', { start: z.enum(['new', 'fork', 'compaction']) }),
]);
export type ImportEntry = z.infer<typeof ImportEntry>;

export const HistoryBatch = z.object({ entries: z.array(ImportEntry).max(importLimits.batchEntries) });

export const TranscriptBatch = HistoryBatch.extend({
  agent: z.string().optional().describe("Whom the model's words are credited to. By default, the first agent."),
  untrusted: z.boolean().optional().describe("The transcript is someone else's."),
  terminal: SessionId.optional().describe('The session, if it is attached.'),
});
export type TranscriptBatch = z.infer<typeof TranscriptBatch>;

export const ImportResult = z.object({
  stored: z.number(),
  known: z.number().describe('Those that were there already.'),
  authors: z
    .array(z.object({ written: z.string(), name: z.string() }))
    .optional()
    .describe('In a history: the name that each author has here.'),
});
export type ImportResult = z.infer<typeof ImportResult>;

export const VerifyResult = z.object({
  events: z.number(),
  faults: z.array(z.string()).describe('Empty when the record is sound.'),
});
export type VerifyResult = z.infer<typeof VerifyResult>;

export const ScrubRequest = z.object({
  secret: z.string().min(8, 'a secret of under 8 characters would match ordinary words').max(65_536),
});

export const ScrubbedDeployLogs = z.object({
  pages: z.array(z.string()).describe('The titles of the deploy logs on the wiki that had the secret.'),
  inHistory: z.array(z.string()).describe('Those whose page history keeps it, because the bot may not delete pages.'),
  error: z.string().optional().describe('Why not all deploy logs could be checked.'),
});
export type ScrubbedDeployLogs = z.infer<typeof ScrubbedDeployLogs>;

export const ScrubResult = z.object({
  events: z.number(),
  moods: z.array(z.string()),
  envelopes: z.array(z.number()).describe('The seq of each event that has it in a name, which never changes.'),
  deployLogs: ScrubbedDeployLogs,
});
export type ScrubResult = z.infer<typeof ScrubResult>;
