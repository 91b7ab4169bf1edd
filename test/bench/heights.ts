// Counts the RPC calls that resolve block heights. The chain is synthetic, since no local node can store years of
// blocks: three years of 12-second slots, with a miss rate that drifts daily between 0.3% and 2%, and occasional
// outages.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pino } from 'pino';
import { startControl } from '../../control/control.ts';
import { stampBatchSize } from '../../control/features/heights/height-resolver.ts';
import { Config } from '../../protocol/config/config.ts';
import { computeExpectedHeight, createFakeNode, createSeededRandom, startEndpoint } from '../support/chain/chain.ts';
import { awaitWithTimeout, createRow, median } from './support/rows.ts';

const daySeconds = 86_400;
const random = createSeededRandom(26);

function generateBlockTimes(from, to) {
  const times = [];
  for (let time = from, missRate = 0.008; time < to; time += 12) {
    if ((time - from) % daySeconds === 0)
      missRate = Math.min(Math.max(missRate * (0.8 + random() * 0.45), 0.003), 0.02);
    if (random() < 1e-6) time += 12 * Math.floor(random() * 30);
    else if (random() >= missRate) times.push(time);
  }
  return times;
}

/** Generates `count` times in bursts of about 50, a minute apart on average, with up to two days between bursts. */
function generateMessageTimes(from, count) {
  let time = from;
  return Array.from({ length: count }, () => {
    time += Math.ceil(random() * (random() < 0.02 ? 2 * daySeconds : 120));
    return time;
  });
}

export default async function (scope) {
  const now = Math.floor(Date.now() / 1000);
  const blockTimes = generateBlockTimes(now - 3 * 365 * daySeconds, now);
  const node = createFakeNode(blockTimes);
  const endpoint = await startEndpoint((body) => (Array.isArray(body) ? body.map(node) : node(body)));
  scope.defer(endpoint.close);
  let serverCount = 0;

  /** Resolves the heights of `messageTimes` on a new server with no cached block. Returns each HTTP request's calls. */
  async function collectRpcRequests(messageTimes) {
    const directory = scope.directory(`server-${serverCount++}`);
    const control = await startControl({
      recordFile: join(directory, 'record.db'),
      moodsDirectory: directory,
      secret: 'the-secret-of-control',
      config: Config.parse({}),
      port: 0,
      log: pino({ level: 'warn' }, process.stderr),
      clock: {
        now: Date.now,
        after(ms, task) {
          if (ms <= 1000) setImmediate(task);
          return () => {};
        },
      },
    });
    const { record } = control.services;
    await record.write((tx) => {
      const { seq } = tx.append('new', {
        kind: 'mood_created',
        author: 'ada',
        text: 'Past',
        slug: 'past',
        firstPort: 10_000,
      });
      for (const time of messageTimes)
        tx.append(seq, { kind: 'message', author: 'ada', by: 'person', trusted: true, text: 'x', at: time * 1000 });
    });
    endpoint.requests = [];
    control.reconfigure(Config.parse({ chain: { rpc: endpoint.url } }));
    const listHeights = () => record.sql.all('SELECT at, height FROM heights WHERE height >= 0');
    while (listHeights().length < messageTimes.length) await setTimeout(10);
    if (listHeights().some(({ at, height }) => height !== computeExpectedHeight(blockTimes, at / 1000)))
      throw new Error('A stored height differs from the expected height.');
    await control.close();
    return endpoint.requests;
  }

  const coldCallCounts = [];
  for (let index = 0; index < 200; index++) {
    const requests = await awaitWithTimeout(
      collectRpcRequests([blockTimes[1] + Math.floor(random() * (blockTimes.at(-1) - blockTimes[1]))]),
      'a height',
    );
    coldCallCounts.push(requests.flat().filter(({ method }) => method !== 'eth_chainId').length);
  }
  const histogram = Object.entries(Object.groupBy(coldCallCounts, String)).map(
    ([callCount, samples]) => `${samples.length} took ${callCount}`,
  );
  const batchCount = 20;
  const importRequests = await awaitWithTimeout(
    collectRpcRequests(generateMessageTimes(now - 365 * daySeconds, batchCount * stampBatchSize)),
    'an import',
  );
  const bisectionCallCount = 1 + Math.ceil(Math.log2(blockTimes.length));

  return [
    createRow(
      'RPC calls for a cold height, median',
      'calls',
      { ours: median(coldCallCounts), peer: bisectionCallCount },
      { under: 6 },
    ),
    createRow(
      'RPC calls for a cold height, worst of 200',
      'calls',
      { ours: Math.max(...coldCallCounts), peer: bisectionCallCount },
      {
        under: 6,
        note: `${histogram.join(', ')}. The settled head is counted. eth_chainId, asked once a day, is not. The peer is bisection, worked out.`,
      },
    ),
    createRow(
      `HTTP requests for each ${stampBatchSize} imported messages`,
      'requests',
      { ours: importRequests.length / batchCount },
      { under: 10 },
    ),
    createRow(`RPC calls inside those requests, for each ${stampBatchSize}`, 'calls', {
      ours: importRequests.flat().length / batchCount,
    }),
  ];
}
