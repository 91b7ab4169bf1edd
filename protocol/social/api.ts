// The social agent's routes, under /api/social/:agent.
import { z } from 'zod';
import type { PluginRoute } from '../plugin/plugin.ts';

export const Platform = z.enum(['bluesky', 'moltbook']);
export type Platform = z.infer<typeof Platform>;

export const Hat = z.enum(['bluesky', 'moltbook', 'maintenance', 'idle', 'none']);
export type Hat = z.infer<typeof Hat>;

export const SignalName = z.enum(['social', 'curiosity', 'boredom', 'maintenance']);
export type SignalName = z.infer<typeof SignalName>;

export const SignalOutcome = z.enum(['high_engagement', 'low_engagement', 'acknowledged', 'error', 'skipped']);
export type SignalOutcome = z.infer<typeof SignalOutcome>;

export const ActionType = z.enum([
  ...(['post', 'thread', 'reply', 'quote', 'like', 'follow', 'mute', 'block'] as const),
  ...(['comment', 'upvote'] as const),
]);
export type ActionType = z.infer<typeof ActionType>;

/** The first five states are open. `committing` lasts from before the network request until its result is stored. */
export const DraftState = z.enum([
  ...(['drafted', 'queued', 'passed', 'awaiting', 'approved'] as const),
  ...(['committing', 'published', 'failed', 'aborted', 'rejected', 'expired'] as const),
]);
export type DraftState = z.infer<typeof DraftState>;

export const timestamp = z.number().describe('Milliseconds since 1970.');

export const Draft = z.object({
  id: z.string(),
  platform: Platform,
  type: ActionType,
  target: z.string().optional().describe('The post or the account that it is aimed at.'),
  context: z.string().optional().describe('The author and the words of the Bluesky post that it is aimed at.'),
  texts: z.array(z.string()).describe('One for each post of a thread. A Moltbook post has its title, then its body.'),
  intent: z.string(),
  state: DraftState,
  reasons: z.array(z.string()).describe('Why it is in this state.'),
  createdAt: timestamp,
  changedAt: timestamp,
  card: z.number().optional().describe('The seq of its card in the Mood.'),
  settledBy: z.string().optional().describe('Who approved or rejected it.'),
  uris: z.array(z.string()).describe('What it made.'),
});
export type Draft = z.infer<typeof Draft>;

export const Cooldown = z.object({
  rule: z.enum(['sleep', 'quiet_hours', 'burst', 'errors', 'spacing']),
  platforms: z.array(Platform).describe('Those that it binds.'),
  until: timestamp,
  text: z.string(),
});
export type Cooldown = z.infer<typeof Cooldown>;

export const Pressure = z.object({
  signal: SignalName,
  pressure: z.number().describe('At 1 it wakes the agent.'),
  dueAt: timestamp,
  hat: Hat,
  lastOutcome: SignalOutcome.optional(),
});
export type Pressure = z.infer<typeof Pressure>;

export const SocialStatus = z.object({
  agent: z.string(),
  mood: z.string(),
  now: timestamp,
  platforms: z.array(Platform),
  timeZone: z.string(),
  hat: Hat,
  running: z.boolean(),
  publishing: z.boolean().describe('While false, everything needs approval.'),
  halted: z.string().optional().describe('AZ5, a hush, its budget, or an archived Mood.'),
  trouble: z.string().optional().describe('What failed in the last round between runs, such as a sign-in.'),
  pressures: z.array(Pressure),
  cooldowns: z.array(Cooldown),
  moltbookLimits: z.array(z.string()).describe("Those of Moltbook's own that forbid a post or a comment now."),
  moltbookStopped: z.boolean().describe('By unsolved challenges, until an admin allows another try.'),
  awaiting: z.number().describe('Drafts that wait for a person.'),
});
export type SocialStatus = z.infer<typeof SocialStatus>;

export const Decision = z.object({
  at: timestamp,
  action: z.string(),
  target: z.string().optional(),
  verdict: z.enum(['act', 'queue', 'note', 'ignore']),
  reason: z.string(),
  draft: z.string().optional(),
});
export type Decision = z.infer<typeof Decision>;

export const paginationFields = {
  offset: z.coerce.number().int().min(0).max(1e9).default(0),
  limit: z.coerce.number().int().min(1).max(100).default(30),
};

const draftParams = z.object({ id: z.string() });
const ToggleInput = z.object({ on: z.boolean() });

export const socialRoutes = {
  status: {
    method: 'GET',
    path: '',
    access: 'read',
    summary: "Get a social agent's hat, pressures and cooldowns",
    response: SocialStatus,
  },
  outbox: {
    method: 'GET',
    path: '/outbox',
    access: 'read',
    summary: 'List its drafts, newest first',
    input: z.object({ state: DraftState.optional(), ...paginationFields }),
    response: z.object({ drafts: z.array(Draft) }),
  },
  decisions: {
    method: 'GET',
    path: '/decisions',
    access: 'read',
    summary: 'List what it decided, inaction too, newest first',
    input: z.object(paginationFields),
    response: z.object({ decisions: z.array(Decision) }),
  },
  approve: {
    method: 'POST',
    path: '/outbox/:id/approve',
    access: 'instruct',
    summary: 'Approve a draft. It is published once its limits allow',
    params: draftParams,
    response: Draft,
  },
  reject: {
    method: 'POST',
    path: '/outbox/:id/reject',
    access: 'instruct',
    summary: 'Reject a draft that is not yet published',
    params: draftParams,
    input: z.object({ reason: z.string().trim().max(500).default('') }),
    response: Draft,
  },
  publishing: {
    method: 'PUT',
    path: '/publishing',
    access: 'moderate',
    summary: 'Let it publish without approval, or no longer',
    input: ToggleInput,
    response: SocialStatus,
  },
  quiet: {
    method: 'PUT',
    path: '/quiet',
    access: 'instruct',
    summary: 'Start seven quiet hours on Bluesky, or end them',
    input: ToggleInput,
    response: SocialStatus,
  },
  resumeMoltbook: {
    method: 'POST',
    path: '/moltbook/resume',
    access: 'moderate',
    summary: 'Allow one more try on Moltbook, after unsolved challenges have stopped its posting',
    response: z.object({ misses: z.number().describe('In a row. At ten, Moltbook suspends the account.') }),
  },
} as const satisfies Record<string, PluginRoute>;
