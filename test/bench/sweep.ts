// Times every route, tool, command and page on the large record and on the small one, which is the floor. It prints
// every result. The report has the largest slowdown in each category, and lists the operations that were not timed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { chromium } from 'playwright-core';
import { startControl } from '../../control/control.ts';
import { Config } from '../../protocol/config/config.ts';
import { commitFiles, createRemote } from '../support/git.ts';
import { waitForever } from '../support/model.ts';
import { createSshKey } from '../support/people.ts';
import { findProgram } from '../support/programs.ts';
import { slugs } from './support/history.ts';
import { createApiCaller } from './support/magenta.ts';
import { seed } from './support/queries.ts';
import { createHomeWithRecord, prepareRecords, startInHome } from './support/records.ts';
import { createRow, formatRows, measureTime, median } from './support/rows.ts';
import { createSeededRandom } from './support/words.ts';
import { commandNames, measureCommands, measureWholeRecordCommands, wholeRecordCommands } from './sweep/commands.ts';
import { measurePages } from './sweep/pages.ts';
import {
  measureAdminRoutes,
  measurePostRoutes,
  measureReadRoutes,
  measureSignInRoutes,
  measureWorkRoutes,
} from './sweep/routes.ts';
import { measureLookTurns, measureTurns } from './sweep/tools.ts';

/** Each scenario, with its number of rounds. */
const scenarios = [
  [measureReadRoutes, 9],
  [measurePages, 2],
  [measurePostRoutes, 5],
  [measureAdminRoutes, 5],
  [measureSignInRoutes, 5],
  [measureWorkRoutes, 3],
  [measureTurns, 3],
  [measureLookTurns, 2],
  [measureCommands, 1],
  [measureWholeRecordCommands, 1],
];

/** These routes are timed through a command, whose duration is almost entirely that one request. */
const commandsByRoute = { 'POST /api/verify': 'magenta verify', 'POST /api/redact': 'magenta redact' };

const categories = {
  route: (name) => name.includes(' /'),
  tool: (name) => name.startsWith('tool '),
  command: (name) => name.startsWith('magenta '),
  page: (name) => name.startsWith('page '),
};

async function startFixture(scope, browser, record) {
  const home = await createHomeWithRecord(scope, record);
  const key = await createSshKey(home, 'grace');
  const server = await startInHome(scope, home, { script: waitForever, keys: { grace: [key.line] } });
  const ownerToken = JSON.parse(readFileSync(join(home, 'server.json'), 'utf8')).token;
  const callAs = (token) => createApiCaller(scope, server.url, token);
  const tab = await (await browser.newContext()).newPage();
  await tab.goto((await callAs(ownerToken)('/api/login/local', { purpose: 'link' })).link);
  await tab.getByRole('button', { name: 'Sign in on this device' }).click();
  await tab.waitForURL('**/moods/');

  const times = new Map();
  /** Records the duration of `task` under `name`. If `readDurationMs` is given, its result is recorded instead. */
  async function timed(name, task, readDurationMs) {
    let result: unknown;
    const ms = await measureTime(async () => (result = await task())).catch((cause) => {
      throw new Error(`${name} failed, with SEED=${seed}.`, { cause });
    });
    times.set(name, [...(times.get(name) ?? []), readDurationMs ? await readDurationMs() : ms]);
    return result;
  }
  const { bare: remote } = await createRemote(scope.directory(`git-${server.pid}`));
  const image = readFileSync(new URL('../../web/public/icon-512.png', import.meta.url));
  const workIn = (path) => commitFiles(path, { 'README.md': path, '.env': 'PORT=1' });
  return { scope, server, key, ownerToken, callAs, tab, times, timed, remote, image, workIn };
}

/** Extends `fixture` with one of the five busiest Moods, and a random agent reply from its history as `old`. */
async function createScenarioContext(fixture, random) {
  const slug = random.zipf(slugs.slice(0, 5));
  const path = `/api/moods/${slug}`;
  const after = Math.floor((await fixture.server.call(path)).seq * random.size(1, 70) * 0.01);
  const { events } = await fixture.server.call(`${path}/events?kinds=message&after=${after}`);
  return { ...fixture, random, slug, old: events.find(({ turn, erased }) => turn && !erased) };
}

/** No single caller is offered every tool, so the names come from a control in this process. */
async function listToolNames(scope) {
  const directory = scope.directory('tool-names');
  const { tools, close } = await startControl({
    recordFile: join(directory, 'record.db'),
    moodsDirectory: directory,
    secret: 'the-secret-of-control',
    config: Config.parse({}),
    port: 0,
    log: pino({ level: 'warn' }),
  });
  await close();
  return Object.keys(tools);
}

async function listOperationNames(scope, { call }) {
  const routes = Object.entries((await call('/api/openapi.json')).paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  return [
    ...routes,
    ...(await listToolNames(scope)).map((name) => `tool ${name}`),
    ...commandNames.map((name) => `magenta ${name}`),
  ];
}

export default async function (scope) {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error('This benchmark requires `chromium` on PATH.');
  const { small, large } = await prepareRecords(scope);
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
  scope.defer(() => browser.close());
  const [ours, floor] = [await startFixture(scope, browser, large), await startFixture(scope, browser, small)];

  for (const [scenarioIndex, [runScenario, rounds]] of scenarios.entries()) {
    for (let round = 0; round < rounds; round++)
      for (const fixture of round % 2 ? [ours, floor] : [floor, ours])
        await runScenario(await createScenarioContext(fixture, createSeededRandom(seed + 100 * scenarioIndex + round)));
    for (const { tab } of [ours, floor]) await tab.goto('about:blank');
  }

  const results = [...ours.times].map(([name, times]) => ({
    name,
    worst: Math.max(...times),
    ours: median(times),
    floor: median(floor.times.get(name)),
  }));
  console.error(
    formatRows(
      results.map((result) => createRow(`${result.name} (at worst ${result.worst.toFixed(0)})`, 'ms', result)),
    ),
  );

  const untimedNames = (await listOperationNames(scope, ours.server)).filter(
    (name) => !ours.times.has(name) && !ours.times.has(commandsByRoute[name]),
  );
  const wholeRecordResults = results.filter(({ name }) => wholeRecordCommands.includes(name));
  const slowdownRows = Object.entries(categories).map(([category, isInCategory]) => {
    const categoryResults = results.filter(({ name }) => isInCategory(name) && !wholeRecordCommands.includes(name));
    const [slowest] = categoryResults.toSorted((a, b) => b.ours - b.floor - (a.ours - a.floor));
    const note = `It is \`${slowest.name}\`, of ${categoryResults.length}. Not timed: ${untimedNames.filter(isInCategory).join(', ') || 'none'}.`;
    return createRow(`The ${category} that a large record slows most`, 'ms', slowest, { note });
  });
  return [
    ...slowdownRows,
    ...wholeRecordResults.map(({ name, ours, floor }) =>
      createRow(`\`${name}\``, 's', { ours: ours / 1000, floor: floor / 1000 }),
    ),
  ];
}
