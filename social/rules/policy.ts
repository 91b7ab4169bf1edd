// Decides whether a draft may be published now. A pure function, evaluated at preflight and again at commit.

import type { SocialConfig } from '../../protocol/config/social.ts';
import type { Cooldown, Platform } from '../../protocol/social/api.ts';
import { redactionMarker } from '../../redaction/redactor.ts';
import { maxPostLength, measurePost } from '../bluesky/length.ts';
import type { CommittedAction, StoredDraft } from '../outbox/drafts.ts';
import { day, hour, minute } from '../time.ts';
import type { Person } from './consent.ts';
import { isBlockedBy, pacing } from './cooldowns.ts';
import { formatLocalTime } from './sleep.ts';

export const policyLimits = {
  /** How long the same text, or the same action on the same target, counts as a duplicate. */
  duplicateWindowMs: day,
  maxRepliesPerThread: 3,
  threadWindowMs: 30 * minute,
  botReplyIntervalMs: 30 * minute,
  maxBotRepliesPerDay: 3,
};

/** The platform's data about the target of an action. */
export interface TargetInfo {
  /** The canonical URI or DID of the target. */
  subject?: string;
  /** The current CID of the target post. */
  cid?: string;
  context?: string;
  thread?: string;
  /** The owner of the target post or account. Undefined if that is the agent. */
  author?: { did: string; handle: string; bot: boolean };
  /** Whether the target is a post that mentions, replies to or quotes the agent. */
  addressed?: boolean;
  /** The handles, other than the author's, that the action would notify. */
  notifiedHandles?: string[];
  /** The reasons for which the platform disallows the action. */
  violations?: string[];
}

export interface PolicyInput {
  now: number;
  settings: SocialConfig;
  publishing: boolean;
  cooldowns: Cooldown[];
  /** The commits of the last 24 hours, including failed ones. */
  recentActions: CommittedAction[];
  /** The other drafts whose state is `awaiting`, `approved` or `rejected`. */
  reviewedDrafts: StoredDraft[];
  /** The platforms on which this run was addressed. */
  heard: Platform[];
  targetInfo: TargetInfo;
  person: Person | undefined;
}

export interface PolicyResult {
  /** Reasons for which the draft may never be published. */
  violations: string[];
  /** Reasons for which it may not be published yet. */
  delayReasons: string[];
  /** Reasons for which it needs a trusted person's approval. An approval overrides only these. */
  approvalReasons: string[];
}

const includeIf = (condition: unknown, reason: string): string[] => (condition ? [reason] : []);

/** Removes differences of case, whitespace and punctuation from `text`. */
export function normalizeForComparison(text: string): string {
  const normalized = text.normalize('NFKC').toLowerCase();
  return normalized.replace(/[^\p{L}\p{N}]/gu, '') || normalized.replace(/[\s\p{Cf}]/gu, '');
}

export const isResponse = ({ type }: Pick<CommittedAction, 'type'>): boolean =>
  ['reply', 'quote', 'comment'].includes(type);

/** Drafts are redacted when stored, so `redactionMarker` shows that one contained a secret. */
const containsSecret = ({ texts, target = '' }: StoredDraft) =>
  [...texts, target].some((text) => text.includes(redactionMarker));

const checkLength = ({ platform, texts }: StoredDraft): string[] =>
  (platform === 'bluesky' ? texts : []).flatMap((text) => {
    const { graphemes, bytes, fits } = measurePost(text);
    const limitText = `${maxPostLength.graphemes} characters and ${maxPostLength.bytes} bytes`;
    return [
      ...includeIf(!normalizeForComparison(text), 'The text is empty.'),
      ...includeIf(!fits, `A post holds ${limitText}, and this has ${graphemes} and ${bytes}.`),
    ];
  });

function checkDuplicates(draft: StoredDraft, { recentActions, reviewedDrafts, targetInfo }: PolicyInput): string[] {
  const normalizedTexts = draft.texts.map(normalizeForComparison).filter(Boolean);
  const hasSameText = ({ texts }: CommittedAction | StoredDraft) =>
    texts.some((text) => normalizedTexts.includes(normalizeForComparison(text)));
  const hasSameTarget = (other: CommittedAction | StoredDraft) =>
    targetInfo.subject !== undefined &&
    other.subject === targetInfo.subject &&
    (other.type === draft.type || (isResponse(other) && isResponse(draft)));
  return [
    ...includeIf(
      draft.type === 'thread' && new Set(normalizedTexts).size < normalizedTexts.length,
      'The thread repeats itself.',
    ),
    ...includeIf(recentActions.some(hasSameText), 'The same text was committed within the last day.'),
    ...includeIf(recentActions.some(hasSameTarget), 'The same was done to this target within the last day.'),
    ...includeIf(
      !draft.settledBy && reviewedDrafts.some((other) => hasSameText(other) || hasSameTarget(other)),
      'A person has already been asked about the same text or target.',
    ),
  ];
}

/** A run that was addressed on one platform may write on the other only to respond to what addressed it there. */
function checkReplyPlatform(draft: StoredDraft, { heard, targetInfo }: PolicyInput): string[] {
  const isAddressed = draft.platform === 'bluesky' ? targetInfo.addressed : heard.includes(draft.platform);
  const other = heard.find((platform) => platform !== draft.platform);
  return includeIf(
    other && draft.texts.length > 0 && !draft.settledBy && !(isResponse(draft) && isAddressed),
    `This run was addressed on ${other}, and a reply goes to the platform that it came from.`,
  );
}

