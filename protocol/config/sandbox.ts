import { z } from 'zod';
import { BooleanFlag } from './value-types.ts';

const PathList = z
  .array(
    z
      .string()
      .trim()
      .regex(/^(\/|~$|~\/)/, 'expected an absolute path, or one that starts with ~/'),
  )
  .max(200)
  .default([]);

const ExtraPaths = z.strictObject({
  read: PathList.describe('More paths that sandboxed code may read.'),
  write: PathList.describe('More paths that sandboxed code may read and write.'),
});

/** Top-level keys of magenta.yaml. */
export const sandboxConfigFields = {
  sandbox: z
    .union([BooleanFlag, ExtraPaths], {
      error: 'expected true, false, or `read` and `write` with lists of paths that start with / or ~/',
    })
    .default(true)
    .describe("Under `magenta up`, whether Moods' code runs in a sandbox. `{ read: [...], write: [...] }` adds paths."),
};
