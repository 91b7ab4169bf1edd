// Field names are stored: never rename one, and make a new one optional.
import { z } from 'zod';
import { Slug } from '../../protocol/work/work.ts';
import { Submodule } from '../git/submodule-schema.ts';
import { AbsolutePath } from '../moods/path-schema.ts';
import { savedWorkFields } from '../moods/retention.ts';

/** `trash/<id>.json` */
export const TrashEntry = z.object({
  ...savedWorkFields,
  mood: Slug,
  thread: z.string(),
  branch: z.string(),
  /** The id of the close operation that created the entry. */
  operation: z.string().optional(),
  /** The paths that git does not have, and that have not been restored. A directory includes its contents. */
  paths: z.array(z.string()),
  /** The submodules that were checked out, parents first. */
  submodules: z.array(Submodule).optional(),
  /** Present until the transfer is complete: its source, and whether `paths` has been computed. */
  leaving: z.object({ path: AbsolutePath, gitDirectory: AbsolutePath, listed: z.boolean() }).optional(),
});
export type TrashEntry = z.infer<typeof TrashEntry>;
