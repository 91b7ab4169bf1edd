// A person's posts and edits.

import type { NewMessage } from '../../protocol/api/core.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Event, EventOf } from '../../protocol/events.ts';
import { parseReferences } from '../../protocol/text/markup.ts';
import type { Caller } from '../access/callers.ts';
import { requireNoAz5 } from '../access/moderation-state.ts';
import { findSignInProvider, getPersonName, hasPermission, isOwnPost } from '../access/permissions.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug, requireOpenMood } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { findEventById } from '../record/events.ts';
import { deriveEventId } from '../record/ids.ts';
import type { Transaction } from '../record/record.ts';
import { getAttachment } from './media.ts';
import { createRateLimiter } from './rate-limiter.ts';
import type { TypingTracker } from './typing.ts';
import { advanceReadMark } from './unread.ts';

/** Redacts `rawText`, and extracts the members that it mentions and the wiki pages that it links to. */
export function parseMessage({ record, config, externalAccounts }: Context, rawText: string, repliedAuthor?: string) {
  const text = record.redactor.redactText(rawText.toWellFormed().replace(/\r\n?/g, '\n'));
  const { people, agents, wiki } = config();
  const { names, links } = parseReferences(text, wiki?.url);
  const mentions = [...new Set(repliedAuthor ? [...names, repliedAuthor] : names)].filter(
    (name) =>
      [...people, ...agents].some((member) => member.name === name) || externalAccounts.hasAccount(record.sql, name),
  );
  return { text, mentions, links };
}

/** Matches a post that requests a compaction. The text after the match says what to keep. */
export const compactCommandPattern = /^@[\w-]+[,:]?\s+\/compact(?:\s+|$)/i;

export function getMessageById(sql: Sql, id: string): EventOf<'message'> {
  const event = findEventById(sql, id);
  if (event?.kind !== 'message' || event.erased)
    throw new MagentaError('not_found', `Message "${id}" does not exist. It may have been deleted.`);
  return event;
}

const createEmptyPostError = () =>
  new MagentaError('bad_request', 'A post cannot be empty. Give it text or an attachment.');

/** What a post or an edit sets off in higher layers. */
interface PostEffects {
  typing: Pick<TypingTracker, 'setTyping'>;
  eraseReplacedText(tx: Transaction, original: Event, edit: Event): void;
}

export function createMessageCommands(context: Context, { typing, eraseReplacedText }: PostEffects) {
  const { record, config, clock } = context;
  const checkPostRate = createRateLimiter(clock, 'posts', () => config().limits.postsPerMinute);

  /** Returns the agents in `mentions`. Throws if there are any and `caller` lacks the `wake` permission. */
  function resolveMentionedAgents(caller: Caller, mentions: string[]): string[] {
    const agents = mentions.filter((name) => config().agents.some((agent) => agent.name === name));
    if (agents.length === 0 || hasPermission(caller, 'wake', config())) return agents;
    throw new MagentaError(
      'forbidden',
      `A device that signed in with the ${context.externalAccounts.id} talks with people, and cannot mention an agent or reply to one. Leave ${agents.join(' and ')} out, or sign in with \`magenta login\`.`,
    );
  }

  return {
    postMessage(
      caller: Caller,
      slug: string,
      { text = '', nonce, replyTo, attachments: hashes = [] }: NewMessage,
    ): Promise<Event> {
      const author = getPersonName(caller);
      const trusted = hasPermission(caller, 'instruct', config());
      return record.write((tx) => {
        const mood = getMoodBySlug(tx, slug);
        const id = nonce === undefined ? undefined : deriveEventId(JSON.stringify([mood.key, author, nonce]));
        const existing = id && findEventById(tx, id);
        if (existing) return existing;
        requireOpenMood(mood);
        requireNoAz5(tx);
        if (!text && hashes.length === 0) throw createEmptyPostError();
        const replyTarget = replyTo === undefined ? undefined : findEventById(tx, replyTo);
        if (replyTo !== undefined && (replyTarget?.kind !== 'message' || replyTarget.mood !== mood.slug)) {
          throw new MagentaError('not_found', `${mood.slug} has no message with the id in replyTo.`);
        }
        const attachments = hashes.length > 0 ? hashes.map((hash) => getAttachment(tx, hash)) : undefined;
        checkPostRate(author);

        const message = parseMessage(context, text, replyTarget?.author);
        const wakes = resolveMentionedAgents(caller, message.mentions);
        const cause = trusted && compactCommandPattern.test(message.text) ? 'compact' : 'mention';
        const wakeFields = wakes.length > 0 ? ({ wakes, cause } as const) : undefined;
        const event = tx.append(mood.key, {
          kind: 'message',
          id,
          author,
          by: 'person',
          trusted,
          via: findSignInProvider(caller),
          replyTo,
          attachments,
          ...message,
          ...wakeFields,
        });
        if (hasPermission(caller, 'edit_own', config())) advanceReadMark(tx, author, mood.key, event.seq);
        if (hasPermission(caller, 'wake', config())) typing.setTyping(mood.key, false);
        return event;
      });
    },

    /** Erases the previous text, and wakes each agent that only the new `text` mentions. */
    editMessage(caller: Caller, id: string, text: string): Promise<Event> {
      const author = getPersonName(caller);
      return record.write((tx) => {
        const original = getMessageById(tx, id);
        const mood = getMoodBySlug(tx, original.mood);
        if (!isOwnPost(caller, original)) throw new MagentaError('forbidden', 'You can edit only your own posts.');
        requireOpenMood(mood);
        requireNoAz5(tx);
        if (!text && !original.attachments) throw createEmptyPostError();
        const message = parseMessage(context, text, original.replyTo && findEventById(tx, original.replyTo)?.author);
        if (message.text === original.text) return original;
        checkPostRate(author);
        const trusted = original.trusted && hasPermission(caller, 'instruct', config());
        if (original.trusted && !trusted)
          throw new MagentaError(
            'forbidden',
            'Agents take this post as trusted, and you no longer are. Delete it instead.',
          );
        const wakes = resolveMentionedAgents(caller, message.mentions).filter(
          (name) => !original.mentions?.includes(name),
        );
        const edit = tx.append(mood.key, { kind: 'edit', author, target: original.seq, trusted, wakes, ...message });
        eraseReplacedText(tx, original, edit);
        return getMessageById(tx, id);
      });
    },
  };
}
