// The schemas of previews, for the API and the keeper's link.
import { z } from 'zod';
import { portsPerMood } from '../limits.ts';
import { RepoName, WorkspaceRef } from '../work/work.ts';

export const PreviewSlot = z
  .number()
  .int()
  .min(0)
  .max(portsPerMood - 1);

export const NewPreview = z.object({
  command: z
    .string()
    .trim()
    .min(1)
    .max(2000)
    .refine((command) => !command.includes('\0'), 'a command cannot hold a NUL')
    .describe('Run by sh. It may use $PORT, or listen wherever it likes.'),
  repo: RepoName.optional().describe(
    "Run in this clone, or in a thread its worktree. By default the only repo, or else the Mood's directory.",
  ),
  public: z.boolean().default(false).describe('Let anyone see it. Otherwise it needs a signed-in key device.'),
});
export type NewPreview = z.input<typeof NewPreview>;

export const PreviewState = z.enum(['starting', 'ready', 'exited']);

export const Preview = z.object({
  slot: PreviewSlot.describe('The digit in its host name.'),
  url: z.string(),
  mood: z.string().describe('The Mood or the thread that it was started in.'),
  repo: z.string().optional(),
  command: z.string(),
  public: z.boolean(),
  state: PreviewState,
  startedBy: z.string(),
});
export type Preview = z.infer<typeof Preview>;

export const PreviewList = z.object({
  previews: z.array(Preview).describe('Those of the root Mood and all its threads, which share its ports.'),
  ports: z
    .array(z.object({ port: z.number(), url: z.string() }))
    .describe('Whatever listens on one is served at its address.'),
});
export type PreviewList = z.infer<typeof PreviewList>;

export const PreviewLog = z.object({ log: z.string().describe('The end of its output, redacted.') });
export type PreviewLog = z.infer<typeof PreviewLog>;

/** A preview that the keeper must keep running. */
export const DesiredPreview = WorkspaceRef.extend({
  id: z.string(),
  repo: RepoName.optional(),
  command: z.string(),
  port: z.number().int(),
});
export type DesiredPreview = z.infer<typeof DesiredPreview>;
