// The schemas of the routes for the MediaWiki extension and for deploy logs.
import { z } from 'zod';
import { limits } from '../limits.ts';

/** Caps a count, so that its cost does not grow with the record. */
export const maxListingCount = 10_000;

export const ListingQuery = z.object({
  pages: z
    .string()
    .max(4000)
    .transform((titles) => titles.split('|'))
    .pipe(z.array(z.string()).max(50))
    .optional()
    .describe('Only messages that link one of these titles, separated by |.'),
  mood: z.string().max(1000).optional(),
  author: z.string().max(200).optional(),
  // The extension counts code points, and each may be two UTF-16 code units.
  words: z
    .string()
    .max(2 * limits.searchCharacters)
    .optional()
    .describe('Words and "quoted phrases". All must match.'),
  limit: z.coerce.number().int().min(1).max(100).default(10),
  count: z.stringbool().default(false).describe(`Count the messages, up to ${maxListingCount}, and list none.`),
});
export type ListingQuery = z.infer<typeof ListingQuery>;

export const Listing = z.object({
  messages: z.array(
    z.object({
      id: z.string(),
      mood: z.string(),
      moodTitle: z.string(),
      author: z.string(),
      at: z.string(),
      height: z.number().optional(),
      excerpt: z.string().describe('One line with no markup, from around the link or the first word.'),
    }),
  ),
  count: z.number().describe('How many were listed or counted.'),
  more: z.boolean().describe('Whether older ones match too.'),
});
export type Listing = z.infer<typeof Listing>;

export const DeployLog = z.object({
  id: z.string().regex(/^[0-9a-f]{8}$/),
  startedAt: z.iso.datetime(),
  command: z.string().max(2000),
  machine: z.string().max(300),
  outcome: z.string().max(300),
  log: z.string().max(limits.deployLogBytes + 1000),
});
export type DeployLog = z.infer<typeof DeployLog>;

export const DeployLogResult = z.object({
  page: z.string().nullable().describe("The page's title, if one was written."),
  reason: z
    .enum(['no_bot', 'private'])
    .optional()
    .describe('Why there is no page: magenta.yaml has no wiki.bot, or has `public: false`.'),
});
export type DeployLogResult = z.infer<typeof DeployLogResult>;
