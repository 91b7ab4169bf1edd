// Publishes on Bluesky exactly once. The write and its record keys are stored durably before the request is sent.
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { pollBluesky } from '../bluesky/notifications.ts';
import { requireBlueskyClient } from '../bluesky/require-client.ts';
import { createStamp } from '../bluesky/stamp.ts';
import type { SocialContext } from '../context.ts';
import { hour, minute } from '../time.ts';
import { RefusalError } from '../tool.ts';
import { beginCommit, endCommit } from './commit.ts';
import { getDraft, type StoredDraft, transitionDraft } from './drafts.ts';
import { recoverMoltbookCommit } from './moltbook-commit.ts';
import { isCommittable, runPreflight } from './preflight.ts';
import { accountMismatchReason, lookUpTarget, type TargetLookup } from './target-lookup.ts';

/** How long a request that got no response may still take effect. */
const inFlightTimeoutMs = 2 * minute;
/** A commit that a crash interrupted is resumed only within this time. */
const recoveryWindowMs = hour;

/** Looks up the target of `draft`. If the lookup fails, queues the draft and rethrows the error. */
export async function lookUpTargetOrQueue(
  social: SocialContext,
  draft: StoredDraft,
  lang?: string,
): Promise<TargetLookup> {
  try {
    const lookup = await lookUpTarget(requireBlueskyClient(social), draft, lang);
    // The author may have withdrawn consent since the last poll.
    if (lookup.targetInfo.author) await pollBluesky(social);
    return lookup;
  } catch (error) {
    const reasons = [`Its context could not be fetched. ${getErrorMessage(error)}`];
    await social.write((tx) => {
      const { state } = getDraft(tx, draft.id);
      // `bad_request` means a malformed target, which a retry cannot fix.
      const nextState = getErrorCode(error) === 'bad_request' ? 'aborted' : state === 'approved' ? state : 'queued';
      transitionDraft(tx, social.clock.now(), draft.id, { state: nextState, reasons });
    });
    throw error;
  }
}

const toCommitResult = (records: { uri: string }[]) => ({ uris: records.map(({ uri }) => uri) });

async function sendDraft(social: SocialContext, { id, sending }: StoredDraft): Promise<StoredDraft> {
  const { write, clock, findHaltReason } = social;
  if (!sending) throw new MagentaError('internal', `Draft "${id}" cannot be sent: its "sending" field is not set.`);
  // Called just before the request: the client's login and lookups can take many seconds on a slow server.
  function throwIfHalted(): void {
    const haltReason = findHaltReason();
    if (haltReason) throw new RefusalError(`It was stopped before it was sent: ${haltReason}.`);
  }
  const result = await requireBlueskyClient(social)
    .publish(sending.write, sending.stamp, throwIfHalted)
    .then(toCommitResult, (error) =>
      getErrorCode(error) === 'unreachable' ? undefined : { failure: getErrorMessage(error) },
    );
  const reasons = ['Bluesky gave no answer. It will be looked for, and not sent again.'];
  return write((tx) =>
    result
      ? endCommit(tx, clock.now(), id, result)
      : transitionDraft(tx, clock.now(), id, { state: 'committing', unanswered: true, reasons }),
  );
}

/** Evaluates the policy again in the transaction that begins the commit. Returns the updated draft. */
export async function publishDraft(
  social: SocialContext,
  id: string,
  { targetInfo, write }: TargetLookup,
  run?: string,
) {
  const draft = await social.write((tx) => {
    const current = getDraft(tx, id);
    if (current.state !== 'passed' && current.state !== 'approved') throw new RefusalError(`It is ${current.state}.`);
    const reviewed = runPreflight(social, tx, current, targetInfo, run);
    if (!write || !isCommittable(reviewed)) return reviewed;
    const now = social.clock.now();
    const newStamp = createStamp(write, now);
    const stamp = { ...newStamp, rkeys: reviewed.rkeys ?? newStamp.rkeys };
    return beginCommit(tx, now, reviewed, { targetInfo, run, sending: { write, stamp } });
  });
  return draft.state === 'committing' ? sendDraft(social, draft) : draft;
}

/** Resolves a `committing` draft that has no result, because the request got no response or control crashed. */
export async function recoverCommit(social: SocialContext, draft: StoredDraft): Promise<void> {
  const { write, clock } = social;
  const { id, sending, unanswered, changedAt } = draft;
  const failCommit = (failure: string) => write((tx) => void endCommit(tx, clock.now(), id, { failure }));
  if (!sending) return recoverMoltbookCommit(social, draft);
  if (draft.account !== (await requireBlueskyClient(social).getOwnAccount()).did)
    return failCommit(`${accountMismatchReason} It may be there.`);
  const records = await requireBlueskyClient(social).findPublished(sending.write, sending.stamp);
  if (records) return write((tx) => void endCommit(tx, clock.now(), id, toCommitResult(records)));
  const ageMs = clock.now() - changedAt;
  if (unanswered)
    return ageMs < inFlightTimeoutMs ? undefined : failCommit('Bluesky gave no answer, and does not have it.');
  if (ageMs > recoveryWindowMs)
    return failCommit('The server went down before it was sent, and its moment has passed.');
  await sendDraft(social, draft);
}
