// Pagination of the read-only tools. A result has a `cursor` if another page exists, and the next call passes it.
import { z } from 'zod';

export const createLimitSchema = (defaultLimit: number, maxLimit = 50) =>
  z.int().min(1).max(maxLimit).default(defaultLimit);

const cursorDescription = 'From the last answer, for the next page.';

/** An opaque cursor that the platform issued. */
export const platformCursor = z.string().max(1000).optional().describe(cursorDescription);

/** A cursor that Magenta issued: the offset of the next item, in decimal. */
export const offsetCursor = z
  .string()
  .regex(/^\d{0,9}$/, 'expected the cursor of an earlier answer')
  .optional()
  .describe(cursorDescription);

export const formatNextCursor = (nextOffset: number, total: number): string | undefined =>
  nextOffset < total ? `${nextOffset}` : undefined;
