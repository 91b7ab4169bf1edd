import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { plugins } from '../../../cli/plugins.ts';
import { addWikiDevice, upsertAccount } from '../../../control/features/wiki/accounts.ts';
import { SignalKind } from '../../../protocol/events.ts';
import { fingerprintKey, hostReports } from '../../../protocol/link/host.ts';
import { keeperReports } from '../../../protocol/link/keeper.ts';
import { runnerReports } from '../../../protocol/link/runner.ts';
import { startBareControl } from '../../support/control.ts';
import { openLiveSocket } from '../../support/conversation.ts';
import { createRemote } from '../../support/git.ts';
import { sendRequest } from '../../support/http.ts';

/** Each of `shell`, `trusted` and `admin` has only that privilege. */
const ownDevices = ['key', 'shell', 'trusted', 'admin', 'owner'];
const people = [...ownDevices, 'workbench'];
const creators = [...people, 'appendOnly'];
/** The `wiki` device belongs to an admin, but has no admin privileges. */
const posters = [...creators, 'wiki'];
const editors = [...ownDevices, 'wiki'];
const shellUsers = ['shell', 'owner', 'workbench'];
const trusted = ['trusted', 'owner'];
const admins = ['admin', 'owner'];
const harnesses = ['look', 'full'];
const workers = ['runner', 'keeper', 'host'];
/** Excludes `banned`, whose token is rejected even on routes that require none. */
const everyone = ['anyone', 'extension', ...posters, ...harnesses, ...workers];
/** Applies with `public: false`. With `public: true`, `everyone` can read. */
const readers = [...posters, ...harnesses];

