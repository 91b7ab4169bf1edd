// Runs Bluesky's servers and their databases. bluesky.ts starts this in its own namespaces, because the servers listen
// on every interface. They are reached through Unix sockets in the directory `root`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { startSocketRelay } from '../host-relay.ts';

const { root, cache, postgres, pdsPort } = JSON.parse(process.argv[2]);
execFileSync('ip', ['link', 'set', 'lo', 'up']);

// PostgreSQL will not run as root.
const unprivilegedUser = { uid: 65534, gid: 65534, cwd: '/' };
const dataDirectory = join(root, 'postgres');
mkdirSync(dataDirectory);
chownSync(dataDirectory, unprivilegedUser.uid, unprivilegedUser.gid);
execFileSync(
  join(postgres, 'initdb'),
  ['-D', dataDirectory, '-U', 'pg', '-A', 'trust', '-E', 'UTF8', '--no-sync'],
  unprivilegedUser,
);
const postgresOptions = `-k ${dataDirectory} -c fsync=off -c dynamic_shared_memory_type=mmap`;
execFileSync(
  join(postgres, 'pg_ctl'),
  ['start', '-D', dataDirectory, '-l', join(dataDirectory, 'log'), '-o', postgresOptions],
  unprivilegedUser,
);
spawn('redis-server', ['--save', ''], { cwd: root, stdio: 'ignore' });
process.env.REDIS_HOST = '127.0.0.1';

const { TestNetwork } = await import(createRequire(join(cache, 'package.json')).resolve('@atproto/dev-env'));
const network = await TestNetwork.create({
  dbPostgresUrl: 'postgresql://pg@127.0.0.1/postgres',
  dbPostgresSchema: 'test',
  pds: { port: pdsPort },
});

const getSocketAddress = (name) => ({ path: join(root, `${name}.sock`) });
await startSocketRelay(getSocketAddress('pds'), { host: '127.0.0.1', port: pdsPort });
await startSocketRelay(getSocketAddress('plc'), { host: '127.0.0.1', port: network.plc.port });
const { plcClient, plcRotationKey } = network.pds.ctx;
const commands = {
  waitForIndexing: () => network.processAll(60_000),
  setPdsEndpoint: (did, endpoint) => plcClient.updatePds(did, plcRotationKey, endpoint),
};
const commandServer = createServer(async (request, response) => {
  const [name, ...args] = await json(request);
  await commands[name](...args);
  response.end();
});
await once(commandServer.listen(getSocketAddress('commands')), 'listening');
console.log('ready');
