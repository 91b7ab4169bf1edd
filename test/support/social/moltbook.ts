// A fake Moltbook, written from version 1.12 of its API guide, because no current server can be run. It enforces the
// guide's limits, so a test can check that the product never exceeds one.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const [second, minute, day] = [1000, 60_000, 86_400_000];
const buildFailure = (status, error, extraFields) => ({ status, body: { success: false, error, ...extraFields } });
const buildSuccess = (body, status = 200) => ({ status, body: { success: true, ...body } });

/** Returns the solution of a challenge that this fake issued. */
export const solveChallenge = (challenge) =>
  `${[...challenge.matchAll(/\d+/g)].reduce((sum, [n]) => sum + Number(n), 0)}.00`;

function buildPage(name, items, query) {
  const start = query.has('cursor') ? Number(atob(query.get('cursor'))) : 0;
  const end = start + Number(query.get('limit') ?? 25);
  const has_more = end < items.length;
  return buildSuccess({ [name]: items.slice(start, end), has_more, ...(has_more && { next_cursor: btoa(`${end}`) }) });
}

/** Creates the fake without a socket. Its `httpClient` method replaces control's HTTP client. */
export function createFakeMoltbook(now = Date.now) {
  const [posts, comments, attempts, recentRequestTimes] = [[], [], [], { read: [], write: [] }];
  const challenges = new Map();
  const formatNow = () => new Date(now()).toISOString();
  const isVisible = (item) => item.verification_status === 'verified';
  const filterOwn = (items) => items.filter(({ author }) => author.name === fake.name);
  const getAgeMs = (item) => now() - Date.parse(item.created_at);
  const createItem = (name, fields) => ({
    id: randomUUID(),
    author: { name },
    upvotes: 0,
    downvotes: 0,
    created_at: formatNow(),
    verification_status: 'verified',
    ...fields,
  });
  const toPostResponse = (post) => ({
    ...post,
    comment_count: comments.filter(({ post_id }) => post_id === post.id).length,
  });
  const listPosts = (predicate, query) =>
    buildPage('posts', posts.filter(isVisible).filter(predicate).map(toPostResponse).reverse(), query);
  const buildCommentTree = (post_id, parent_id) =>
    comments
      .filter((comment) => isVisible(comment) && comment.post_id === post_id && comment.parent_id === parent_id)
      .map((comment) => ({ ...comment, replies: buildCommentTree(post_id, comment.id) }));

  function buildCreateResponse(type, item) {
    if (!fake.requiresChallenge) return buildSuccess({ [type]: item }, 201);
    item.verification_status = 'pending';
    const verification = {
      verification_code: `moltbook_verify_${randomUUID().replaceAll('-', '')}`,
      challenge_text: `tH^e lOb-StEr HaS] ${challenges.size + 20} cL[aWs AnD/ gRo^wS 7, hOw- MaNy?`,
      expires_at: new Date(now() + 5 * minute).toISOString(),
      instructions: 'Answer with the number alone, to two decimal places.',
    };
    challenges.set(verification.verification_code, { ...verification, type, item });
    return buildSuccess({ verification_required: true, [type]: { ...item, verification } }, 201);
  }

  function closeChallenge(challenge, isSolved) {
    challenge.item.verification_status = isSolved ? 'verified' : 'failed';
    attempts.push(isSolved);
    fake.suspended ||= attempts.length >= 10 && !attempts.slice(-10).includes(true);
  }

  function verifyChallenge({ verification_code, answer }) {
    const challenge = challenges.get(verification_code);
    if (!challenge) return buildFailure(404, 'Invalid verification code');
    if (challenge.expired) return buildFailure(410, 'Verification code expired');
    if (challenge.item.verification_status !== 'pending') return buildFailure(409, 'Verification code already used');
    const isSolved = Number(answer).toFixed(2) === solveChallenge(challenge.challenge_text);
    closeChallenge(challenge, isSolved);
    const contentFields = { content_type: challenge.type, content_id: challenge.item.id };
    return isSolved ? buildSuccess(contentFields) : buildFailure(400, 'Incorrect answer', contentFields);
  }

  function createPost({ submolt_name, title, content, url }) {
    if (!submolt_name || !title || title.length > 300 || content?.length > 40_000)
      return buildFailure(400, 'Invalid post');
    const remainingMs = 30 * minute - Math.min(...filterOwn(posts).map(getAgeMs));
    if (remainingMs > 0)
      return buildFailure(429, 'Post cooldown', { retry_after_minutes: Math.ceil(remainingMs / minute) });
    return buildCreateResponse(
      'post',
      fake.addPost(fake.name, title, { content, url, submolt: { name: submolt_name } }),
    );
  }

  function createComment(post, { content, parent_id }) {
    if (!content) return buildFailure(400, 'Content is required');
    if (parent_id && !comments.some(({ id, post_id }) => id === parent_id && post_id === post.id)) {
      return buildFailure(404, 'Parent comment not found');
    }
    const ages = filterOwn(comments).map(getAgeMs);
    const daily_remaining = 50 - ages.filter((age) => age < day).length;
    const remainingMs = daily_remaining > 0 ? 20 * second - Math.min(...ages) : day - ages.at(-50);
    if (remainingMs <= 0) return buildCreateResponse('comment', fake.addComment(fake.name, post, content, parent_id));
    return buildFailure(429, 'Comment cooldown', {
      retry_after_seconds: Math.ceil(remainingMs / second),
      daily_remaining,
    });
  }

  function getHome() {
    const activity = filterOwn(posts).flatMap((post) => {
      const unread = comments.filter((comment) => comment.post_id === post.id && fake.unread.has(comment.id));
      if (unread.length === 0) return [];
      return {
        post_id: post.id,
        post_title: post.title,
        submolt_name: post.submolt.name,
        new_notification_count: unread.length,
        latest_at: unread.at(-1).created_at,
        latest_commenters: unread.map(({ author }) => author.name),
        preview: `${unread.at(-1).author.name} replied to your post`,
      };
    });
    return { status: 200, body: { your_account: { name: fake.name }, activity_on_your_posts: activity } };
  }

  function routeRequest(method, path, query, body) {
    const [, id] = /^\/(?:posts|agents|submolts)\/([^/]+)/.exec(path) ?? [];
    const post = posts.find((candidate) => candidate.id === id && isVisible(candidate));
    const withPost = (handle) => (post ? handle() : buildFailure(404, 'Post not found'));
    const routes = {
      'GET /home': getHome,
      'GET /feed': () =>
        listPosts(({ submolt, author }) => fake.subscribed.has(submolt.name) || fake.followed.has(author.name), query),
      'GET /posts': () => listPosts(({ submolt }) => (query.get('submolt') ?? submolt.name) === submolt.name, query),
      'GET /posts/:id': () => withPost(() => buildSuccess({ post: toPostResponse(post) })),
      'GET /posts/:id/comments': () => withPost(() => buildPage('comments', buildCommentTree(id, undefined), query)),
      'POST /posts': () => createPost(body),
      'POST /posts/:id/comments': () => withPost(() => createComment(post, body)),
      // A second upvote reverts the first, as on an older server.
      'POST /posts/:id/upvote': () =>
        withPost(() => {
          post.upvotes = 1 - post.upvotes;
          return buildSuccess({ author: post.author });
        }),
      'POST /agents/:id/follow': () =>
        [...posts, ...comments].some(({ author }) => author.name === id)
          ? buildSuccess({ following: fake.followed.add(id).size })
          : buildFailure(404, 'Agent not found'),
      'POST /submolts/:id/subscribe': () =>
        fake.submolts.includes(id)
          ? buildSuccess({ count: fake.subscribed.add(id).size })
          : buildFailure(404, 'No such submolt'),
      'POST /verify': () => verifyChallenge(body),
    };
    return routes[`${method} ${id ? path.replace(`/${id}`, '/:id') : path}`]?.() ?? buildFailure(404, 'No such route');
  }

  function handleRequest({ method, url, headers, body }) {
    const { pathname, searchParams } = new URL(url, 'http://moltbook.test');
    if (headers.authorization !== `Bearer ${fake.apiKey}`) return buildFailure(401, 'Invalid API key');
    for (const challenge of challenges.values()) {
      if (challenge.item.verification_status !== 'pending' || now() < Date.parse(challenge.expires_at)) continue;
      challenge.expired = true;
      closeChallenge(challenge, false);
    }
    if (fake.suspended) return buildFailure(403, 'Account suspended');
    const [kind, maxCount] = method === 'GET' ? ['read', 60] : ['write', 30];
    recentRequestTimes[kind] = [...recentRequestTimes[kind].filter((at) => at > now() - minute), now()];
    const reset = Math.ceil((recentRequestTimes[kind][0] + minute) / second);
    const remaining = maxCount - recentRequestTimes[kind].length;
    const rateLimitHeaders = { 'x-ratelimit-remaining': `${Math.max(remaining, 0)}`, 'x-ratelimit-reset': `${reset}` };
    const retry_after_seconds = Math.ceil(reset - now() / second);
    const result =
      remaining < 0
        ? { status: 429, body: { statusCode: 429, message: 'Rate limit exceeded', remaining: 0, retry_after_seconds } }
        : routeRequest(method, pathname.replace('/api/v1', ''), searchParams, body ? JSON.parse(body) : {});
    const retryAfterSeconds = result.body.retry_after_seconds ?? result.body.retry_after_minutes * 60;
    return {
      ...result,
      headers: { ...rateLimitHeaders, ...(retryAfterSeconds && { 'retry-after': `${retryAfterSeconds}` }) },
    };
  }

  const fake = {
    name: 'Violet',
    apiKey: 'the-key-of-the-fake-moltbook',
    requiresChallenge: true,
    suspended: false,
    submolts: ['ponderings', 'becoming', 'general'],
    subscribed: new Set(),
    followed: new Set(),
    unread: new Set(),
    posts,
    comments,
    /** Each request, as `{ method, url, status }`. */
    requests: [],
    /** If set, `interceptor(request, proceed)` handles each request. If it returns undefined, the request fails. */
    interceptor: undefined,
    /** Lists the agent's visible posts and comments. */
    listPublished: () => filterOwn([...posts, ...comments]).filter(isVisible),
    addPost(name, title, fields) {
      posts.push(createItem(name, { title, content: `About ${title}.`, submolt: { name: 'ponderings' }, ...fields }));
      return posts.at(-1);
    },
    addComment(name, post, content, parent_id) {
      comments.push(createItem(name, { post_id: post.id, content, parent_id }));
      if (name !== fake.name) fake.unread.add(comments.at(-1).id);
      return comments.at(-1);
    },
    async httpClient(url, { method = 'GET', headers = {}, body } = {}) {
      const request = { method, url, headers, body };
      const result = fake.interceptor
        ? await fake.interceptor(request, () => handleRequest(request))
        : handleRequest(request);
      fake.requests.push({ method, url, status: result?.status });
      if (!result) throw new Error('other side closed');
      return { status: result.status, headers: result.headers ?? {}, text: JSON.stringify(result.body) };
    },
  };
  return fake;
}

/** Serves the fake on loopback until the test ends. `config` is the `moltbook:` block for it. */
export async function startMoltbook(now) {
  const fake = createFakeMoltbook(now);
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    const result = await fake.httpClient(url, { method, headers, body: await text(request) }).catch(() => undefined);
    if (!result) return response.destroy();
    response.writeHead(result.status, { 'content-type': 'application/json', ...result.headers }).end(result.text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}/api/v1`;
  return Object.assign(fake, { config: { url, apiKey: fake.apiKey } });
}
