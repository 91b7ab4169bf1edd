// Fetches a draft's target from Bluesky. The model's claims about the target are not used.
import { parseUriAuthority } from '../bluesky/addresses.ts';
import { listMentionedHandles } from '../bluesky/facets.ts';
import type { BlueskyClient, BlueskyWrite, Post } from '../bluesky/types.ts';
import type { TargetInfo } from '../rules/policy.ts';
import type { StoredDraft } from './drafts.ts';

/** `write` is undefined only if `targetInfo` has a violation. */
export interface TargetLookup {
  targetInfo: TargetInfo;
  write?: BlueskyWrite;
}

export const accountMismatchReason = 'It is for another account than the one that the config now names.';

const missingTarget: TargetLookup = { targetInfo: { violations: ['Its target is deleted, hidden, or never was.'] } };

const listViolations = (conditions: Record<string, boolean>): string[] =>
  Object.keys(conditions).filter((message) => conditions[message]);

const isAddressedTo = ({ author, mentions, parent, quoted }: Post, ownDid: string): boolean =>
  author.did !== ownDid && [...mentions, parseUriAuthority(parent?.uri), parseUriAuthority(quoted)].includes(ownDid);

/**
 * Lists the third parties whom a reply to `post` would notify. Bluesky notifies the authors of its ancestors, so
 * replying to itself or to a bot would let the agent bypass their reply limit.
 */
async function listAncestorAuthors(bluesky: BlueskyClient, post: Post, ownDid: string): Promise<string[]> {
  if (!post.parent || isAddressedTo(post, ownDid)) return [];
  const ancestors = (await bluesky.findThread(post.uri, 0)) ?? [];
  const thirdPartyPosts = ancestors.filter(({ author }) => author.did !== ownDid && author.did !== post.author.did);
  const isComplete = ancestors[0] && !ancestors[0].parent;
  return [
    ...thirdPartyPosts.map(({ author }) => author.handle),
    ...(isComplete ? [] : ['whoever is further up the thread']),
  ];
}

async function lookUpAccount(
  bluesky: BlueskyClient,
  type: 'follow' | 'mute' | 'block',
  target: string,
): Promise<TargetLookup> {
  const [ownAccount, actor] = [
    await bluesky.getOwnAccount(),
    await bluesky.findActor(parseUriAuthority(target) ?? target),
  ];
  if (!actor) return missingTarget;
  const violations = listViolations({
    'That is its own account.': actor.did === ownAccount.did,
    'One of the two accounts blocks the other.': actor.blocked,
    'That is done already.': (type === 'follow' && actor.isFollowed) || (type === 'mute' && actor.muted),
  });
  return { targetInfo: { subject: actor.did, author: actor, violations }, write: { type, did: actor.did } };
}

function describePost(
  type: 'reply' | 'quote' | 'like',
  post: Post,
  ownDid: string,
  notifiedHandles: string[],
): TargetInfo {
  const { did, handle, bot, blocked } = post.author;
  return {
    subject: post.uri,
    cid: post.cid,
    context: `@${handle} wrote: ${post.text}`,
    thread: post.root.uri,
    author: did === ownDid ? undefined : { did, handle, bot },
    addressed: isAddressedTo(post, ownDid),
    notifiedHandles: [...new Set(notifiedHandles)].filter((name) => name !== handle),
    violations: listViolations({
      'One of the two accounts blocks the other.': blocked,
      'Its author has closed it to replies.': type === 'reply' && post.repliesClosed,
      'Its author has closed it to quotes.': type === 'quote' && post.quotesClosed,
      'That is done already.': type === 'like' && post.isLiked,
    }),
  };
}

export async function lookUpTarget(
  bluesky: BlueskyClient,
  draft: StoredDraft,
  lang = draft.lang,
): Promise<TargetLookup> {
  const { type, texts, subject: target = draft.target ?? '' } = draft;
  const [text = ''] = texts;
  const ownAccount = await bluesky.getOwnAccount();
  if (draft.account && draft.account !== ownAccount.did) return { targetInfo: { violations: [accountMismatchReason] } };
  const notifiedHandles = [...new Set(texts.flatMap(listMentionedHandles))].filter(
    (handle) => handle !== ownAccount.handle,
  );
  switch (type) {
    case 'post':
      return { targetInfo: { notifiedHandles }, write: { type, text, lang } };
    case 'thread':
      return { targetInfo: { notifiedHandles }, write: { type, texts, lang } };
    case 'follow':
    case 'mute':
    case 'block':
      return lookUpAccount(bluesky, type, target);
    case 'reply':
    case 'quote':
    case 'like': {
      const post = await bluesky.findPost(target);
      if (!post) return missingTarget;
      const subject = { uri: post.uri, cid: post.cid };
      const writes = {
        reply: { type: 'reply', text, lang, parent: subject, root: post.root },
        quote: { type: 'quote', text, lang, subject },
        like: { type: 'like', subject },
      } as const;
      const ancestorAuthors = type === 'reply' ? await listAncestorAuthors(bluesky, post, ownAccount.did) : [];
      return {
        targetInfo: describePost(type, post, ownAccount.did, [...notifiedHandles, ...ancestorAuthors]),
        write: writes[type],
      };
    }
    case 'comment':
    case 'upvote':
      return missingTarget;
  }
}
