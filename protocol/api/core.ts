// The schemas of the routes for Moods, posts, the record and signing in.
import { z } from 'zod';
import { Cause, Event, EventKind, HoldReason, SignalKind, Tier } from '../events.ts';
import { limits, truncateText } from '../limits.ts';

export const createBoundedTextSchema = (label: string, maxLength: number, minLength = 1) =>
  z
    .string()
    .trim()
    .min(minLength, `${label} cannot be empty`)
    .refine(
      (text) => truncateText(text, maxLength) === text,
      `${label} holds at most ${maxLength.toLocaleString('en')} characters`,
    )
    .meta({ maxLength });

const SeqParameter = z.coerce.number().int().min(0);
const createPageSizeSchema = (defaultSize: number) =>
  z.coerce.number().int().min(1).max(limits.eventsPerPage).default(defaultSize);

export const ErrorResponse = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export const Mood = z.object({
  key: z.number().describe('Never changes.'),
  slug: z.string(),
  title: z.string(),
  directory: z.string(),
  archived: z.boolean(),
  thread: z
    .object({
      parent: z.number().describe("The parent's key."),
      root: z.number(),
      branch: z.string(),
      closed: z.boolean(),
      busy: z.enum(['close', 'reopen', 'move']).optional().describe('This is under way, or waiting for a turn.'),
    })
    .optional()
    .describe('Only for a thread.'),
  createdAt: z.string(),
  lastAt: z.string().describe('When the newest message was posted, or else the Mood was made.'),
  working: z.array(z.string()).describe('The agents that are taking a turn here which someone asked for.'),
});
export type Mood = z.infer<typeof Mood>;

export const MoodList = z.object({ moods: z.array(Mood), seq: z.number().describe('Follow /api/live from here.') });
export type MoodList = z.infer<typeof MoodList>;

export const Member = z.object({ name: z.string(), is: z.enum(['person', 'agent']) });
export type Member = z.infer<typeof Member>;

export const RunningTurn = z.object({
  id: z.string(),
  agent: z.string(),
  tier: Tier,
  cause: Cause,
  startedAt: z.string(),
});
export type RunningTurn = z.infer<typeof RunningTurn>;

/** A hold lasts until the agent's next hold, hold_lifted or turn_started event in the Mood. */
export const Hold = z.object({
  agent: z.string(),
  reason: HoldReason,
  text: z.string(),
  until: z.string().optional(),
  unasked: z.boolean().optional(),
});
export type Hold = z.infer<typeof Hold>;

export const MoodState = Mood.extend({
  participants: z.array(Member).describe('Everyone who has posted here, and every agent.'),
  agents: z.array(
    z.object({
      name: z.string(),
      listening: z.enum(['listening', 'mentions', 'hushed']),
      until: z.string().optional().describe('When that ends.'),
      context: z
        .object({ usedTokens: z.number(), windowTokens: z.number() })
        .optional()
        .describe('Of its latest session here.'),
    }),
  ),
  turns: z.array(RunningTurn),
  holds: z.array(Hold),
  ports: z.tuple([z.number(), z.number()]).describe("The first and the last of its root's preview ports."),
  read: z.number().describe('The seq of your read mark, or 0.'),
  repos: z.array(z.string()).describe('The clones in its root.'),
  worktrees: z.array(z.string()).describe('The repos that this thread has a worktree of.'),
  seq: z.number().describe('This state includes every event up to here.'),
});
export type MoodState = z.infer<typeof MoodState>;

/** Also the body of a rename. */
export const NewMood = z.object({ title: createBoundedTextSchema('A title', limits.titleCharacters) });

export const NewMessage = z.object({
  text: createBoundedTextSchema('A post', limits.postCharacters, 0)
    .default('')
    .describe('May be empty when there is an attachment.'),
  replyTo: z.string().max(200).optional(),
  attachments: z.array(z.string().max(64)).max(limits.attachments).optional().describe('Hashes from POST /api/media.'),
  nonce: z.string().min(1).max(200).optional().describe('Sending the same one again gives the same event.'),
});

export type NewMessage = z.input<typeof NewMessage>;

export const ArchiveRequest = z.object({ archived: z.boolean().default(true) });
export const StopRequest = z.object({ agent: z.string().optional().describe('By default, every agent at work here.') });
export const StopResult = z.object({ stopped: z.array(z.string()) });
export type StopResult = z.infer<typeof StopResult>;

const createListSchema = <T extends z.ZodType<unknown, string>>(item: T) =>
  z
    .string()
    .transform((list) => list.split(','))
    .pipe(z.array(item))
    .optional();

const KindsParameter = createListSchema(EventKind).describe('Only these kinds of event, separated by commas.');

export const EventsQuery = z.object({
  after: SeqParameter.optional(),
  height: SeqParameter.optional().describe('In place of `after`: start at this block height.'),
  before: SeqParameter.optional(),
  limit: createPageSizeSchema(200),
  kinds: KindsParameter,
});
export const EventList = z.object({ events: z.array(Event) });
export type EventList = z.infer<typeof EventList>;

