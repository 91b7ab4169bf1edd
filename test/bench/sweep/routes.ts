// Scenarios that time each route of the API.
import { createECDH, createHmac, randomBytes } from 'node:crypto';
import { signText } from '../../../cli/ssh-keys.ts';
import { buildSignedText } from '../../../protocol/api/login-signature.ts';
import { getKeyIdentity } from '../../../protocol/config/config.ts';
import { agents, eras, people, slugs, titles } from '../support/history.ts';
import { openSocket } from '../support/magenta.ts';

/** Returns a function that times `route`. `fields` supplies its path parameters, and the rest is the query or body. */
export function createRouteTimer({ server, timed }, call = server.call) {
  return (route, { ...fields } = {}) => {
    const [method, pattern] = route.split(' ');
    const path = pattern.replace(/{(\w+)}/g, (_, name) => {
      const value = fields[name];
      delete fields[name];
      return encodeURIComponent(value);
    });
    const usesQuery = method === 'GET' || method === 'DELETE';
    return timed(route, () =>
      usesQuery ? call(`${path}?${new URLSearchParams(fields)}`, undefined, method) : call(path, fields, method),
    );
  };
}

/** Times a route that needs a non-JSON body or response, or extra `headers`. */
export function measureRawRoute({ server, timed }, route, { path = route.split(' ')[1], body, headers }) {
  return timed(route, async () => {
    const options = {
      method: route.split(' ')[0],
      body,
      headers: { authorization: `Bearer ${server.token}`, ...headers },
    };
    const response = await fetch(server.url + path, options);
    const responseText = await response.text();
    if (!response.ok) throw new Error(`${route} returned status ${response.status}: ${responseText}`);
    return responseText;
  });
}

export async function measureReadRoutes(context) {
  const { random, server, slug, old } = context;
  const callRoute = createRouteTimer(context);
  for (const path of 'me devices moods unread inbox settings/history eras health status hooks/github'.split(' '))
    await callRoute(`GET /api/${path}`);
  await measureRawRoute(context, 'GET /api/metrics', {});
  await callRoute('GET /api/moods/{slug}', { slug });
  for (const resource of ['events', 'heaps', 'summary', 'watches', 'previews', 'repos', 'work', 'saved'])
    await callRoute(`GET /api/moods/{slug}/${resource}`, { slug });
  await callRoute('GET /api/moods/{slug}/events', { slug, after: old.seq });
  await callRoute('GET /api/moods/{slug}/events', { slug, kinds: random.pick(['message', 'notice', 'summary,hold']) });
  await callRoute('GET /api/events/{id}', { id: old.id });
  await callRoute('GET /api/heaps/{id}', { id: old.heap });
  await callRoute('GET /api/eras/{id}', { id: random.pick(eras) });
  await callRoute('GET /api/search', { q: random.words(2) });
  await callRoute('GET /api/search', { q: random.words(1), heap: old.heap, steps: true });
  await callRoute('GET /api/mentions', { name: random.pick(people), before: old.seq });
  await callRoute('GET /api/wikilinks', { page: random.zipf(titles) });
  await callRoute('GET /api/wikilinks', { since: new Date(Date.now() - random.size(1, 700) * 864e5).toISOString() });
  await callRoute('GET /api/titles', { q: random.words(1) });
  await callRoute('GET /api/settings', { agent: random.pick(agents), mood: slug });
  await callRoute('GET /api/usage', { days: random.pick([7, 30, 90]) });

  const liveUrl = `${server.url}/api/live?mood=${slug}&after=${old.seq - 1}`;
  (await context.timed('GET /api/live', () => openSocket(context.scope, liveUrl, 'message'))).terminate();
}

export async function measurePostRoutes(context) {
  const { random, slug, old } = context;
  const callRoute = createRouteTimer(context);
  const { hash } = JSON.parse(
    await measureRawRoute(context, 'POST /api/media', {
      body: context.image,
      headers: { 'content-type': 'image/png' },
    }),
  );
  await callRoute('POST /api/moods/{slug}/typing', { slug });
  const text = `${random.words(20)} @${random.pick(people)} [[${random.zipf(titles)}]]`;
  const { id, seq } = await callRoute('POST /api/moods/{slug}/messages', {
    slug,
    text,
    attachments: [hash],
    nonce: random.uuid(),
  });
  await callRoute('POST /api/moods/{slug}/read', { slug, seq });
  await callRoute('POST /api/events/{id}/reactions', { id, emoji: '🎉' });
  await callRoute('PATCH /api/events/{id}', { id, text: random.words(20) });
  await callRoute('DELETE /api/events/{id}', { id });
  await callRoute('DELETE /api/events/{id}', { id: old.id });
  const buildEntries = () =>
    Array.from({ length: 100 }, () => ({
      kind: 'message',
      by: 'person',
      author: 'ada',
      id: random.uuid(),
      at: Date.now(),
      text: random.words(30),
    }));
  for (const resource of ['transcript', 'history'])
    await callRoute(`POST /api/moods/{slug}/${resource}`, { slug, entries: buildEntries() });
}

