// Previews in embedded mode, with real dev servers and a real browser.
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { createRemote } from '../../support/git.ts';
import { sendRequest } from '../../support/http.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript } from '../../support/model.ts';
import { findWorkerPid, getHostPid, isProcessAlive } from '../../support/processes.ts';
import { findProgram, requirePrograms } from '../../support/programs.ts';
import { writeFiles } from '../../support/temp-files.ts';

const config = { previews: { firstPort: 24_000 } };

/** Listens on a random port, and responds with its pid, its working directory and the request's headers. */
const echoServerCommand = `node -e "http.createServer((q, s) => s.end(JSON.stringify({ pid: process.pid, cwd: process.cwd(), ...q.headers }))).listen(0, '127.0.0.1')"`;

/** A request to any of the server's host names. */
function sendToHost(magenta, address, headers = {}, method = 'GET') {
  const { host, pathname, search } = new URL(address);
  return sendRequest(magenta.url, method, pathname + search, { headers: { host, ...headers } });
}

/** Follows the redirects that give a device a cookie for a preview's host, and returns that cookie. */
async function obtainCookie(magenta, client, url) {
  const signInUrl = (await sendToHost(magenta, url)).headers.location;
  const ticket = (await sendToHost(magenta, signInUrl, { authorization: `Bearer ${client.token}` })).headers.location;
  const { headers } = await sendToHost(magenta, ticket);
  expect([headers.location, (await sendToHost(magenta, ticket)).status]).toEqual([url, 403]);
  return headers['set-cookie'][0].split(';')[0];
}

async function openSignedInPage(magenta, name) {
  requirePrograms('chromium');
  const browser = await chromium.launch({ executablePath: findProgram('chromium') });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  const code = new URL(await magenta.createSignInLink(name)).hash.slice(1);
  await page.request.post(`${magenta.url}/api/login/confirm`, { data: { code } });
  return page;
}

