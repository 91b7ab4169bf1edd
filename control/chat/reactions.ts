import { MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import type { Caller } from '../access/callers.ts';
import { findSignInProvider, getPersonName } from '../access/permissions.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug, requireOpenMood } from '../moods/moods.ts';
import { getMessageById } from './messages.ts';

/** Adds or removes the reaction `emoji` on the message `id`. Idempotent. */
export function setReaction(
  { record }: Context,
  caller: Caller,
  id: string,
  emoji: string,
  on: boolean,
): Promise<void> {
  const author = getPersonName(caller);
  return record.write((tx) => {
    const { seq: target, mood: slug, reactions = {} } = getMessageById(tx, id);
    const mood = getMoodBySlug(tx, slug);
    requireOpenMood(mood);
    if ((reactions[emoji]?.includes(author) ?? false) === on) return;
    if (!reactions[emoji] && Object.keys(reactions).length >= limits.reactionsPerMessage) {
      throw new MagentaError('too_large', `A message can have at most ${limits.reactionsPerMessage} distinct emoji.`);
    }
    tx.append(mood.key, { kind: 'reaction', author, text: '', target, emoji, on, via: findSignInProvider(caller) });
  });
}
