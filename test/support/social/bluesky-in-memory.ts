// An in-memory implementation of `BlueskyClient`, for policy tests that simulate days. It enforces no limit, so a limit
// that holds was enforced by the product.
import { MagentaError } from '../../../protocol/errors.ts';

export function createInMemoryBluesky(now) {
  const ownAccount = { did: 'did:plc:muse', handle: 'muse.test' };
  const [actors, posts, notifications, recordsByStamp] = [new Map(), new Map(), [], new Map()];
  const getStampKey = ({ rkeys, createdAt }) => rkeys[0] ?? createdAt;
  const toPostRef = ({ uri, cid }) => ({ uri, cid });

  function upsertAccount(name, overrides) {
    const did = `did:plc:${name}`;
    const defaults = { bot: false, blocked: false, muted: false, isFollower: false, isFollowed: false };
    if (!actors.has(did)) actors.set(did, { did, handle: `${name}.test`, displayName: name, ...defaults });
    return Object.assign(actors.get(did), overrides);
  }

  function addPost(author, text, parent, root = parent?.root) {
    const ref = { uri: `at://${author.did}/app.bsky.feed.post/${posts.size}`, cid: `cid${posts.size}` };
    const mentions = text.includes(`@${ownAccount.handle}`) ? [ownAccount.did] : [];
    const at = new Date(now()).toISOString();
    const post = {
      ...ref,
      author,
      text,
      at,
      root: root ?? ref,
      parent: parent && toPostRef(parent),
      mentions,
      attached: [],
    };
    return posts.set(ref.uri, post).get(ref.uri);
  }

  const listAncestry = (post) => (post ? [...listAncestry(posts.get(post.parent?.uri)), post] : []);
  const findActor = async (name) => [...actors.values()].find(({ did, handle }) => name === did || name === handle);

  const network = {
    upsertAccount,
    posts,
    /** Every write that took effect, with its time. */
    writes: [],
    /** Hooks that are called before and after each write. They may throw. */
    beforeWrite: undefined,
    afterWrite: undefined,
    isOffline: false,

    /** Posts as the account `name`. Notifies the agent if the post mentions it or replies to it. */
    postAs(name, text, parent) {
      const post = addPost(upsertAccount(name), text, parent);
      const reason = parent?.author.did === ownAccount.did ? 'reply' : post.mentions.length > 0 && 'mention';
      if (reason) notifications.unshift({ ...toPostRef(post), reason, author: post.author, text, at: post.at });
      return post;
    },

    getOwnAccount: async () => ownAccount,
    findActor,
    findProfile: async (name) => (await findActor(name)) && { ...(await findActor(name)), description: '' },
    resolveDid: async (name) => (await findActor(name))?.did,
    findThread: async (uri) => (posts.has(uri) ? listAncestry(posts.get(uri)) : undefined),
    listFeed: async () => ({ items: [...posts.values()].slice(-5) }),
    async findPost(uri) {
      if (network.isOffline) throw new MagentaError('unreachable', 'Bluesky did not answer.');
      return posts.get(uri);
    },
    async listNotifications(cursor = '0') {
      const end = Number(cursor) + 20;
      return { items: notifications.slice(end - 20, end), cursor: end < notifications.length ? `${end}` : undefined };
    },
    findPublished: async (_, stamp) => recordsByStamp.get(getStampKey(stamp)),
    async publish(write, stamp, beforeSend) {
      const key = getStampKey(stamp);
      await network.beforeWrite?.(write);
      beforeSend();
      if (!recordsByStamp.has(key)) {
        const texts = write.texts ?? (write.text === undefined ? [] : [write.text]);
        const createdPosts = texts.map((text) => addPost(upsertAccount('muse'), text, write.parent, write.root));
        recordsByStamp.set(key, createdPosts.map(toPostRef));
        network.writes.push({ ...write, texts, at: now() });
      }
      await network.afterWrite?.(write);
      return recordsByStamp.get(key);
    },
  };
  upsertAccount('muse');
  return network;
}
