import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { containerPaths } from '../../host/layout.ts';
import { domain } from '../support/host.ts';
import { createStepScript } from '../support/model.ts';
import { findProgram } from '../support/programs.ts';

/** Responds with the request as JSON, and echoes WebSocket messages. Listens on loopback, by default on a free port. */
const echoServerScript = `const { WebSocketServer } = require('${containerPaths.release}/node_modules/ws');
const server = require('http').createServer(async (request, response) => {
  const { method, url, headers } = request;
  response.end(JSON.stringify({ method, url, headers, body: await require('stream/consumers').text(request) }));
});
new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
server.listen(Number(process.argv[2] ?? 0), '127.0.0.1');`;

export function testPreviews(test, host) {
  const buildOrigin = (label) => `https://${label}.${domain}:${host.httpsPort}`;
  const fetchWithoutRedirect = (url, options) => fetch(url, { redirect: 'manual', ...options });

  async function openSignedInPage(person) {
    const args = ['--disable-gpu', '--disable-quic', `--host-resolver-rules=MAP *${domain} 127.0.0.1, MAP * ~NOTFOUND`];
    const browser = await chromium.launch({ executablePath: findProgram('chromium'), args });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    // Signs in through the API, so that these tests need no built page.
    await page.goto(`${host.url}/api/health`);
    const code = new URL(await host.createSignInLink(person)).hash.slice(1);
    const isSignedIn = await page.evaluate(async (body) => {
      const headers = { 'content-type': 'application/json' };
      return (await fetch('/api/login/confirm', { method: 'POST', headers, body })).ok;
    }, JSON.stringify({ code }));
    expect(isSignedIn).toBe(true);
    return page;
  }

  async function startEchoPreview(title, options = {}) {
    const mood = await host.createMood(title);
    await host.sh(`${mood.slug} cat >echo.cjs`, { input: echoServerScript });
    const { url, slot } = await host.owner.startPreview(mood.slug, { command: 'node echo.cjs', ...options });
    onTestFinished(() => host.owner.stopPreview(mood.slug, slot));
    await mood.waitForEvents('preview_ready');
    return { mood, url };
  }

  test("an agent edits a person's Vite app and starts it, and the browser gets the hot update", async () => {
    const mood = await host.createMood('Chartifacts');
    const appSource = `document.body.textContent = 'first'; import.meta.hot.accept()`;
    await host.sh(`chartifacts echo '<body><script type="module" src="/app.js"></script>' >index.html; cat >app.js`, {
      input: appSource,
    });
    const buildEditCall = (from, to) => ({ tool: 'Bash', input: { command: `sed -i s/${from}/${to}/ app.js` } });
    const vite = { command: `${containerPaths.release}/node_modules/.bin/vite` };
    host.model.script = createStepScript(
      buildEditCall('first', 'second'),
      { tool: 'mcp__magenta__start_preview', input: vite },
      'It is up.',
    );
    expect((await mood.ask('@magent show me')).filterByKind('tool_result')).toMatchObject([
      { error: false },
      { error: false },
    ]);
    onTestFinished(() => host.owner.stopPreview(mood.slug, 0));
    const [{ url }] = await mood.waitForEvents('preview_ready');
    expect(url).toBe(`${buildOrigin('chartifacts0')}/`);

    const page = await openSignedInPage('bob');
    const connected = page.waitForEvent('console', (line) => line.text().includes('[vite] connected'));
    await page.goto(url);
    await connected;
    await expect.poll(() => page.textContent('body')).toBe('second');
    await page.evaluate('window.sameLoad = true');

    host.model.script = createStepScript(buildEditCall('second', 'third'), 'Changed.');
    await mood.ask('@re change it');
    await expect.poll(() => page.textContent('body')).toBe('third');
    expect(await page.evaluate('window.sameLoad')).toBe(true);
  });

  test('an authorized request is proxied unchanged, except that Magenta cookies are removed', async () => {
    const { url } = await startEchoPreview('Mirror');
    expect((await fetchWithoutRedirect(url)).headers.get('location')).toBe(
      `${host.url}/enter?to=${encodeURIComponent(url)}`,
    );
    const previewCookie = await host.getPreviewCookie(url);
    const headers = { cookie: `theme={env.HOME}; ${previewCookie}`, authorization: 'Bearer of-the-app' };
    const echoedRequest = await (
      await fetchWithoutRedirect(`${url}a%2Fb?c=d`, { method: 'PUT', body: 'body', headers })
    ).json();
    expect(echoedRequest).toMatchObject({
      method: 'PUT',
      url: '/a%2Fb?c=d',
      body: 'body',
      headers: { cookie: 'theme={env.HOME}', authorization: 'Bearer of-the-app' },
    });
    const cookieOnlyRequest = await (await fetchWithoutRedirect(url, { headers: { cookie: previewCookie } })).json();
    expect(Object.keys(cookieOnlyRequest.headers).filter((name) => /cookie|magenta/.test(name))).toEqual([]);
  });

  test("a manually started server on a Mood's port is proxied, and an unknown hostname gets no certificate", async () => {
    const { slug } = await host.createMood('By hand');
    const url = buildOrigin(`${slug}3`);
    const headers = { cookie: await host.getPreviewCookie(url) };
    expect(await (await fetchWithoutRedirect(url, { headers })).text()).toContain('No preview is answering here');
    const port = (await host.owner.mood(slug)).ports[0] + 3;
    const pid = await host.sh(
      `${slug} echo hello >file; python3 -m http.server -b 127.0.0.1 ${port} &>/dev/null & echo $!`,
    );
    onTestFinished(() => host.sh(`kill ${pid}`));
    await expect.poll(async () => (await fetchWithoutRedirect(`${url}/file`, { headers })).text()).toBe('hello\n');

    await expect(fetchWithoutRedirect(buildOrigin('nobody0'))).rejects.toMatchObject({
      cause: { code: expect.stringMatching(/^ERR_SSL/) },
    });
  });

  test("a socket to one Mood's preview stays open while another is created and renamed, and the config edited", async () => {
    const { url } = await startEchoPreview('Steady', { public: true });
    const socket = new WebSocket(url, host.tls);
    onTestFinished(() => socket.terminate());
    await once(socket, 'open');

    const otherMood = await host.createMood('Newcomer');
    await host.post(`/api/moods/${otherMood.slug}/rename`, { title: 'Renamed' });
    expect((await fetchWithoutRedirect(buildOrigin('renamed0'))).status).toBe(302);
    host.configure(({ people }) => Object.assign(people[2], { shell: true }));
    onTestFinished(() => host.configure());
    await expect.poll(() => host.sh('echo in', { as: 'bob' })).toBe('in');

    socket.send('still here');
    expect(String((await once(socket, 'message'))[0])).toBe('still here');
  });

  test("code-server opens for `shell`, and a preview's page can use neither its socket nor the chat", async () => {
    const { mood, url } = await startEchoPreview('Neighbour');
    const codeServerOrigin = buildOrigin('code');
    const page = await openSignedInPage('ada');
    const canOpenSocket = () =>
      page.evaluate(
        (address) =>
          new Promise((resolve) => {
            Object.assign(new window.WebSocket(address), {
              onopen: () => resolve(true),
              onerror: () => resolve(false),
            });
          }),
        `${codeServerOrigin.replace('https', 'wss')}/?reconnectionToken=t&reconnection=false&skipWebSocketFrames=false`,
      );
    await expect
      .poll(async () => (await page.goto(`${codeServerOrigin}/?folder=${mood.directory}`)).status())
      .toBe(200);
    await page.getByText('echo.cjs').first().waitFor({ timeout: 60_000 });
    expect(await canOpenSocket()).toBe(true);

    await page.goto(url);
    expect(JSON.parse(await page.textContent('body')).headers.cookie).toBeUndefined();
    expect(await canOpenSocket()).toBe(false);
    await page.evaluate(async (address) => {
      const requestInit = { method: 'POST', credentials: 'include', body: '{"text":"from a preview"}' };
      await Promise.allSettled([
        fetch(address, { ...requestInit, mode: 'no-cors' }),
        fetch(address, { ...requestInit, headers: { 'content-type': 'application/json' } }),
      ]);
    }, `${host.url}/api/moods/${mood.slug}/messages`);
    expect(await mood.events('message')).toEqual([]);

    const bobHeaders = { authorization: `Bearer ${(await host.signInAs('bob')).token}` };
    expect(
      (await fetchWithoutRedirect(`${host.url}/enter?to=${codeServerOrigin}`, { headers: bobHeaders })).status,
    ).toBe(403);
  });

  test('a recreated workbench restarts its previews, and has the same SSH host key', async () => {
    const { url } = await startEchoPreview('Lasting', { public: true });
    const key = readFileSync(`${host.layout.sshHostKey}.pub`, 'utf8');
    await host.docker('rm', '-f', 'workbench');
    await expect.poll(async () => (await fetchWithoutRedirect(url)).status).toBe(200);
    // The client's known_hosts has only the original key, so it rejects any other.
    await expect.poll(() => host.sh('cat /run/magenta/ssh_host_ed25519_key.pub')).toBe(key.trim());
  });
}
