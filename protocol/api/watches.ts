// The schemas of the watchlist routes.
import { z } from 'zod';

export const watchLimits = { perMood: 50, total: 500, characters: 2000, scheduleMinutes: 15 } as const;

export const WatchSourceName = z.enum(['issue', 'pull', 'branch', 'wiki', 'health', 'schedule']);
export type WatchSourceName = z.infer<typeof WatchSourceName>;

export const NewWatch = z.object({
  what: z
    .string()
    .trim()
    .min(1)
    .max(watchLimits.characters)
    .describe(
      'A GitHub URL, owner/repo#12, a repo URL and a branch, a [[wiki page]], any other URL, or a cron line and a note.',
    ),
  timeZone: z.string().max(100).default('UTC').describe("For a cron line that names none. Send the person's own."),
  useToken: z
    .boolean()
    .default(false)
    .describe("Read it with the server's GitHub token. For admins: what is read becomes as public as the Mood."),
  wakes: z.boolean().default(true).describe('Whether a change may wake the agent.'),
});
export type NewWatch = z.input<typeof NewWatch>;

export const Watch = z.object({
  id: z.string(),
  source: WatchSourceName,
  target: z.string().describe('What is watched, in its standard form.'),
  url: z.string().optional().describe('Where a person can see it.'),
  author: z.string(),
  useToken: z.boolean(),
  wakes: z.boolean(),
  status: z.string().describe('The last reading, in one line. From outside, and untrusted.'),
  problem: z.string().optional().describe('Why the last check failed.'),
  checkedAt: z.string().optional(),
  nextAt: z.string().optional().describe('Absent while the Mood is archived or the thread is closed.'),
});
export type Watch = z.infer<typeof Watch>;

export const WatchList = z.object({
  watches: z.array(Watch),
  hasToken: z.boolean().describe('Whether the server has a GitHub token to offer admins.'),
});
export type WatchList = z.infer<typeof WatchList>;

export const Webhook = z.object({ url: z.string(), secret: z.string() });
export type Webhook = z.infer<typeof Webhook>;

export const buildWatchesPath = (slug: string): string => `/api/moods/${encodeURIComponent(slug)}/watches`;
export const webhookPath = '/api/hooks/github';
