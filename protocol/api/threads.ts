// The schemas of the routes for threads, repos and saved work.
import { z } from 'zod';
import { ClosedWorktree, MoveOptions } from '../events.ts';
import { FileSummary, RepoName, SavedWorkId, SetupResult } from '../work/work.ts';
import { NewMood } from './core.ts';

export const NewThread = NewMood.extend({
  from: z.string().max(200).optional().describe('The id of the message to start from. By default, from now.'),
  fresh: z.boolean().default(false).describe("Start empty, instead of from a fork of each agent's session."),
});
export type NewThread = z.input<typeof NewThread>;

export const ClosedThread = z.object({ worktrees: z.array(ClosedWorktree) });
export type ClosedThread = z.infer<typeof ClosedThread>;

export const MoveRequest = MoveOptions.extend({ to: z.string().max(300).describe("The new parent's slug.") });
export type MoveRequest = z.input<typeof MoveRequest>;

export const NewRepo = z.object({
  url: z.string().trim().min(1).max(2000),
  name: RepoName.optional().describe("Of its directory. By default, the URL's last part."),
  confirm: z.boolean().default(false).describe('Clone it although it is private and the Mood is public.'),
});
export type NewRepo = z.input<typeof NewRepo>;

export const RepoSelector = z.object({ repo: RepoName.optional().describe('Needed when there is more than one.') });

export const Worktree = z.object({ path: z.string(), branch: z.string(), created: z.boolean(), setup: SetupResult });
export type Worktree = z.infer<typeof Worktree>;

export const PushResult = z.object({
  branch: z.string(),
  remote: z.string(),
  pullRequest: z.string().optional().describe('Where to open one.'),
  unsaved: FileSummary.describe('What the push did not carry.'),
});
export type PushResult = z.infer<typeof PushResult>;

export const RestoreRequest = z.object({ id: SavedWorkId });
