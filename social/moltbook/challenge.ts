// Moltbook hides new content until its author solves an arithmetic challenge, and suspends an account after ten
// consecutive misses. Each post and comment is counted as a miss before it is sent, so that a crash or a lost response
// cannot cause an undercount.
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { defineCollection, type SocialContext } from '../context.ts';
import { minute } from '../time.ts';
import { markUntrusted, RefusalError } from '../tool.ts';
import { RateLimitError, requestMoltbook } from './client.ts';
import { type CreateResponse, EmptyResponse } from './schemas.ts';

const maxMissCount = 3;
const suspensionMissCount = 10;

const Verification = z.object({
  misses: z.number().default(0),
  /** Posting stops when `misses` reaches this value. */
  stopAt: z.number().default(maxMissCount),
  open: z.object({ code: z.string(), expiresAt: z.number() }).optional(),
});
type Verification = z.infer<typeof Verification>;

export const verifications = defineCollection({ name: 'moltbook_verification', schema: Verification, secret: true });

const getVerification = (state: PluginStateReader): Verification =>
  state.get(verifications, '') ?? Verification.parse({});

const updateVerification = (tx: PluginTransaction, changes: Partial<Verification>): Verification =>
  tx.put(verifications, '', { ...getVerification(tx), ...changes });

export const adjustMissCount = (tx: PluginTransaction, delta: 1 | -1): void =>
  void updateVerification(tx, { misses: getVerification(tx).misses + delta });

/** While this is true, a run that has committed is not stopped, so that it can call `moltbook_verify`. */
export const isChallengeOpen = (state: PluginStateReader, now: number): boolean =>
  (getVerification(state).open?.expiresAt ?? 0) > now;

/** Returns the reason if `misses` has reached `stopAt`, and otherwise undefined. */
export function findPostingStopReason(state: PluginStateReader): string | undefined {
  const { misses, stopAt } = getVerification(state);
  if (misses < stopAt) return undefined;
  const detail = `${misses} of its challenges in a row went unsolved, and at ${suspensionMissCount} it suspends the account`;
  return `Posting on Moltbook is stopped: ${detail}. An admin can allow one more try: magenta social resume-moltbook.`;
}

/** Raises `stopAt` to `misses + 1`. Only a solved challenge resets Moltbook's own count, so `misses` is kept. */
export function allowOneMoreAttempt(tx: PluginTransaction, by: string): { misses: number } {
  if (!findPostingStopReason(tx)) throw new MagentaError('conflict', 'Posting on Moltbook is not stopped.');
  const { misses } = updateVerification(tx, { stopAt: getVerification(tx).misses + 1 });
  tx.postNotice(`${by} allowed one more try on Moltbook, after ${misses} unsolved challenges in a row.`);
  return { misses };
}

/** Returns the challenge's text. Its code is withheld from the model, so that it can answer only this one, once. */
export function openChallenge(
  tx: PluginTransaction,
  challenge: NonNullable<z.infer<typeof CreateResponse>['verification']>,
  now: number,
) {
  // Uses the documented five minutes on the local clock, because Moltbook's may differ. Moltbook enforces expiry too.
  updateVerification(tx, { open: { code: challenge.verification_code, expiresAt: now + 5 * minute } });
  return markUntrusted(challenge.challenge_text, 1000);
}

/**
 * Resolves with the failure message, or undefined on success. `onClosed` receives the same value, in the transaction
 * that closes the challenge.
 */
export async function answerChallenge(
  social: SocialContext,
  solution: number,
  onClosed: (tx: PluginTransaction, failure?: string) => void,
): Promise<string | undefined> {
  const { open } = getVerification(social.state);
  if (!open || open.expiresAt <= social.clock.now())
    throw new RefusalError('No challenge is open. Each lasts five minutes.');
  const fields = { verification_code: open.code, answer: solution.toFixed(2) };
  const failure = await requestMoltbook(social, {
    bucket: 'write',
    path: '/verify',
    fields,
    schema: EmptyResponse,
  }).then(
    () => undefined,
    (error: unknown) => {
      // Moltbook may not have evaluated the solution, so the challenge stays open.
      if (!(error instanceof MagentaError) || error instanceof RateLimitError || error.code === 'unreachable')
        throw error;
      return error.message;
    },
  );
  await social.write((tx) => {
    if (failure) updateVerification(tx, { open: undefined });
    else tx.remove(verifications, '');
    onClosed(tx, failure);
  });
  return failure;
}
