// Runs `magenta up` with its home on the small disk and the probe in each process. It restarts on the same port.
import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { nodeHttpTransport } from '../../cli/transport.ts';
import { createClient } from '../../protocol/client/client.ts';
import { mainFile, spawnServer } from '../support/magenta.ts';
import { listHarnessPids } from '../support/processes.ts';
import { createBareEnvironment } from '../support/temp-files.ts';
import { mountDisk } from './disk.ts';

export const agents = ['magent', 'cyan'];

const config = {
  people: [{ name: 'ada', trusted: true, admin: true }],
  agents: agents.map((name) => ({ name })),
  limits: { postsPerMinute: 100_000, wakesPerHour: 100_000 },
  settings: { listening: 'mentions', summaries: false, mentionUsdPerDay: 1000 },
};

export async function startServer(root, model) {
  const disk = await mountDisk(join(root, 'disk'));
  const [home, userHome] = [join(disk.path, 'magenta'), join(disk.path, 'user')];
  for (const directory of [home, userHome]) mkdirSync(disk.reach(directory));
  writeFileSync(disk.reach(join(home, 'magenta.yaml')), stringify(config));
  const env = { ...createBareEnvironment(root), HOME: userHome, MAGENTA_HOME: home, ...model.env };
  const probeUrl = `${new URL('probe.ts', import.meta.url)}?${new URLSearchParams({ directory: root })}`;
  const instances = [];

  const server = {
    disk,
    home,
    env,
    /** The concatenated output of every instance. */
    output: () => instances.map(({ output }) => output).join(''),
    async start() {
      const port = server.url ? new URL(server.url).port : '0';
      const command = [process.execPath, '--expose-gc', '--import', probeUrl, mainFile, 'up', '--port', port];
      instances.push(await spawnServer('nsenter', [...disk.enter, ...command], env));
      server.url = instances.at(-1).url;
    },
    /** Does not wait for the workers, which exit shortly after control. */
    async end(signal) {
      const { child } = instances.at(-1);
      if (child.kill(signal)) await once(child, 'exit');
    },
    /** The running processes of control, the keeper and the runners, as `{ name: pid }`. */
    pids() {
      const { pid: control } = instances.at(-1).child;
      const workers = disk
        .processes()
        .filter(({ parent, command }) => parent === control && / (runner|keeper) \w+$/.test(command));
      return { control, ...Object.fromEntries(workers.map(({ pid, command }) => [command.split(' ').at(-1), pid])) };
    },
    harnesses() {
      const magenta = { server: instances.at(-1) };
      return agents.flatMap((agent) => listHarnessPids(magenta, agent)).map((pid) => ({ pid }));
    },
    /** Sends `command` to the probe in `pid`, and resolves with its response. */
    order(pid, ...command) {
      const socket = connect(join(root, `${pid}.sock`));
      socket.write(JSON.stringify(command));
      return json(socket);
    },
    /** Sets every process's clock to the system time plus `offsetMs`. */
    async setClock(offsetMs) {
      writeFileSync(join(root, 'clock.new'), String(offsetMs));
      renameSync(join(root, 'clock.new'), join(root, 'clock'));
      // A process that does not respond is still starting, and reads the file when it loads the probe.
      if (server.url) await Promise.allSettled(Object.values(server.pids()).map((pid) => server.order(pid, 'clock')));
    },
  };
  await server.setClock(0);
  await server.start();
  const owner = createClient(server.url, JSON.parse(readFileSync(disk.reach(join(home, 'server.json')), 'utf8')).token);
  /** Authenticates as ada, with a token that survives restarts. */
  server.client = createClient(server.url, (await owner.localGrant('token')).token, nodeHttpTransport);
  return server;
}