function checkReplyLimits(
  draft: StoredDraft,
  { now, settings, recentActions, targetInfo, person }: PolicyInput,
): PolicyResult {
  const { author, addressed } = targetInfo;
  if (!author || !person || !isResponse(draft)) return { violations: [], delayReasons: [], approvalReasons: [] };
  const isListed = (names: string[] = []) => names.includes(author.did) || names.includes(author.handle);
  if (author.bot || isListed(settings.bluesky?.bots)) {
    const repliesToAuthor = recentActions.filter(({ person }) => person === author.did);
    const delayReasons = [
      ...includeIf(
        now < person.answeredAt + policyLimits.botReplyIntervalMs,
        'This bot was answered within half an hour.',
      ),
      ...includeIf(
        repliesToAuthor.length >= policyLimits.maxBotRepliesPerDay,
        'This bot was answered three times within a day.',
      ),
    ];
    return { violations: [], delayReasons, approvalReasons: [] };
  }
  if (person.consents ?? isListed(settings.bluesky?.consenting))
    return { violations: [], delayReasons: [], approvalReasons: [] };
  return {
    violations: includeIf(
      person.answeredAt > 0 && person.wroteAt <= person.answeredAt,
      'This person has had one reply, and has neither consented to more nor written again.',
    ),
    delayReasons: [],
    approvalReasons: includeIf(!addressed, 'Its author did not address the agent in this post.'),
  };
}

/** A draft created before `person.stoppedAt` is a violation, because its approval may predate the opt-out. */
function checkOptOut({ type, createdAt }: StoredDraft, { person }: PolicyInput): Omit<PolicyResult, 'delayReasons'> {
  const stoppedAt = type === 'mute' || type === 'block' ? undefined : person?.stoppedAt;
  return {
    violations: includeIf(
      stoppedAt && stoppedAt > createdAt,
      'Since this was drafted, they have asked to be left alone.',
    ),
    approvalReasons: includeIf(stoppedAt, 'They have asked to be left alone.'),
  };
}

/** Every Moltbook account is a bot, and replies to comments can form a loop between two of them. */
const isReplyToComment = (type: CommittedAction['type'], { subject, thread }: TargetInfo) =>
  type === 'comment' && subject !== thread;

function checkRateLimits(
  draft: StoredDraft,
  { now, settings, cooldowns, recentActions, targetInfo }: PolicyInput,
): string[] {
  const isDirectReply = draft.type === 'reply' && targetInfo.addressed === true;
  const threadReplies = recentActions.filter(
    (action) =>
      isResponse(action) && action.thread === targetInfo.thread && action.at > now - policyLimits.threadWindowMs,
  );
  const remainingPosts = pacing.maxPostsPerHour - countPostsInLastHour(recentActions, now);
  return [
    ...cooldowns
      .filter((cooldown) => isBlockedBy(cooldown, draft.platform, isDirectReply))
      .map(({ text, until }) => `${text}: wait until ${formatLocalTime(until, settings.timeZone)}.`),
    ...includeIf(
      isResponse(draft) && threadReplies.length >= policyLimits.maxRepliesPerThread,
      'This thread has had three replies within half an hour.',
    ),
    ...includeIf(
      isReplyToComment(draft.type, targetInfo) && threadReplies.some((action) => isReplyToComment(action.type, action)),
      'Another agent was answered in this thread within half an hour.',
    ),
    ...includeIf(
      draft.type === 'thread' && draft.texts.length > remainingPosts,
      `This hour has room for only ${remainingPosts} more posts.`,
    ),
  ];
}

/** Counts Bluesky posts only. Each post of a thread counts. */
export const countPostsInLastHour = (recentActions: CommittedAction[], now: number): number =>
  recentActions.filter(({ platform, at }) => platform === 'bluesky' && at > now - hour).flatMap(({ texts }) => texts)
    .length;

export function evaluatePolicy(draft: StoredDraft, input: PolicyInput): PolicyResult {
  const { settings, publishing, targetInfo } = input;
  const { confidence, riskFlags } = draft;
  const minConfidence = settings.thresholds.confidence;
  const replyLimits = checkReplyLimits(draft, input);
  const optOut = checkOptOut(draft, input);
  return {
    violations: [
      ...includeIf(containsSecret(draft), 'It holds a secret.'),
      ...checkLength(draft),
      ...(targetInfo.violations ?? []),
      ...includeIf(
        draft.cid && targetInfo.cid && draft.cid !== targetInfo.cid,
        'Its target has been rewritten since preflight.',
      ),
      ...includeIf(
        confidence !== undefined && confidence < minConfidence,
        `Its confidence, ${confidence}, is under ${minConfidence}.`,
      ),
      ...checkReplyPlatform(draft, input),
      ...replyLimits.violations,
      ...optOut.violations,
      ...checkDuplicates(draft, input),
    ],
    delayReasons: [...checkRateLimits(draft, input), ...replyLimits.delayReasons],
    approvalReasons: [
      ...includeIf(riskFlags.length > 0, `It is flagged: ${riskFlags.join(', ')}.`),
      ...replyLimits.approvalReasons,
      ...optOut.approvalReasons,
      ...includeIf(targetInfo.notifiedHandles?.length, `It would notify ${targetInfo.notifiedHandles?.join(', ')}.`),
      ...includeIf(!publishing, 'Publishing has not been turned on.'),
    ],
  };
}
