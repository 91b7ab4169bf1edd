// Field names are stored: never rename one, and make a new one optional.
import { z } from 'zod';
import { FileSummary } from '../../protocol/work/work.ts';
import { savedWorkFields } from '../moods/retention.ts';

const ObjectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

/** `backups/<mood>/<id>.json` */
export const Backup = z.object({
  ...savedWorkFields,
  kind: z.literal('backup'),
  thread: z.string().optional(),
  branch: z.string().optional(),
  files: FileSummary,
  commits: z.number(),
  remote: z.string().optional(),
  content: z.object({
    /** Empty if HEAD has no commit. */
    head: ObjectId.or(z.literal('')),
    /** The trees of the working files and of the index. */
    files: ObjectId,
    index: ObjectId,
    /** The name and the commit of each unpushed branch. */
    branches: z.array(z.tuple([z.string(), ObjectId])),
  }),
});
export type Backup = z.infer<typeof Backup>;