const routeAccess = {
  'GET /': everyone,
  'GET /moods': everyone,
  'GET /moods/': everyone,
  'GET /moods/:slug': everyone,
  'GET /moods/:slug/': everyone,
  'GET /login': everyone,
  'GET /devices': everyone,
  'GET /status/': everyone,
  'GET /inbox': everyone,
  'GET /search': everyone,
  'GET /usage': everyone,
  'GET /social/:agent': everyone,
  'GET /moods/settings/': everyone,
  'GET /:file': everyone,
  'GET /assets/:file': everyone,
  'GET /api/openapi.json': everyone,
  'GET /api/health': everyone,
  'GET /api/me': everyone,
  'POST /api/login/challenge': everyone,
  'POST /api/login/signature': everyone,
  'POST /api/login/peek': everyone,
  'POST /api/login/confirm': everyone,
  'POST /api/login/local': ['owner'],
  'GET /api/devices': editors,
  'POST /api/devices': people,
  'POST /api/logout': posters,
  'DELETE /api/devices/:id': editors,
  'PATCH /api/events/:id': editors,
  'DELETE /api/events/:id': editors,
  'POST /api/events/:id/reactions': editors,
  'POST /api/moods/:slug/read': editors,
  'PUT /api/push': editors,
  'DELETE /api/push': editors,
  'POST /api/moods/:slug/typing': posters,
  'POST /api/media': posters,
  'GET /api/unread': posters,
  'GET /api/inbox': posters,
  'GET /api/titles': readers,
  'POST /api/titles/missing': readers,
  'GET /api/login/wiki': everyone,
  'GET /api/login/wiki/callback': everyone,
  'GET /media/:id': readers,
  'GET /api/status': readers,
  'GET /api/status/live': readers,
  'GET /api/metrics': readers,
  'GET /api/moods/:slug/previews': people,
  'POST /api/moods/:slug/previews': shellUsers,
  'DELETE /api/moods/:slug/previews/:slot': shellUsers,
  'GET /api/moods/:slug/previews/:slot/log': people,
  // These three authorize by the preview's host, which the preview tests cover.
  'GET /enter': everyone,
  'GET /api/gate': everyone,
  'GET /api/gate/certificate': everyone,
  'GET /api/moods': readers,
  'GET /api/moods/:slug': readers,
  'GET /api/moods/:slug/events': readers,
  'GET /api/events/:id': readers,
  'GET /api/search': readers,
  'GET /api/mentions': readers,
  'GET /api/wikilinks': readers,
  'GET /api/wiki/messages': readers,
  'POST /api/wiki/deploy-logs': shellUsers,
  'GET /api/live': readers,
  'POST /mcp': readers,
  'GET /mcp': readers,
  'DELETE /mcp': readers,
  'POST /api/moods': creators,
  'POST /api/moods/:slug/archive': people,
  'POST /api/moods/:slug/messages': posters,
  'POST /api/moods/:slug/stop': people,
  'POST /api/moods/:slug/rename': people,
  'POST /api/moods/:slug/threads': creators,
  'POST /api/moods/:slug/close': people,
  'POST /api/moods/:slug/reopen': people,
  'POST /api/moods/:slug/move': people,
  'GET /api/moods/:slug/repos': people,
  'POST /api/moods/:slug/repos': shellUsers,
  'POST /api/moods/:slug/worktrees': people,
  'POST /api/moods/:slug/push': shellUsers,
  'GET /api/moods/:slug/work': people,
  'GET /api/moods/:slug/saved': people,
  'POST /api/moods/:slug/restore': people,
  'GET /api/settings': readers,
  'PUT /api/settings': people,
  'GET /api/settings/history': readers,
  'GET /api/usage': posters,
  'GET /api/plugins': readers,
  'GET /api/social/:agent': readers,
  'GET /api/social/:agent/outbox': readers,
  'GET /api/social/:agent/decisions': readers,
  'GET /api/social/:agent/postmortems': readers,
  'POST /api/social/:agent/outbox/:id/approve': trusted,
  'POST /api/social/:agent/outbox/:id/reject': trusted,
  'PUT /api/social/:agent/quiet': trusted,
  'PUT /api/social/:agent/publishing': admins,
  'POST /api/social/:agent/moltbook/resume': admins,
  'GET /api/social/:agent/memory': people,
  'GET /api/social/:agent/blocks/:label': people,
  'GET /api/social/:agent/archive': people,
  'PUT /api/social/:agent/blocks/:label': trusted,
  'DELETE /api/social/:agent/slots/:name': trusted,
  'DELETE /api/social/:agent/archive/:id': trusted,
  'POST /api/events/:id/approve': trusted,
  'POST /api/az5': admins,
  'POST /api/people/:name/ban': admins,
  'POST /api/people/:name/kick': admins,
  'GET /api/moods/:slug/heaps': readers,
  'GET /api/heaps/:id': readers,
  'GET /api/eras': readers,
  'GET /api/eras/:id': readers,
  'POST /api/eras': admins,
  'DELETE /api/eras/:id': admins,
  'GET /api/moods/:slug/summary': readers,
  'POST /api/moods/:slug/summary': people,
  'GET /api/moods/:slug/watches': readers,
  'POST /api/moods/:slug/watches': people,
  'DELETE /api/moods/:slug/watches/:id': people,
  'GET /api/hooks/github': admins,
  // It requires GitHub's signature, and accepts no token.
  'POST /api/hooks/github': [],
  'POST /api/moods/:slug/transcript': people,
  'POST /api/moods/:slug/history': admins,
  'POST /api/verify': admins,
  'POST /api/redact': admins,
  'POST /api/backups/prepare': admins,
  'GET /api/worker': workers,
};

const toolAccess = {
  list_moods: readers,
  read_mood: readers,
  search_messages: readers,
  get_message_by_id: readers,
  get_message_context: readers,
  mentions_of_me: readers,
  get_context_heap: readers,
  get_era_summary: readers,
  ask_for_tools: ['look'],
  view_image: readers,
  search_wiki: harnesses,
  read_wiki_page: harnesses,
  post_image: ['full'],
  start_preview: ['full'],
  list_previews: ['full'],
  stop_preview: ['full'],
  worktree: ['full'],
  push_branch: ['full'],
};

const signalAccess = {
  clone_progress: readers,
  typing: readers,
  heights: readers,
  plugin_changed: readers,
  read: posters,
  work_changed: people,
};

