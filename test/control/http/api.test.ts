import { expect, test } from 'vitest';
import { EventList, MoodState } from '../../../protocol/api/core.ts';
import { startBareControl } from '../../support/control.ts';
import { sendRequest } from '../../support/http.ts';

test('events are paginated in both directions, and responses match their schemas', async () => {
  const bare = await startBareControl();
  const mood = await bare.createMood();
  const posts = [];
  for (const text of ['a', 'b', 'c', 'd @magent']) posts.push(await mood.say(text));
  const readPage = async (query) =>
    (await bare.owner.events(mood.slug, { limit: 2, kinds: 'message', ...query })).events;
  expect(await readPage({})).toEqual(posts.slice(2));
  expect(await readPage({ before: posts[3].seq })).toEqual(posts.slice(1, 3));
  expect(await readPage({ after: 0 })).toEqual(posts.slice(0, 2));
  expect(await bare.owner.event(posts[1].id)).toEqual(posts[1]);

  for (const [schema, response] of [
    [EventList, await bare.owner.events(mood.slug)],
    [MoodState, await bare.owner.mood('KITCHEN')],
  ]) {
    expect(schema.parse(response)).toEqual(response);
  }
});

test('bad input gets an error that names its cause', async () => {
  const bare = await startBareControl();
  await bare.createMood();
  const messages = '/api/moods/kitchen/messages';
  const cases = [
    ['POST', messages, { body: { text: ' \n' } }, 400, /A post cannot be empty/],
    ['POST', messages, { body: { text: 5 } }, 400, /text: .*expected string/],
    ['POST', messages, { body: '{"text":' }, 400, /JSON/],
    [
      'POST',
      messages,
      { body: 'text=hi', headers: { 'content-type': 'application/x-www-form-urlencoded' } },
      400,
      /Content-Type/,
    ],
    ['POST', messages, { body: '', headers: { 'content-length': 2e6 } }, 413, /too large/],
    ['POST', '/api/moods/nowhere/messages', { body: { text: 'hi' } }, 404, /no Mood "nowhere"/],
    ['GET', '/api/moods/kitchen/events?limit=1001', {}, 400, /limit: .*1000/],
    ['GET', '/api/moods/kitchen/events?after=soon', {}, 400, /after: /],
    ['GET', '/api/moods/%zz', {}, 400, /not a valid url/],
    ['GET', '/assets/..%2F..%2Fpackage.json', {}, 400, /file: /],
    ['GET', '/assets/gone.js', {}, 404, /no such/],
    ['GET', '/api/live', {}, 400, /WebSocket/],
    ['GET', '/api/nothing', {}, 404, /openapi/],
  ];
  for (const [method, path, options, status, message] of cases) {
    const response = await sendRequest(bare.url, method, path, { token: bare.owner.token, ...options });
    expect([response.status, response.json.error.message], path).toEqual([status, expect.stringMatching(message)]);
  }
});

test('OpenAPI describes every route of the API', async () => {
  const bare = await startBareControl();
  const { paths } = (await sendRequest(bare.url, 'GET', '/api/openapi.json')).json;
  const documentedRoutes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const registeredRoutes = bare.control.routes.filter((route) =>
    / \/api\/(?!worker|openapi|gate)|POST \/mcp/.test(route),
  );
  expect(documentedRoutes.sort()).toEqual(registeredRoutes.map((route) => route.replace(/:(\w+)/g, '{$1}')).sort());
  const post = paths['/api/moods/{slug}/messages'].post;
  expect(post.requestBody.content['application/json'].schema.properties.text.maxLength).toBe(20_000);
});
