// Field names are stored: never rename one, and make a new one optional.
import { z } from 'zod';
import { Slug } from '../../protocol/work/work.ts';
import { Submodule } from '../git/submodule-schema.ts';
import { AbsolutePath } from '../moods/path-schema.ts';

export const MovedWorktree = z.object({
  /** Its name in the thread's directory before the move. `repo` is its name afterwards. */
  name: z.string(),
  repo: z.string(),
  oldGitDirectory: AbsolutePath,
  gitDirectory: AbsolutePath,
  submodules: z.array(Submodule),
  wip: z.boolean(),
  recovered: z.array(z.string()).optional(),
});
export type MovedWorktree = z.infer<typeof MovedWorktree>;

const MovedThread = z.object({ thread: z.string(), as: z.string(), branch: z.string() });

export const MovePlan = z.object({
  threads: z.array(
    MovedThread.extend({
      /** The inode of the thread's directory, if it has one. After a crash it shows whether that was renamed. */
      inode: z.string().optional(),
      worktrees: z.array(MovedWorktree),
    }),
  ),
  branches: z.array(
    z.object({
      source: AbsolutePath,
      name: z.string(),
      was: z.string(),
      target: AbsolutePath,
      as: z.string(),
      commit: z.string(),
    }),
  ),
  /** Each repo's name in the source Mood and in the target Mood. */
  repos: z.array(z.tuple([z.string(), z.string()])),
  cloned: z.array(z.string()),
});
export type MovePlan = z.infer<typeof MovePlan>;

/** `moves/<operation>.json` */
export const MoveJournal = z.object({
  step: z.enum(['preparing', 'moving', 'done']),
  at: z.number(),
  job: z.object({ operation: z.string().regex(/^[\w-]+$/), from: Slug, to: Slug, threads: z.array(MovedThread) }),
  plan: MovePlan,
});
export type MoveJournal = z.infer<typeof MoveJournal>;
