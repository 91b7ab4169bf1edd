// A complete host in private namespaces: a real Docker engine, Caddy, the host worker, control, and their containers.
// It can reach only the scripted model, and does not change this machine's network, /opt, /etc or users.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { connect } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';
import { Agent, setGlobalDispatcher } from 'undici';
import { stringify } from 'yaml';
import { writeEntry } from '../../host/files.ts';
import { buildLayout, containerPaths, controlUser } from '../../host/layout.ts';
import { createClient } from '../../protocol/client/client.ts';
import { getBaseSystem, getRuntimes } from './host-cache.ts';
import { startSocketRelay } from './host-relay.ts';
import { startModel } from './model.ts';
import { createSshKey, signInWith, team } from './people.ts';

export const hostPrograms = 'dockerd caddy mmdebstrap micromamba tini nsenter ip pgrep setfacl ssh rsync'.split(' ');
export const domain = 'hunter.test';

const resolveSupportPath = (file) => fileURLToPath(new URL(file, import.meta.url));
const nodeBinary = join(containerPaths.node, 'bin', 'node');
const modelPort = 2699;

export async function waitUntil(condition, description, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  let lastError: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
    await setTimeout(50);
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}.`, { cause: lastError });
}

const findOldestChildPid = ({ pid }) =>
  Number(execaSync('pgrep', ['--oldest', '--parent', `${pid}`], { reject: false }).stdout);

function removeCgroups(name) {
  const groups = fs.globSync([`/sys/fs/cgroup/${name}`, `/sys/fs/cgroup/*/${name}`]);
  for (const group of groups) {
    for (const child of fs.readdirSync(group, { withFileTypes: true })) {
      if (child.isDirectory()) fs.rmdirSync(join(group, child.name));
    }
    fs.rmdirSync(group);
  }
  return true;
}

/**
 * Caddy issues a certificate on the first connection, valid from the current second. OpenSSL reads a coarser clock, by
 * which the certificate may not be valid yet.
 */
async function waitForCertificate(port, servername) {
  const socket = connect({ host: '127.0.0.1', port, servername, rejectUnauthorized: false });
  const isConnected = await once(socket, 'secureConnect').catch(() => false);
  socket.destroy();
  await setTimeout(30);
  return isConnected;
}

async function startMachine(root) {
  const [baseSystem, runtimes] = await Promise.all([getBaseSystem(), getRuntimes()]);
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', HOME: join(root, 'root'), MAGENTA_HOME: buildLayout().home };
  const logDescriptor = fs.openSync(join(root, 'log'), 'a');
  const spawnLogged = (file, args) => spawn(file, args, { env, stdio: ['ignore', logDescriptor, logDescriptor] });
  // When this process exits, every process in the namespaces is killed.
  const namespaceProcess = spawnLogged('setpriv', [
    ...'--pdeathsig KILL unshare --net --mount --propagation private --pid --fork --mount-proc --kill-child'.split(' '),
    ...[
      'tini',
      '--',
      'sh',
      resolveSupportPath('host-machine.sh'),
      root,
      resolveSupportPath('../..'),
      runtimes.node,
      runtimes.codeServer,
      `/${basename(root)}`,
    ],
  ]);
  const namespaceExited = once(namespaceProcess, 'exit');
  const initPid = await waitUntil(() => findOldestChildPid(namespaceProcess), 'the namespaces');
  const nsenterArguments = ['--target', `${initPid}`, '--net', '--mount', '--pid', '--'];

  const machine = {
    system: baseSystem,
    /** Runs `command` as the host's root. Resolves for any exit code. */
    run: (command, options) =>
      execa('nsenter', [...nsenterArguments, ...command], { env, extendEnv: false, reject: false, ...options }),
    /** Starts `command` as a service, and returns a function that stops it. */
    service(command) {
      const child = spawnLogged('nsenter', [...nsenterArguments, ...command]);
      const exited = once(child, 'exit');
      return async () => {
        // nsenter does not forward signals.
        const pid = findOldestChildPid(child);
        if (pid) process.kill(pid);
        await exited;
      };
    },
    /** Runs docker with `args`, and resolves with its stdout. Rejects if it fails. */
    docker: async (...args) => (await machine.run(['docker', ...args], { reject: true })).stdout,
    log: () => fs.readFileSync(join(root, 'log'), 'utf8').replace(/^.*level\W+info.*\n/gm, ''),
    async close() {
      namespaceProcess.kill('SIGKILL');
      await namespaceExited;
      await waitUntil(() => removeCgroups(basename(root)), 'the containers to exit');
      await execa('rm', ['-rf', '--one-file-system', root]);
    },
  };
  await waitUntil(() => fs.existsSync(`/proc/${initPid}/root/run/docker.sock`), 'Docker').catch((error) => {
    throw new Error(machine.log(), { cause: error });
  });
  return machine;
}