export const LiveQuery = z.object({
  mood: z.string().optional().describe('By default, every Mood.'),
  after: SeqParameter.optional().describe('By default, only what happens from now on.'),
  kinds: KindsParameter.describe('Only these kinds of event, separated by commas, and no deltas.'),
  signals: createListSchema(SignalKind).describe('Also these kinds of signal, which have no seq.'),
  heartbeat: z.coerce.number().int().min(1).max(3600).optional().describe('Also an empty frame every so many seconds.'),
});

export const SearchQuery = z.object({
  q: z.string().max(limits.searchCharacters).default('').describe('Words and "quoted phrases". All must match.'),
  mood: z.string().optional(),
  author: z.string().max(100).optional(),
  heap: z.string().max(200).optional().describe('Only within this heap.'),
  era: z.string().max(200).optional().describe('Only within this era, by its id or its name.'),
  steps: z.stringbool().default(false).describe("Also search agents' thinking, tool calls and tool results."),
  before: SeqParameter.optional(),
  limit: createPageSizeSchema(50),
});

export const InboxQuery = z.object({ before: SeqParameter.optional(), limit: createPageSizeSchema(50) });
export const MentionsQuery = InboxQuery.extend({ name: z.string().max(100) });

export const WikilinksQuery = z.object({
  page: z.string().max(500).optional(),
  since: z.coerce.date().optional().describe('An ISO 8601 time.'),
  limit: createPageSizeSchema(50),
});
export const WikilinkList = z.object({
  links: z.array(
    z.object({
      page: z.string(),
      seq: z.number(),
      id: z.string(),
      mood: z.string(),
      author: z.string(),
      at: z.string(),
      text: z.string(),
    }),
  ),
});
export type WikilinkList = z.infer<typeof WikilinkList>;

export const Viewer = z.object({
  person: z.object({ name: z.string(), trusted: z.boolean(), shell: z.boolean(), admin: z.boolean() }).nullable(),
  device: z.string().nullable(),
  mayRead: z.boolean(),
  appendOnly: z.boolean().describe('This credential can add to the record, but change and remove nothing.'),
  via: z.literal('wiki').optional().describe('This device signed in with the wiki, and only talks with people.'),
  wiki: z
    .object({
      url: z.string().describe('The address of an article, with $1 where its title goes.'),
      readable: z.boolean().describe('Whether the server can ask it about its pages.'),
    })
    .optional(),
  wikiSignIn: z.string().optional().describe('What the wiki is called, if one can sign in with it.'),
  code: z.string().optional().describe('Where code-server is, if there is one and you may use it. It takes ?folder=.'),
  az5: z
    .object({ by: z.string(), at: z.string(), reason: z.string() })
    .optional()
    .describe('While the emergency stop is on.'),
  banned: z.array(z.string()),
  redaction: z.number().optional().describe('The seq of the last `redaction`. When it changes, load everything again.'),
  chain: z.literal(true).optional().describe('Messages get block heights.'),
  pushKey: z.string().describe('The applicationServerKey for Web Push.'),
  members: z.array(Member).describe('Everyone who can be mentioned. Empty for whoever may not read.'),
});
export type Viewer = z.infer<typeof Viewer>;

export const Device = z.object({
  id: z.string(),
  label: z.string(),
  createdAt: z.string(),
  lastSeenAt: z.string(),
  current: z.boolean(),
});
export type Device = z.infer<typeof Device>;
export const DeviceList = z.object({ devices: z.array(Device) });
export type DeviceList = z.infer<typeof DeviceList>;

/** What a valid signature is exchanged for: a one-time sign-in link, or a bearer token. */
export const LoginPurpose = z.enum(['link', 'token']);
export type LoginPurpose = z.infer<typeof LoginPurpose>;

export const ChallengeRequest = z.object({ purpose: LoginPurpose, keys: z.array(z.string().max(4096)).min(1).max(64) });
export const Challenge = z.object({
  challenge: z.string(),
  key: z.number().describe('The index of the first offered public key that the config lists. Sign with it.'),
});
export type Challenge = z.infer<typeof Challenge>;

export const SignedChallenge = z.object({
  challenge: z.string().max(200),
  signature: z.string().max(16_384).describe('The output of ssh-keygen -Y sign.'),
  label: z.string().trim().max(100).optional().describe("The token's name in the list of devices."),
});
export const LoginGrant = z.object({ name: z.string(), link: z.string().optional(), token: z.string().optional() });
export type LoginGrant = z.infer<typeof LoginGrant>;

/** The part after `#` in a sign-in link, which is `/login#<code>`. */
export const LinkCode = z.object({ code: z.string().max(200) });
export const LinkOwner = z.object({ name: z.string() });
export type LinkOwner = z.infer<typeof LinkOwner>;

export const HealthStatus = z.object({
  version: z.string(),
  url: z.string().optional().describe('The address that people use, if the config names one.'),
  workers: z.array(z.object({ name: z.string(), online: z.boolean() })),
});
export type HealthStatus = z.infer<typeof HealthStatus>;