/** The messages that each worker may send on its socket, with a sample body. */
const workerMessages = {
  runner: {
    delta: { block: 'b', of: 'message', text: 'x', last: true },
    step: { step: { kind: 'message', text: 'x' } },
    cost_updated: { usd: 0.01 },
    session_lost: {},
    directory_missing: {},
    open_worktree: { repo: 'app' },
    read_fingerprint: {},
    compare_clones: { fingerprint: [] },
    turn_ended: { outcome: 'reply', text: '' },
  },
  keeper: {
    clone_progress: {},
    repos_changed: {},
    worktree_removed: {},
    work_changed: {},
    maintenance_finished: {},
    preview_ready: {},
    preview_exited: {},
  },
  host: { status_changed: {} },
};

/** No request in this file reaches the wiki. */
const wiki = {
  url: 'https://wiki.invalid/wiki/$1',
  api: 'https://wiki.invalid/api.php',
  oauth: { clientId: 'consumer', clientSecret: 'the-secret-of-the-consumer' },
  extension: { key: 'the-key-of-the-extension-0123456789' },
};

const createWikiToken = ({ control: { services } }, name) =>
  services.record.write((tx) => {
    const { key } = upsertAccount(tx, services.config(), { id: 1, username: name, groups: [] }, name);
    return addWikiDevice(services, tx, key, name, 'A browser').token;
  });

