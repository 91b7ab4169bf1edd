// Measures SSH logins, previews through Caddy and container recovery, on a real Docker engine. It requires root.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { containerPaths, getSubnetAddresses } from '../../host/layout.ts';
import { HostConfig } from '../../protocol/config/host.ts';
import { domain, hostPrograms, startTestHost, waitUntil } from '../support/host.ts';
import { createRow, interleave, measureTime } from './support/rows.ts';

const { workbench } = getSubnetAddresses(HostConfig.parse({ domain }));
const buildPreviewUrl = (host, label) => `https://${label}.${domain}:${host.httpsPort}/`;

/** Starts an HTTP server with a WebSocket echo on each of `ports` in the workbench. */
const startEchoServers = (host, ports) =>
  host.docker(
    ...['exec', '-d', '-u', 'sshrouter', 'workbench', 'node', '-e'],
    `for (const port of [${ports}]) {
      const server = http.createServer((_, response) => response.end('hello')).listen(port);
      new (require('${containerPaths.release}/node_modules/ws').Server)({ server })
        .on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
    }`,
  );

/** The peer is the same sshd in the same container, with a plain authorized_keys and no forced command. */
async function measureSshLogin(host, { slug }) {
  await host.sh('mkdir -p .ssh && cat >.ssh/authorized_keys && chmod -R go= .ssh', { input: host.keys.ada.line });
  const sshdOptions = ['-f', '/dev/null', '-p', '2222', '-h', `${containerPaths.settings}/ssh_host_ed25519_key`];
  await host.docker('exec', 'workbench', '/usr/sbin/sshd', ...sshdOptions);
  const createSshTimer = (port, command) => () =>
    measureTime(() =>
      host.run(
        ['ssh', '-T', '-o', `HostName=${workbench}`, '-p', port, ...host.getSshOptions(), 'sshrouter@hunter', command],
        { reject: true },
      ),
    );
  return interleave(
    { ours: createSshTimer('22', `${slug} true`), peer: createSshTimer('2222', 'true') },
    { rounds: 21 },
  );
}

/** The peer is a second Caddy with one static route to the same server. Both are reached through equal relays. */
async function measurePreviewRequest(scope, host, mood) {
  const [port] = mood.ports;
  const url = buildPreviewUrl(host, `${mood.slug}0`);
  const cookie = await host.getPreviewCookie(url);
  const socketPath = join(host.root, 'plain-caddy.sock');
  const caddyfile = join(host.root, 'Caddyfile');
  const options = `admin unix/${socketPath}\nskip_install_trust\nauto_https disable_redirects`;
  writeFileSync(
    caddyfile,
    `{\n${options}\n}\n${domain}:${host.sparePort} {\ntls internal\nreverse_proxy ${workbench}:${port}\n}\n`,
  );
  host.service(['env', `XDG_DATA_HOME=${join(host.root, 'caddy')}`, 'caddy', 'run', '--config', caddyfile]);

  const agent = new Agent({ keepAlive: true, ...host.tls });
  scope.defer(() => agent.destroy());
  const createRequestTimer = (address) => () =>
    measureTime(async () => {
      const [response] = await once(request(address, { agent, headers: { cookie } }).end(), 'response');
      if ((await text(response)) !== 'hello')
        throw new Error(`${address} returned status ${response.statusCode} without the body "hello".`);
    });
  const samplers = { ours: createRequestTimer(url), peer: createRequestTimer(`https://${domain}:${host.sparePort}`) };
  for (const [name, sample] of Object.entries(samplers)) await waitUntil(sample, name);
  return interleave(samplers, { rounds: 501, warmUp: 300 });
}

/** Measures from the request to create a Mood to its preview host's first response, including certificate issuance. */
async function measureNewPreviewHost(scope, host, mood) {
  const url = buildPreviewUrl(host, `${mood.slug}0`);
  const socket = new WebSocket(url, { ...host.tls, headers: { cookie: await host.getPreviewCookie(url) } });
  scope.defer(() => socket.terminate());
  await once(socket, 'open');
  const ours = (round) =>
    measureTime(async () => {
      const { slug } = await host.owner.createMood(`New ${round} mood`);
      const response = await fetch(buildPreviewUrl(host, `${slug}0`), { redirect: 'manual' });
      if (response.status !== 302)
        throw new Error(`The new preview host returned status ${response.status}, expected 302.`);
    });
  const medians = await interleave({ ours }, { rounds: 21 });
  if (socket.readyState !== socket.OPEN) throw new Error('Creating Moods closed an open preview WebSocket.');
  return medians;
}

/** Measures from `docker kill` to the reply to a mention. */
function measureContainerRecovery(host, { slug }) {
  const ours = () =>
    measureTime(async () => {
      await host.docker('kill', 'emergent-magent');
      const { seq } = await host.owner.say(slug, '@magent are you there?');
      await waitUntil(
        async () => (await host.owner.events(slug, { after: seq, kinds: 'message' })).events.length,
        'a reply',
      );
    });
  return interleave({ ours }, { rounds: 5 });
}

async function measureHost(scope) {
  const host = await startTestHost({ main: 'dist/cli/main.js' });
  scope.defer(() => host.close());
  const mood = await host.owner.mood((await host.owner.createMood('Bench')).slug);
  await startEchoServers(host, [mood.ports[0]]);
  for (let index = 1; index < 1000; index++) await host.owner.createMood(`Mood ${index} of many`);
  return [
    await measureSshLogin(host, mood),
    await measurePreviewRequest(scope, host, mood),
    await measureNewPreviewHost(scope, host, mood),
    await measureContainerRecovery(host, mood),
  ];
}

export default async function (scope) {
  const isOnPath = (program) =>
    `${process.env.PATH}:/usr/sbin`.split(':').some((path) => existsSync(join(path, program)));
  const canMeasure = process.getuid?.() === 0 && hostPrograms.every(isOnPath);
  const unmeasured = { ours: null };
  const [createSshTimer = unmeasured, preview = unmeasured, created = unmeasured, killed = unmeasured] = canMeasure
    ? await measureHost(scope)
    : [];
  const note = canMeasure ? undefined : 'Not measured: it needs root, and what .ci/host installs.';
  return [
    createRow('SSH login to a Mood', 'ms', createSshTimer, { ofPeer: 1.25, note }),
    createRow('A preview request at 1,000 Moods', 'ms', preview, { overPeer: 1.5 }),
    createRow("A new Mood's preview host is served", 'ms', created, { under: 50 }),
    createRow('A killed agent container answers again', 'ms', killed, { under: 3000 }),
  ];
}