/**
 * Starts a host with the people of people.ts, and the agents magent (uid 2001) and re (uid 2002). Replaces the global
 * dispatcher, so that `fetch` resolves every name to this host and trusts only its Caddy's CA.
 */
export async function startTestHost({ main = 'cli/main.ts' } = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'magenta-host-')));
  /** The host's paths, outside its mount namespace. */
  const layout = buildLayout(join(root, buildLayout().home));
  const machine = await startMachine(root);
  const model = await startModel();
  const getSocketAddress = (name) => ({ path: join(root, `${name}.sock`) });
  const getLoopbackAddress = (port) => ({ host: '127.0.0.1', port });
  const relays = await Promise.all(
    ['https', 'ssh', 'spare'].map((name) => startSocketRelay(getLoopbackAddress(0), getSocketAddress(name))),
  );
  // Each port has the same number inside and outside the namespace.
  const [httpsPort, sshPort, sparePort] = relays.map((server) => server.address().port);
  relays.push(await startSocketRelay(getSocketAddress('model'), getLoopbackAddress(Number(new URL(model.url).port))));
  const namespaceRelays = [
    [getSocketAddress('https'), getLoopbackAddress(httpsPort)],
    [getSocketAddress('ssh'), getLoopbackAddress(sshPort)],
    [getSocketAddress('spare'), getLoopbackAddress(sparePort)],
    [{ port: modelPort }, getSocketAddress('model')],
  ];
  machine.service([
    nodeBinary,
    join(containerPaths.release, 'test/support/host-relay.ts'),
    JSON.stringify(namespaceRelays),
  ]);

  const keys = Object.fromEntries(
    await Promise.all(team.map(async ({ name }) => [name, await createSshKey(root, name)])),
  );
  const buildAgentConfig = (name, uid) => ({
    name,
    uid,
    env: { ...model.env, ANTHROPIC_BASE_URL: `http://172.30.60.1:${modelPort}`, ANTHROPIC_API_KEY: `\${KEY_${name}}` },
  });
  const buildDefaultConfig = () => ({
    host: { domain, tls: 'internal', httpsPort, sshPort, image: 'base', workbench: { memory: '1500m' } },
    people: team.map((person) => ({ ...person, keys: [keys[person.name].line] })),
    agents: [buildAgentConfig('magent', 2001), buildAgentConfig('re', 2002)],
    limits: { postsPerMinute: 100_000, wakesPerHour: 1000 },
  });
  const magentaCommand = [nodeBinary, join(containerPaths.release, main)];
  const { uid } = controlUser;
  const caddyHome = join(root, 'caddy');
  const services = {
    host: [...magentaCommand, 'host'],
    control: ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups', ...magentaCommand, 'control'],
    caddy: ['env', `XDG_DATA_HOME=${caddyHome}`, 'caddy', 'run', '--config', buildLayout().caddyConfig],
  };
  const stopFunctions = {};

  async function callApi(method, path, body) {
    const headers = {
      authorization: `Bearer ${host.owner.token}`,
      ...(body && { 'content-type': 'application/json' }),
    };
    const response = await fetch(`${host.url}${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.json();
  }

  const host = {
    ...machine,
    root,
    layout,
    model,
    keys,
    httpsPort,
    sshPort,
    sparePort,
    url: `https://${domain}:${httpsPort}`,
    /** Writes the default config to `path`, after `edit` has mutated it. */
    configure(edit = () => {}, path = layout.config) {
      const config = buildDefaultConfig();
      edit(config);
      writeEntry({ path, content: stringify(config), gid: uid, mode: 0o640 });
    },
    setSecret: (name, value) => writeEntry({ path: join(layout.secrets, name), content: `${value}\n`, mode: 0o600 }),
    start(name) {
      stopFunctions[name] = machine.service(services[name]);
    },
    stop: (name) => stopFunctions[name](),
    /** Runs the `magenta` command as the host's root. */
    magenta: (...args) => machine.run([...magentaCommand, ...args]),
    createSignInLink: async (name) => (await signInWith(host.url, keys[name], 'link')).link,
    signInAs: async (name) => createClient(host.url, (await signInWith(host.url, keys[name], 'token')).token),
    /** Exchanges the device `token` for the cookie of the preview at `url`. */
    async getPreviewCookie(url, { token } = host.owner) {
      const fetchWithoutRedirect = (address, headers) => fetch(address, { redirect: 'manual', headers });
      const ticketResponse = await fetchWithoutRedirect(`${host.url}/enter?to=${encodeURIComponent(url)}`, {
        authorization: `Bearer ${token}`,
      });
      return (await fetchWithoutRedirect(ticketResponse.headers.get('location'))).headers
        .get('set-cookie')
        .split(';')[0];
    },
    getStatus: () => callApi('GET', '/api/status'),
    post: (path, body = {}) => callApi('POST', path, body),
    /** Resolves when `magenta plan` lists no changes and every worker is online. */
    waitUntilSettled: (timeoutMs) =>
      waitUntil(
        async () =>
          (await host.getStatus()).workers.every(({ online }) => online) &&
          (await host.magenta('plan', '--json').then(({ stdout, failed }) => !failed && stdout === '[]')) &&
          (await host.getStatus()).workers.every(({ online }) => online),
        'the host to match its config',
        timeoutMs,
      ),
    /** Options for ssh, scp and sftp that connect to the router as `name`, and ignore the local user's SSH config. */
    getSshOptions: (name = 'ada') => [...['-F', join(root, 'ssh_config'), '-i', keys[name].file]],
    ssh: (args, { as, ...options } = {}) =>
      execa('ssh', [...host.getSshOptions(as), ...args], {
        env: { PATH: '/usr/bin:/bin', TERM: 'xterm' },
        extendEnv: false,
        reject: false,
        ...options,
      }),
    /** Runs `command` through the SSH router, and resolves with its stdout. */
    sh: async (command, options) =>
      (await host.ssh(['sshrouter@hunter', command], { reject: true, ...options })).stdout,
    async close() {
      model.close();
      for (const server of relays) server.close();
      await machine.close();
    },
  };

  async function startServices() {
    await machine.docker('import', machine.system, 'base');
    host.configure();
    writeEntry({ path: layout.secrets, mode: 0o700 });
    for (const name of ['magent', 're']) host.setSecret(`KEY_${name}`, `dummy-key-of-${name}-0123456789`);
    host.start('host');
    host.start('control');
    await waitUntil(() => fs.existsSync(layout.caddyConfig), "Caddy's configuration");
    host.start('caddy');

    const caFile = join(caddyHome, 'caddy/pki/authorities/local/root.crt');
    const ca = await waitUntil(() => fs.readFileSync(caFile, 'utf8'), "Caddy's CA certificate");
    const certifiedNames = new Set();
    async function lookup(name, { all }, callback) {
      if (!certifiedNames.has(name) && (await waitForCertificate(httpsPort, name))) certifiedNames.add(name);
      return all ? callback(null, [{ address: '127.0.0.1', family: 4 }]) : callback(null, '127.0.0.1', 4);
    }
    host.tls = { ca, lookup };
    setGlobalDispatcher(new Agent({ connect: host.tls, allowH2: false }));
    await waitUntil(() => fs.existsSync(layout.serverInfo) && createClient(host.url).health(), 'control');
    host.owner = await host.signInAs('ada');
    await waitUntil(async () => (await host.getStatus()).workers.every(({ online }) => online), 'the workers', 180_000);

    const { stdout: sshConfigBlock } = await host.magenta('ssh-config', domain, '--port', `${sshPort}`);
    fs.writeFileSync(join(root, 'known_hosts'), `hunter ${fs.readFileSync(`${layout.sshHostKey}.pub`)}`);
    const localOptions = ['HostName 127.0.0.1', 'HostKeyAlias hunter', 'StrictHostKeyChecking yes', 'BatchMode yes'];
    localOptions.push(`UserKnownHostsFile ${join(root, 'known_hosts')}`, 'IdentitiesOnly yes', 'LogLevel ERROR');
    fs.writeFileSync(join(root, 'ssh_config'), `${localOptions.join('\n')}\n${sshConfigBlock}\n`);
    await waitUntil(() => host.sh('echo ready'), 'sshd');
  }
  await startServices().catch(async (error) => {
    const log = machine.log();
    await host.close();
    throw new Error(log.slice(-6000), { cause: error });
  });
  return host;
}