export async function measureAdminRoutes(context) {
  const { random, slug } = context;
  const callRoute = createRouteTimer(context);
  await callRoute('PUT /api/settings', { mood: slug, name: 'hopLimit', value: random.size(2, 9) });
  for (const on of [true, false]) {
    await callRoute('POST /api/az5', { on });
    await callRoute('POST /api/people/{name}/ban', { name: 'ken', on });
    await callRoute('POST /api/moods/{slug}/archive', { slug, archived: on });
  }
  await callRoute('POST /api/people/{name}/kick', { name: 'ken' });
  await callRoute('DELETE /api/eras/{id}', { id: (await callRoute('POST /api/eras', { name: random.words(2) })).id });
  const watch = await callRoute('POST /api/moods/{slug}/watches', { slug, what: '0 9 1 1 * A new year' });
  await callRoute('DELETE /api/moods/{slug}/watches/{id}', { slug, id: watch.id });
  const { secret } = await callRoute('GET /api/hooks/github');
  const body = JSON.stringify({ repository: { full_name: 'team/app' } });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  await measureRawRoute(context, 'POST /api/hooks/github', {
    body,
    headers: { 'x-hub-signature-256': signature, 'x-github-event': 'push' },
  });
}

/** Resolves with a token of grace, who is not trusted. */
export async function signInByKey(context) {
  const { server, key } = context;
  const callRoute = createRouteTimer(context, context.callAs());
  const { challenge } = await callRoute('POST /api/login/challenge', {
    purpose: 'token',
    keys: [getKeyIdentity(key.line)],
  });
  const signature = await signText(key, buildSignedText(server.url, 'token', challenge));
  return (await callRoute('POST /api/login/signature', { challenge, signature })).token;
}

export async function measureSignInRoutes(context) {
  const callRoute = createRouteTimer(context);
  const { link } = await createRouteTimer(context, context.callAs(context.ownerToken))('POST /api/login/local', {
    purpose: 'link',
  });
  const code = new URL(link).hash.slice(1);
  await callRoute('POST /api/login/peek', { code });
  await callRoute('POST /api/login/confirm', { code });
  await callRoute('DELETE /api/devices/{id}', { id: (await callRoute('POST /api/devices')).device });
  await createRouteTimer(context, context.callAs((await callRoute('POST /api/devices')).token))('POST /api/logout');
  // Nothing is sent to the endpoint, since the subscription is deleted immediately.
  const keys = {
    p256dh: createECDH('prime256v1').generateKeys('base64url'),
    auth: randomBytes(16).toString('base64url'),
  };
  await callRoute('PUT /api/push', { endpoint: 'https://push.invalid/device', keys });
  await callRoute('DELETE /api/push');
}

export async function measureWorkRoutes(context) {
  const { random, remote } = context;
  const callRoute = createRouteTimer(context);
  const created = await callRoute('POST /api/moods', { title: random.hex() });
  const root = await callRoute('POST /api/moods/{slug}/rename', { slug: created.slug, title: random.hex() });
  await callRoute('POST /api/moods/{slug}/repos', { slug: root.slug, url: remote, confirm: true });
  const { slug } = await callRoute('POST /api/moods/{slug}/threads', { slug: root.slug, title: 'Fix' });
  await context.workIn((await callRoute('POST /api/moods/{slug}/worktrees', { slug })).path);
  const { slot } = await callRoute('POST /api/moods/{slug}/previews', { slug, command: 'sleep 60' });
  await callRoute('GET /api/moods/{slug}/previews/{slot}/log', { slug, slot });
  await callRoute('DELETE /api/moods/{slug}/previews/{slot}', { slug, slot });
  await callRoute('POST /api/moods/{slug}/push', { slug });
  await callRoute('POST /api/moods/{slug}/close', { slug });
  const { saved } = await callRoute('GET /api/moods/{slug}/saved', { slug });
  await callRoute('POST /api/moods/{slug}/restore', { slug, id: saved[0].id });
  await callRoute('POST /api/moods/{slug}/close', { slug });
  await callRoute('POST /api/moods/{slug}/reopen', { slug });
  const fork = await callRoute('POST /api/moods/{slug}/threads', { slug: context.slug, title: random.hex() });
  await callRoute('POST /api/moods/{slug}/move', { slug: fork.slug, to: slugs[20] });
}
