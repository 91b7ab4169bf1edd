// Commits a Moltbook write. It needs no candidate and no preflight, but the policy applies and a draft is stored.
import { isDeepStrictEqual } from 'node:util';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { PluginTransaction } from '../../protocol/plugin/plugin.ts';
import type { SocialContext } from '../context.ts';
import { answerChallenge, findPostingStopReason, isChallengeOpen } from '../moltbook/challenge.ts';
import { checkWriteLimits, type MoltbookWrite, sendToMoltbook } from '../moltbook/writes.ts';
import type { TargetInfo } from '../rules/policy.ts';
import { getRun, updateRun } from '../runs.ts';
import { RefusalError, type ToolContext } from '../tool.ts';
import { beginCommit, endCommit } from './commit.ts';
import { addDraft, drafts, type StoredDraft, transitionDraft } from './drafts.ts';
import { isCommittable, runPreflight } from './preflight.ts';

function describeWrite(write: MoltbookWrite): { target: string; texts: string[]; targetInfo: TargetInfo } {
  const describeTarget = (target: string, texts: string[], thread?: string) => ({
    target,
    texts,
    // Ids are UUIDs, which a server may accept in either case.
    targetInfo: { subject: target.toLowerCase(), thread: thread?.toLowerCase() },
  });
  switch (write.type) {
    case 'post':
      return { target: `m/${write.submolt}`, texts: [write.title, write.content], targetInfo: {} };
    case 'comment':
      return describeTarget(write.parent ? `${write.post}/${write.parent}` : write.post, [write.content], write.post);
    case 'upvote':
      return describeTarget(write.post, []);
    case 'follow':
      return describeTarget(write.name, []);
  }
}

const runOverMessage = 'The run is over. End your turn.';

function failCommit(tx: PluginTransaction, now: number, id: string, failure: string): void {
  endCommit(tx, now, id, { failure });
  const stopReason = findPostingStopReason(tx);
  if (stopReason) tx.postNotice(stopReason);
}

/** Returns the tool's result. */
export async function commitMoltbookWrite(call: ToolContext, write: MoltbookWrite): Promise<object> {
  const { clock, run } = call;
  const { targetInfo, ...content } = describeWrite(write);
  const request: Record<string, string> = JSON.parse(JSON.stringify(write));
  const draft = await call.write((tx) => {
    const now = clock.now();
    const limitReasons = checkWriteLimits(tx, write, now);
    if (limitReasons.length > 0) throw new RefusalError(...limitReasons);
    const approved = tx.list(drafts, { tags: ['approved'] }).find((draft) => isDeepStrictEqual(draft.request, request));
    const unreviewed =
      approved ?? addDraft(tx, now, { platform: 'moltbook', type: write.type, intent: '', request, ...content });
    const reviewed = runPreflight(call, tx, unreviewed, targetInfo, run);
    if (isCommittable(reviewed)) return beginCommit(tx, now, reviewed, { targetInfo, run });
    if (reviewed.state === 'awaiting') updateRun(tx, run, { acted: true });
    // A Moltbook draft has no preflight that could retry it, so `queued` would be permanent.
    return reviewed.state === 'queued'
      ? transitionDraft(tx, now, unreviewed.id, { ...reviewed, state: 'aborted' })
      : reviewed;
  });
  const { id, state, reasons } = draft;
  if (state === 'awaiting') {
    const next = 'A person has been asked. You will be woken if they approve.';
    return { published: false, require_human: true, draft_id: id, reasons, next };
  }
  if (state !== 'committing') throw new RefusalError(...reasons);

  const { uris, challenge } = await sendToMoltbook(call, write).catch(async (error: unknown) => {
    await call.write((tx) => failCommit(tx, clock.now(), id, getErrorMessage(error)));
    throw error;
  });
  if (challenge) {
    const reasons = ['Moltbook hides it until its challenge is answered.'];
    await call.write((tx) => transitionDraft(tx, clock.now(), id, { state: 'committing', uris, reasons }));
    const next =
      'It stays hidden until you solve the sum in this garbled text. Call moltbook_verify now. You have one try.';
    return { published: false, challenge, next };
  }
  await call.write((tx) => endCommit(tx, clock.now(), id, { uris }));
  return { published: true, id: uris[0], next: runOverMessage };
}

/** Submits `solution` to the open challenge, and ends the run's commit. Returns the tool's result. */
export async function verifyMoltbookCommit(call: ToolContext, solution: number): Promise<object> {
  const { state, clock, run } = call;
  const draft = state.get(drafts, getRun(state, run).committed ?? '');
  if (draft?.platform !== 'moltbook' || draft.state !== 'committing') throw new RefusalError('No challenge is open.');
  const { id, uris } = draft;
  const failureReason = await answerChallenge(call, solution, (tx, failure) =>
    failure ? failCommit(tx, clock.now(), id, failure) : endCommit(tx, clock.now(), id, { uris }),
  );
  return failureReason
    ? { published: false, why: failureReason, next: runOverMessage }
    : { published: true, id: uris[0], next: runOverMessage };
}

/** Fails a `committing` draft that has no result. It is not resent, because Moltbook cannot be queried for a write. */
export async function recoverMoltbookCommit(
  { state, write, clock }: SocialContext,
  { id, uris }: StoredDraft,
): Promise<void> {
  const hasChallenge = uris.length > 0;
  if (hasChallenge && isChallengeOpen(state, clock.now())) return;
  const failure = hasChallenge
    ? 'Its challenge was not answered in time, or the answer was lost.'
    : 'The server went down while it was being sent, so it may or may not be there.';
  await write((tx) => failCommit(tx, clock.now(), id, failure));
}
