import { type Agent, AppBskyFeedDefs } from '@atproto/api';
import { ignoreNotFound, resolveDid, resolvePostUri } from './addresses.ts';
import { type Account, createSessionRunner, type SessionHost } from './session.ts';
import type { BlueskyClient, Profile } from './types.ts';
import { flattenThread, toActor, toDetailedPost, toNotification, toPost } from './views.ts';
import { findPublishedRecords, publishWrite } from './writes.ts';

/** The error names with which the AppView reports a missing or hidden account. */
const accountNotFoundErrors = ['InvalidRequest', 'AccountTakedown', 'AccountDeactivated'];

async function findProfile(agent: Agent, actor: string): Promise<Profile | undefined> {
  const did = await resolveDid(agent, actor);
  const view = did && (await ignoreNotFound(agent.getProfile({ actor: did }), ...accountNotFoundErrors));
  if (!view) return undefined;
  const { description = '', followersCount = 0, followsCount = 0, postsCount = 0 } = view;
  return { ...toActor(view), description, followers: followersCount, follows: followsCount, posts: postsCount };
}

export function createBlueskyClient(account: Account, host: SessionHost): BlueskyClient {
  const withSession = createSessionRunner(account, host);
  return {
    getOwnAccount: () => withSession(async (_, { did, handle }) => ({ did, handle })),
    resolveDid: (actor) => withSession((agent) => resolveDid(agent, actor)),
    findActor: (actor) => withSession((agent) => findProfile(agent, actor)),
    findProfile: (actor) => withSession((agent) => findProfile(agent, actor)),
    publish: (write, stamp, beforeSend) => withSession((agent) => publishWrite(agent, write, stamp, beforeSend)),
    findPublished: (write, stamp) => withSession((agent) => findPublishedRecords(agent, write, stamp)),

    findPost: (address) =>
      withSession(async (agent) => {
        const uri = await resolvePostUri(agent, address);
        const [view] = uri ? (await agent.getPosts({ uris: [uri] })).data.posts : [];
        return view && toPost(view);
      }),

    findThread: (address, depth) =>
      withSession(async (agent) => {
        const uri = await resolvePostUri(agent, address);
        const response = uri
          ? await ignoreNotFound(agent.getPostThread({ uri, depth, parentHeight: 20 }), 'NotFound')
          : undefined;
        return AppBskyFeedDefs.isThreadViewPost(response?.thread) ? flattenThread(response.thread) : undefined;
      }),

    listNotifications: (cursor) =>
      withSession(async (agent) => {
        // Without `priority: false`, an account setting could hide the notifications from accounts that it does not
        // follow.
        const { data } = await agent.listNotifications({ cursor, limit: 100, priority: false });
        return { items: data.notifications.map(toNotification), cursor: data.cursor };
      }),

    listFeed: ({ actor, ...page }) =>
      withSession(async (agent) => {
        const did = actor && (await resolveDid(agent, actor));
        if (actor && !did) return undefined;
        const response = did
          ? await ignoreNotFound(
              agent.getAuthorFeed({ actor: did, ...page }),
              ...accountNotFoundErrors,
              'BlockedActor',
              'BlockedByActor',
            )
          : (await agent.getTimeline(page)).data;
        return response && { items: response.feed.map(({ post }) => toDetailedPost(post)), cursor: response.cursor };
      }),
  };
}
