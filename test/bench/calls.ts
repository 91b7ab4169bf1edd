// Measures the latency of one CLI, API or MCP call, in a Mood of 500 posts.
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { createApiCaller, startMagenta } from './support/magenta.ts';
import { startRelay } from './support/relay.ts';
import { createRow, interleave, measureTime } from './support/rows.ts';

/** Returns a sampler that times `readPage`, which must resolve with 50 posts. */
const createPageTimer = (readPage) => () =>
  measureTime(async () => {
    if ((await readPage()).length !== 50) throw new Error('Expected a page of 50 posts.');
  });

/** Installs the launcher as the package ships it, without `scripts/checkout.sh`. Returns its path. */
function installLauncher(scope) {
  const [checkoutDirectory, installDirectory] = [join(import.meta.dirname, '../..'), scope.directory('installed')];
  for (const file of ['magenta.sh', 'scripts/node.sh'])
    cpSync(join(checkoutDirectory, file), join(installDirectory, file));
  symlinkSync(join(checkoutDirectory, 'dist'), join(installDirectory, 'dist'));
  return join(installDirectory, 'magenta.sh');
}

export default async function (scope) {
  const magenta = await startMagenta(scope);
  const relay = await startRelay(scope);
  const callRelay = createApiCaller(scope, relay.url);
  const { slug } = await magenta.call('/api/moods', { title: 'Calls' });
  for (let index = 0; index < 500; index++) {
    const post = { text: `This is post ${index}, and it is about as long as what people write in a chat.` };
    await Promise.all([magenta.call(`/api/moods/${slug}/messages`, post), callRelay('/calls', post)]);
  }

  const readMoodRequest = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'read_mood', arguments: { mood: slug } },
  };
  const { api, mcp, floor } = await interleave(
    {
      api: createPageTimer(async () => (await magenta.call(`/api/moods/${slug}/events?limit=50`)).events),
      mcp: createPageTimer(
        async () => JSON.parse((await magenta.call('/mcp', readMoodRequest)).result.content[0].text).messages,
      ),
      floor: createPageTimer(async () => (await callRelay('/calls')).events),
    },
    { rounds: 201, warmUp: 50 },
  );

  const options = { env: magenta.env, extendEnv: false };
  const launcher = installLauncher(scope);
  const sayTimes = await interleave(
    {
      ours: () => measureTime(() => execa(launcher, ['say', slug, 'hello'], options)),
      floor: () => measureTime(() => execa(process.execPath, ['-e', '0'], options)),
    },
    { rounds: 21 },
  );

  return [
    createRow('`magenta say`, installed', 'ms', sayTimes, { ofFloor: 3 }),
    createRow('Read 50 events from the API', 'ms', { ours: api, floor }),
    createRow('Read 50 messages through MCP', 'ms', { ours: mcp, floor }),
  ];
}
