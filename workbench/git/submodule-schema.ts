// Field names are stored: never rename one, and make a new one optional.
import { z } from 'zod';

/** `path` is relative to the worktree, and `gitDirectory` to the worktree's git directory. */
export const Submodule = z.object({ path: z.string(), gitDirectory: z.string() });
export type Submodule = z.infer<typeof Submodule>;
