import type { Collection } from '../protocol/plugin/plugin.ts';
import { sessions } from './bluesky/session.ts';
import { decisions } from './decisions.ts';
import { inbox } from './inbox.ts';
import { signals } from './interoception/signals.ts';
import { memoryCollections } from './memory/memory.ts';
import { subscriptions } from './moltbook/activity.ts';
import { verifications } from './moltbook/challenge.ts';
import { pauses } from './moltbook/client.ts';
import { sentWrites } from './moltbook/writes.ts';
import { committedActions, drafts } from './outbox/drafts.ts';
import { people } from './rules/consent.ts';
import { agentStates, runs } from './runs.ts';

/** Every collection that the social agent stores. Their names and fields are part of the stored format. */
export const collections: Collection<unknown>[] = [
  ...[runs, agentStates, signals, inbox, decisions, drafts, committedActions, people],
  ...[sessions, subscriptions, verifications, pauses, sentWrites],
  ...memoryCollections,
];
