// Anyone may be able to create an external account, so the posts of such accounts are withheld from full-tier turns.
import type { Event } from '../../protocol/events.ts';
import type { Caller } from '../access/callers.ts';
import type { Context } from '../context.ts';
import type { Sql } from '../record/database.ts';
import { findEventById } from '../record/events.ts';
import { findTurnById } from '../record/turns.ts';

export type WithholdingContext = Pick<Context, 'record' | 'config' | 'externalAccounts'>;

const formatPlaceholder = ({ externalAccounts }: WithholdingContext) =>
  `[Left out: this may contain text from a ${externalAccounts.id} account that no trusted person has replied to.]`;
const stepKinds: Event['kind'][] = ['thought', 'tool_call', 'tool_result'];

/** A reply counts only for the text that its author saw, so a later edit of the post cancels it. */
const hasTrustedReply = (sql: Sql, { id, seq }: Event): boolean =>
  sql.get(
    `SELECT 1 FROM events INDEXED BY replies_by_target
     WHERE kind = 'message' AND facts ->> 'replyTo' = $id AND facts ->> 'by' = 'person' AND facts ->> 'trusted'
       AND seq > coalesce((SELECT edit FROM edits WHERE edits.seq = $seq), 0)
       AND seq NOT IN (SELECT seq FROM erased)`,
    { id, seq },
  ) !== undefined;

/**
 * Whether `event` is kept from full turns: a post or an edit by an external account that is neither a listed person's
 * nor in an admitted group, unless a trusted person has replied to it.
 */
export function isWithheld({ record: { sql }, config, externalAccounts }: WithholdingContext, event: Event): boolean {
  if (event.erased) return false;
  // A look reads such posts, and its steps repeat them.
  if (stepKinds.includes(event.kind))
    return externalAccounts.admitsAnyone(config()) && findTurnById(sql, event.turn ?? '')?.tier === 'look';
  if (
    !event.author.endsWith(externalAccounts.nameSuffix) ||
    externalAccounts.isInAdmittedGroup(sql, config(), event.author)
  )
    return false;
  return event.kind !== 'message' || !hasTrustedReply(sql, event);
}

/** The external accounts' posts that trusted people reply to in `posts`. A session may have skipped them as withheld. */
export const listReleasedPosts = (context: WithholdingContext, posts: Event[]): Event[] =>
  posts
    .flatMap((post) => (post.kind === 'message' && post.trusted && post.replyTo) || [])
    .flatMap((id) => findEventById(context.record.sql, id) ?? [])
    .filter((target) => target.author.endsWith(context.externalAccounts.nameSuffix) && !isWithheld(context, target));

export const isWithheldFrom = (context: WithholdingContext, caller: Caller, event: Event): boolean =>
  caller.is === 'harness' && caller.tier === 'full' && isWithheld(context, event);

/** Replaces the content of an event that `caller` may not see. The envelope stays, so that paging and counts are right. */
export const maskWithheld = (context: WithholdingContext, caller: Caller, event: Event): Event =>
  isWithheldFrom(context, caller, event)
    ? { ...event, text: formatPlaceholder(context), ...('attachments' in event && { attachments: undefined }) }
    : event;