test('a preview needs a key device, gets none of our cookies, and cannot be called from another page', async () => {
  const magenta = await startMagenta({ config });
  const [mood, other, bob] = [
    await magenta.createMood(),
    await magenta.createMood('Other'),
    await magenta.signInAs('bob'),
  ];
  const { url } = await magenta.owner.startPreview(mood.slug, { command: echoServerCommand });
  expect(await mood.waitForEvents('preview_ready')).toMatchObject([
    { url: magenta.url.replace('127.0.0.1', 'kitchen0.localhost').concat('/') },
  ]);
  expect((await sendToHost(magenta, (await sendToHost(magenta, url)).headers.location)).content).toContain(
    'Sign in to see',
  );

  const cookie = await obtainCookie(magenta, bob, `${url}page?a=1`);
  const receivedHeaders = JSON.parse(
    (await sendToHost(magenta, url, { cookie: `theirs=1; ${cookie}; magenta-2600=x` })).content,
  );
  expect(receivedHeaders).toMatchObject({
    cwd: mood.directory,
    cookie: 'theirs=1',
    'x-forwarded-host': new URL(url).host,
  });
  expect(JSON.stringify(receivedHeaders)).not.toMatch(/magenta-route|mgt_/);

  const requestStatus = async (...request) => (await sendToHost(magenta, ...request)).status;
  const otherMoodUrl = url.replace('kitchen', other.slug);
  expect(
    await requestStatus(url, { cookie, origin: new URL(url.replace('kitchen0', 'kitchen1')).origin }, 'POST'),
  ).toBe(200);
  expect(await requestStatus(url, { cookie, origin: new URL(otherMoodUrl).origin }, 'POST')).toBe(403);
  expect(await requestStatus(url, { cookie, 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' })).toBe(403);
  expect(await requestStatus(otherMoodUrl, { cookie })).toBe(302);
  expect(await requestStatus(`${magenta.url}/api/me`, { authorization: `Bearer ${cookie.split('=')[1]}` })).toBe(401);
  expect(
    await requestStatus(`${magenta.url}/enter?to=https://elsewhere.example/`, { authorization: `Bearer ${bob.token}` }),
  ).toBe(404);
  await bob.signOut((await bob.me()).device);
  expect(await requestStatus(url, { cookie })).toBe(302);
});

test('previews resume after a restart, terminate when stopped, and report their exit', async () => {
  const magenta = await startMagenta({ config });
  const mood = await magenta.createMood();
  const runPreviewCommand = async (...args) =>
    (await magenta.run(['preview', ...args], { cwd: mood.directory, reject: true })).stdout;
  const url = await runPreviewCommand('start', '--public', echoServerCommand);
  const waitForServerPid = () =>
    vi.waitFor(async () => getHostPid(JSON.parse((await sendToHost(magenta, url)).content).pid, mood.directory), {
      timeout: 30_000,
    });
  const firstPid = await waitForServerPid();

  process.kill(findWorkerPid(magenta, 'keeper'), 'SIGKILL');
  await expect.poll(() => isProcessAlive(firstPid)).toBe(false);
  const secondPid = await waitForServerPid();
  await magenta.stop();
  expect(isProcessAlive(secondPid)).toBe(false);
  await magenta.start();
  const thirdPid = await waitForServerPid();
  expect(await mood.events('preview_ready')).toHaveLength(1);

  await runPreviewCommand('start', '--', 'sh', '-c', 'echo "it\'s over" PASSWORD$0; exit 3', '=hunter22');
  expect((await mood.waitForEvents('preview_ended'))[0].text).toContain('status 3');
  expect(await runPreviewCommand('logs', '1')).toBe("it's over PASSWORD=[REDACTED]");
  expect(await runPreviewCommand('list')).toMatch(/^0 {2}ready .*public.*\n1 {2}exited/);
  await runPreviewCommand('stop');
  expect([isProcessAlive(thirdPid), (await sendToHost(magenta, url)).status]).toEqual([false, 302]);
  const cookie = await obtainCookie(magenta, await magenta.signInAs('bob'), url);
  expect(await sendToHost(magenta, url, { cookie })).toMatchObject({
    status: 502,
    content: expect.stringContaining('magenta preview start'),
  });
});

test("whatever listens on a Mood's port is served, also under an old slug, and so is Python's server", async () => {
  requirePrograms('python3');
  const magenta = await startMagenta({ config });
  const [mood, bob] = [await magenta.createMood(), await magenta.signInAs('bob')];
  const { port, url } = (await bob.previews(mood.slug)).ports[7];
  const manualServer = createServer((_, response) => response.end('by hand'));
  await once(manualServer.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => manualServer.close().closeAllConnections());
  await magenta.owner.rename(mood.slug, 'Galley');
  expect((await sendToHost(magenta, url, { cookie: await obtainCookie(magenta, bob, url) })).content).toBe('by hand');

  writeFiles(mood.directory, { 'index.html': 'from python' });
  const python = await magenta.owner.startPreview(mood.slug, {
    command: 'python3 -m http.server 0 --bind 127.0.0.1',
    public: true,
  });
  await mood.waitForEvents('preview_ready');
  expect([python.url.includes('galley0'), (await sendToHost(magenta, python.url)).content]).toEqual([
    true,
    'from python',
  ]);
});

test("an agent starts stock Vite in a thread's worktree, a browser gets its hot update, and a close ends it", async () => {
  const magenta = await startMagenta({ config: { ...config, sandbox: { read: [resolve('node_modules')] } } });
  const mood = await magenta.createMood();
  const files = {
    'index.html': '<script type="module" src="/main.js"></script><p>hello</p>',
    'main.js': "import './style.css';",
    'style.css': 'p { color: rgb(255, 0, 0) }',
    '.gitignore': 'node_modules\n.vite\n',
  };
  await magenta.owner.addRepo(mood.slug, { url: (await createRemote(magenta.root, 'app', files)).bare });
  const thread = await mood.openThread('Colours');
  magenta.model.script = createStepScript(
    { tool: 'mcp__magenta__start_preview', input: { command: resolve('node_modules/.bin/vite') } },
    'Started.',
  );
  await thread.ask('@magent show it');
  const [{ url }] = await thread.waitForEvents('preview_ready');
  const page = await openSignedInPage(magenta, 'bob');
  const connected = page.waitForEvent('console', (message) => message.text().includes('[vite] connected'));
  await page.goto(url);
  await connected;
  await page.evaluate('window.same = true');
  await magenta.owner.rename((await magenta.createMood('Other')).slug, 'Renamed');

  writeFiles(`${thread.directory}/app`, { 'style.css': 'p { color: rgb(0, 0, 255) }' });

  await expect
    .poll(() => page.evaluate("[getComputedStyle(document.querySelector('p')).color, window.same]"))
    .toEqual(['rgb(0, 0, 255)', true]);
  const { worktrees } = await magenta.owner.closeThread(thread.slug);
  expect([worktrees[0].reason, (await magenta.owner.previews(mood.slug)).previews]).toEqual([
    '1 file has unsaved edits (style.css)',
    [],
  ]);
});

test("a checkout's page is tried against the live record, and can only add to it", async () => {
  const magenta = await startMagenta({ config });
  const mood = await magenta.createMood();
  const tryProcess = magenta.run(['try', '--mood', mood.slug]);
  onTestFinished(() => void tryProcess.kill());
  const url = /http\S+/.exec(await once(tryProcess.stdout, 'data'))[0];
  const page = await openSignedInPage(magenta, 'bob');
  await page.goto(`${url}${mood.slug}/`);
  await mood.say('seen live');
  await page.getByText('seen live').waitFor();

  await page.getByRole('main').locator('textarea').fill('from the branch');
  await page.keyboard.press('Enter');
  const [, post] = await mood.waitForEvents('message', 2);
  expect(post).toMatchObject({ author: 'ada', text: 'from the branch', trusted: false });
  expect(
    await page.evaluate(`fetch('/api/events/${post.id}', { method: 'DELETE' }).then(({ status }) => status)`),
  ).toBe(403);
  const directUrl = `http://127.0.0.1:${(await magenta.owner.mood(mood.slug)).ports[1]}`;
  expect(
    (
      await sendRequest(directUrl, 'POST', `/api/moods/${mood.slug}/messages`, {
        body: { text: 'x' },
        headers: { origin: 'https://other.example' },
      })
    ).status,
  ).toBe(403);

  tryProcess.kill();
  await tryProcess;
  expect((await magenta.owner.devices()).devices).toEqual([]);
});

test("a ban ends that person's open sockets to a preview, and nobody else's", async () => {
  const magenta = await startMagenta({ config });
  const mood = await magenta.createMood();
  const { port, url } = (await magenta.owner.previews(mood.slug)).ports[3];
  const server = new WebSocketServer({ host: '127.0.0.1', port });
  onTestFinished(() => server.close());
  async function openSocket(name) {
    const headers = { host: new URL(url).host, cookie: await obtainCookie(magenta, await magenta.signInAs(name), url) };
    const socket = new WebSocket(magenta.url, { headers });
    await once(socket, 'open');
    return socket;
  }
  const [bob, grace] = [await openSocket('bob'), await openSocket('grace')];
  await magenta.owner.ban('bob', true);
  await expect.poll(() => [bob.readyState, grace.readyState]).toEqual([WebSocket.CLOSED, WebSocket.OPEN]);
});

test("a ban ends that person's event stream from a preview, and nobody else's", async () => {
  const magenta = await startMagenta({ config });
  const mood = await magenta.createMood();
  const { port, url } = (await magenta.owner.previews(mood.slug)).ports[4];
  const upstreams = [];
  const server = createServer((_, response) => {
    upstreams.push(response);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: first\n\n');
  }).listen(port, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  async function openStream(name) {
    const headers = { host: new URL(url).host, cookie: await obtainCookie(magenta, await magenta.signInAs(name), url) };
    const [response] = await once(get(magenta.url, { headers }), 'response');
    await once(
      response.on('error', () => {}),
      'data',
    );
    return response;
  }
  const [bob, grace] = [await openStream('bob'), await openStream('grace')];
  await magenta.owner.ban('bob', true);
  await expect.poll(() => [bob.destroyed, upstreams[0].destroyed]).toEqual([true, true]);
  upstreams[1].write('data: second\n\n');
  expect(String(await once(grace, 'data'))).toContain('second');
});
