// Measures common requests on a record of 1,000,000 events. The floor is the same request on 10,000 events.
import { setTimeout } from 'node:timers/promises';
import { people, slugs, titles } from './support/history.ts';
import { buildSearchQueries, seed } from './support/queries.ts';
import { createHomeWithRecord, prepareRecords, startInHome } from './support/records.ts';
import { createRow, interleave, measureTime, percentile } from './support/rows.ts';
import { openScope } from './support/scope.ts';

const getCyclicItem = (items, round) => items[round % items.length];

/** Each request's page size is small enough for the small record to fill it too. */
const commonRequests = {
  'Open a Mood': (call, round) => {
    const mood = `/api/moods/${slugs[round % 3]}`;
    return Promise.all([call(mood), call(`${mood}/events`)]);
  },
  'List the Moods': (call) => call('/api/moods'),
  'Unread counts': (call) => call('/api/unread'),
  Mentions: (call, round) => call(`/api/mentions?name=${getCyclicItem(people.slice(0, 2), round)}&limit=20`),
  'Links to a wiki page': (call, round) => call(`/api/wikilinks?page=${encodeURIComponent(titles[round % 2])}&limit=5`),
  'Links since yesterday': (call) => call(`/api/wikilinks?since=${new Date(Date.now() - 864e5).toISOString()}`),
  Post: (call, round) =>
    call(`/api/moods/${getCyclicItem(slugs, round)}/messages`, { text: `Is [[Page ${round}]] right, @grace?` }),
};

async function measureStartTime(home) {
  const scope = openScope();
  return (await startInHome(scope, home).finally(scope.close)).startMs;
}

async function measureSearches({ call }, searches) {
  const times = [];
  for (const { query } of searches)
    times.push(await measureTime(() => call(`/api/search?${new URLSearchParams(query)}`)));
  return times;
}

/** Posts at intervals of 10 ms until `task` settles. Returns the duration of each post. */
async function measurePostsDuring({ call }, task) {
  const times = [];
  let isDone = false;
  const completion = task.finally(() => (isDone = true));
  while (!isDone) {
    times.push(await measureTime(() => commonRequests.Post(call, times.length)));
    await Promise.race([completion, setTimeout(10)]);
  }
  return times;
}

export default async function (scope) {
  const { small, large } = await prepareRecords(scope);
  const homes = { ours: await createHomeWithRecord(scope, large), floor: await createHomeWithRecord(scope, small) };
  const startTimes = await interleave(
    { ours: () => measureStartTime(homes.ours), floor: () => measureStartTime(homes.floor) },
    { rounds: 3 },
  );
  const [ours, floor] = [await startInHome(scope, homes.ours), await startInHome(scope, homes.floor)];

  const rows = [createRow('Start to serving', 'ms', startTimes, { under: 1000 })];
  for (const [name, sendRequest] of Object.entries(commonRequests)) {
    const createSampler = (server) => (round) => measureTime(() => sendRequest(server.call, round));
    const medians = await interleave(
      { ours: createSampler(ours), floor: createSampler(floor) },
      { rounds: 101, warmUp: 20 },
    );
    rows.push(createRow(name, 'ms', medians, { ofFloor: 1.5 }));
  }

  const [firstSearchMs] = await measureSearches(ours, [{ query: { q: 'first' } }]);
  await measureSearches(floor, [{ query: { q: 'first' } }]);
  rows.push(createRow('The first search, which starts its thread', 'ms', { ours: firstSearchMs }));
  const searches = buildSearchQueries(10);
  const [times, floorTimes] = [await measureSearches(ours, searches), await measureSearches(floor, searches)];
  const slowest = searches[times.indexOf(Math.max(...times))];
  for (const [name, steps] of [
    ['Search in messages, p95', false],
    ['Search with steps, p95', true],
  ]) {
    const computeP95 = (samples) =>
      percentile(
        samples.filter((_, index) => searches[index].query.steps === steps),
        0.95,
      );
    rows.push(createRow(name, 'ms', { ours: computeP95(times), floor: computeP95(floorTimes) }, { under: 20 }));
  }
  const note = `It was ${slowest.wording}, ${JSON.stringify(slowest.query)}, with SEED=${seed}.`;
  rows.push(
    createRow('The slowest search', 'ms', { ours: Math.max(...times), floor: Math.max(...floorTimes) }, { note }),
  );

  const postTimes = {
    ours: percentile(await measurePostsDuring(ours, measureSearches(ours, Array(50).fill(slowest))), 0.95),
    floor: percentile(await measurePostsDuring(ours, setTimeout(2000)), 0.95),
  };
  return [
    ...rows,
    createRow('A post while that search is repeated, p95', 'ms', postTimes, {
      under: 20,
      note: 'The floor is with no search.',
    }),
  ];
}