const adaKey = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`;

async function startWithAllCallers(config) {
  const people = [
    { name: 'ada', keys: [adaKey], trusted: true, admin: true, wiki: 1 },
    { name: 'bob' },
    { name: 'sam', shell: true },
    { name: 'grace', trusted: true, shell: false },
    { name: 'alan', admin: true },
    { name: 'mal', trusted: true },
  ];
  const agents = [{ name: 'magent' }, { name: 're' }];
  const httpClient = () => Promise.reject(new Error('Unexpected outbound request.'));
  const bare = await startBareControl({ agents, people, wiki, ...config }, { plugins, httpClient });
  const banned = await bare.issueToken('mal');
  await bare.owner.ban('mal', true);
  const [mood, magent, re] = [
    await (await bare.createMood()).openThread('Fix'),
    await bare.connectRunner(),
    await bare.connectRunner('re'),
  ];
  const bob = await bare.signInAs('bob');
  await mood.say('@magent work');
  await mood.say('@re look', bob);
  const tokens = {
    anyone: undefined,
    wiki: await createWikiToken(bare, 'ada'),
    key: bob.token,
    trusted: (await bare.signInAs('grace')).token,
    shell: await bare.issueToken('sam'),
    admin: await bare.issueToken('alan'),
    banned,
    extension: wiki.extension.key,
    workbench: bare.control.deriveWorkerKey({ is: 'shell', person: 'ada', key: fingerprintKey(adaKey), generation: 0 }),
    appendOnly: (await bare.owner.appendOnlyToken()).token,
    owner: bare.control.ownerToken,
    look: (await re.waitForJob(0)).token,
    full: (await magent.waitForJob(0)).token,
    runner: bare.control.deriveWorkerKey({ is: 'runner', agent: 'magent' }),
    keeper: bare.control.deriveWorkerKey({ is: 'keeper' }),
    host: bare.control.deriveWorkerKey({ is: 'host' }),
  };
  return { bare, mood, magent, re, tokens };
}

test('every route, tool and socket message is in the access tables', async () => {
  const { control } = await startBareControl({}, { plugins });
  expect(control.routes.toSorted()).toEqual(Object.keys(routeAccess).sort());
  expect(Object.keys(control.tools).sort()).toEqual(Object.keys(toolAccess).sort());
  expect(SignalKind.options.toSorted()).toEqual(Object.keys(signalAccess).sort());
  expect(Object.keys(runnerReports).sort()).toEqual(Object.keys(workerMessages.runner).sort());
  expect(Object.keys(hostReports).sort()).toEqual(Object.keys(workerMessages.host).sort());
  expect(Object.keys(keeperReports).sort()).toEqual(Object.keys(workerMessages.keeper).sort());
});

test.each([true, false])(
  'each caller has exactly the access that the tables list, with public: %s',
  async (isPublic) => {
    const { bare, tokens } = await startWithAllCallers({ public: isPublic });
    const listExpected = (row) => (row === readers && isPublic ? everyone : row).toSorted();
    async function listAllowedCallers(isAllowed) {
      const allowedCallers = [];
      for (const [caller, token] of Object.entries(tokens)) if (await isAllowed(token)) allowedCallers.push(caller);
      return allowedCallers.sort();
    }

    for (const [route, row] of Object.entries(routeAccess)) {
      // The path refers to no resource and the body is invalid, so an authorized request has no effect.
      const [method, path] = route.split(' ').map((part) => part.replace(/:\w+/g, 'nothing'));
      const body = method === 'GET' || method === 'DELETE' ? undefined : 'not JSON';
      const isAllowed = async (token) =>
        ![401, 403].includes((await sendRequest(bare.url, method, path, { token, body })).status);
      expect(await listAllowedCallers(isAllowed), route).toEqual(listExpected(row));
    }

    for (const [name, row] of Object.entries(signalAccess)) {
      const isAllowed = (token) =>
        openLiveSocket(bare.url, { signals: name }, token && { authorization: `Bearer ${token}` }).catch(() => false);
      expect(await listAllowedCallers(isAllowed), name).toEqual(listExpected(row));
    }

    for (const [name, row] of Object.entries(toolAccess)) {
      const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: {} } };
      const headers = { accept: 'application/json, text/event-stream' };
      async function isAllowed(token) {
        const { status, content } = await sendRequest(bare.url, 'POST', '/mcp', { token, body, headers });
        return status === 200 && !/Tool \w+ not found|Method not found/.test(content);
      }
      expect(await listAllowedCallers(isAllowed), name).toEqual(listExpected(row));
    }
  },
);

test("a runner can report only on its own turns, and cannot send the keeper's or the host's messages", async () => {
  const { bare, mood, magent, re } = await startWithAllCallers();
  await bare.owner.addRepo(mood.slug, { url: (await createRemote(bare.root)).bare });
  const { turn } = await magent.waitForJob(0);
  for (const [name, body] of Object.entries(workerMessages.runner)) {
    await expect(re.link.call(name, { turn, ...body }), name).rejects.toMatchObject({ code: 'forbidden' });
    await magent.link.call(name, { turn, ...body });
  }
  for (const [name, body] of Object.entries({ ...workerMessages.keeper, ...workerMessages.host })) {
    await expect(magent.link.call(name, body), name).rejects.toMatchObject({ code: 'forbidden' });
  }
  expect(await mood.events('turn_ended')).toMatchObject([{ author: 'magent' }]);
});

test('a harness token expires with its turn, and is invalid if modified', async () => {
  const { bare, re, tokens } = await startWithAllCallers({ public: false });
  const getStatus = async (token) => (await sendRequest(bare.url, 'GET', '/api/moods', { token })).status;
  expect(await getStatus(tokens.look)).toBe(200);
  expect(await getStatus(tokens.look.slice(0, 49) + tokens.full.slice(49))).toBe(401);
  await re.end(await re.waitForJob(0));
  expect(await getStatus(tokens.look)).toBe(401);
});

test('a subscriber is disconnected when it sends a message or loses read access', async () => {
  const bare = await startBareControl();
  const bob = await bare.signInAs('bob');
  const [sender, anonymous, signedIn] = [
    await openLiveSocket(bare.url, {}),
    await openLiveSocket(bare.url, {}),
    await openLiveSocket(bare.url, {}, { authorization: `Bearer ${bob.token}` }),
  ];
  sender.socket.send('{}');
  await expect.poll(() => sender.socket.readyState).toBe(WebSocket.CLOSED);

  bare.reconfigure({ public: false });
  await expect.poll(() => anonymous.socket.readyState).toBe(WebSocket.CLOSED);
  await bare.createMood();
  await expect.poll(() => signedIn.items).toHaveLength(1);

  await bob.signOut((await bob.me()).device);
  await expect.poll(() => signedIn.socket.readyState).toBe(WebSocket.CLOSED);
});

test('a worker of another version is rejected with wrong_version', async () => {
  const bare = await startBareControl();
  const token = bare.control.deriveWorkerKey({ is: 'keeper' });
  const { json } = await sendRequest(bare.url, 'GET', '/api/worker', {
    token,
    headers: { 'x-magenta-version': '0.0.0' },
  });
  expect(json.error).toMatchObject({ code: 'wrong_version', message: expect.stringContaining('same version') });
});
