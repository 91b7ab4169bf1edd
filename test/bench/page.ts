// Measures the built page in Chromium. Control runs in this process, so that events can be appended directly, and the
// runners are scripted, so that eight turns stream at a fixed rate.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { pino } from 'pino';
import { chromium } from 'playwright-core';
import { issueGrant } from '../../control/access/devices.ts';
import { systemClock } from '../../control/clock.ts';
import { startControl } from '../../control/control.ts';
import { createClient } from '../../protocol/client/client.ts';
import { Config } from '../../protocol/config/config.ts';
import { connectToControl } from '../../protocol/link/connect.ts';
import { Link } from '../../protocol/link/link.ts';
import { runnerJobs, runnerReports } from '../../protocol/link/runner.ts';
import { startKeeper } from '../../workbench/keeper.ts';
import { findProgram } from '../support/programs.ts';
import { awaitWithTimeout, createRow, interleave } from './support/rows.ts';

const agents = Array.from({ length: 8 }, (_, n) => `agent${n}`);
const section = `## A step\n\nThis is **ordinary** prose with \`code\`, about as long as a paragraph that an agent writes.\n\n- one\n- two\n\n\`\`\`ts\nexport const cents = (price: number) => Math.round(price * 100);\n\`\`\`\n\n`;

async function startServer(scope) {
  const moodsDirectory = scope.directory('moods');
  const control = await startControl({
    config: Config.parse({
      people: [{ name: 'ada' }],
      agents: agents.map((name) => ({ name })),
      settings: { listening: 'mentions', summaries: false },
    }),
    recordFile: join(scope.directory('home'), 'record.db'),
    moodsDirectory,
    secret: randomUUID(),
    clock: systemClock,
    log: pino({ level: 'error' }),
    port: 0,
  });
  scope.defer(() => control.close());
  const uplink = (worker) => ({ server: control.url, key: control.deriveWorkerKey(worker), log: console });
  const keeper = await startKeeper({
    ...uplink({ is: 'keeper' }),
    moodsDirectory,
    stateDirectory: scope.directory('keeper'),
  });
  scope.defer(() => keeper.close());
  const signIn = (purpose) => issueGrant(control.services, control.url, { person: 'ada', key: null }, purpose);
  const client = createClient(control.url, (await signIn('token')).token);

  /** Creates a Mood with `count` posts, and marks them as read. */
  async function mood(title, count) {
    const created = await client.createMood(title);
    for (let start = 0; start < count; start += 1000) {
      await control.services.record.write((tx) => {
        for (let n = start; n < Math.min(count, start + 1000); n++) {
          const text = `This is post ${n}, and it is about as long as what people write in a chat.`;
          tx.append(created.key, {
            kind: 'message',
            author: n % 2 ? 'ada' : 'grace',
            by: 'person',
            trusted: false,
            text,
          });
        }
      });
    }
    await client.markRead(created.slug, Number.MAX_SAFE_INTEGER);
    return { ...created, address: `${control.url}/moods/${created.slug}/` };
  }
  return { client, uplink, signIn, mood };
}

/** Returns the milliseconds from the start of navigation to the frame after the first messages are rendered. */
async function measureOpenTime(page, { address }) {
  await page.goto('about:blank');
  await page.goto(address, { waitUntil: 'commit' });
  return (await page.waitForFunction(() => window.openedAt)).jsonValue();
}

function recordOpenTime() {
  new MutationObserver((_, observer) => {
    if (!document.querySelector('article')) return;
    observer.disconnect();
    requestAnimationFrame(() => window.setTimeout(() => Object.assign(window, { openedAt: performance.now() })));
  }).observe(document, { childList: true, subtree: true });
}

async function measureScriptKilobytes(page, mood) {
  const bodies = [];
  const collectScript = (response) => response.request().resourceType() === 'script' && bodies.push(response.body());
  page.on('response', collectScript);
  await measureOpenTime(page, mood);
  page.off('response', collectScript);
  return (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0) / 1000;
}

/** Each of eight agents streams 40 sections in one Mood, 20 characters every 25 ms, with the view pinned to the end. */
async function measureLongestTask(scope, server, browser, page) {
  const mood = await server.mood('Streams', 100);
  const turns = agents.map((agent) => {
    const { promise, resolve } = Promise.withResolvers();
    const link = new Link(runnerReports, runnerJobs, { start_turn: resolve, stop_turn() {}, delete_session() {} });
    scope.defer(connectToControl(server.uplink({ is: 'runner', agent }), link));
    return promise.then(({ turn }) => ({ link, turn }));
  });
  await measureOpenTime(page, mood);
  await server.client.say(mood.slug, agents.map((name) => `@${name}`).join(' '));
  const runningTurns = await awaitWithTimeout(Promise.all(turns), 'eight turns');

  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
  const text = section.repeat(40);
  await Promise.all(
    runningTurns.map(async ({ link, turn }) => {
      const block = randomUUID();
      for (let offset = 0; offset < text.length; offset += 20) {
        const delta = {
          turn,
          block,
          of: 'message',
          text: text.slice(offset, offset + 20),
          last: offset + 20 >= text.length,
        };
        await Promise.all([link.call('delta', delta), setTimeout(25)]);
      }
      await link.call('step', { turn, step: { kind: 'message', text } }, block);
      await link.call('turn_ended', { turn, outcome: 'reply', text: '' });
    }),
  );
  await page.waitForFunction(
    (count) =>
      !document.querySelector('[aria-busy]') && document.querySelectorAll('code:has(.hljs-keyword)').length === count,
    agents.length * 40,
  );
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const mainThreads = traceEvents.filter(({ args }) => args?.name === 'CrRendererMain');
  const tasks = traceEvents.filter(
    ({ name, pid, tid }) =>
      name === 'RunTask' && mainThreads.some((thread) => thread.pid === pid && thread.tid === tid),
  );
  if (tasks.length === 0) throw new Error('The trace contains no RunTask event of the main thread.');
  const getLongestMs = (field) =>
    tasks.reduce((maxDuration, task) => Math.max(maxDuration, task[field] ?? 0), 0) / 1000;
  return { wall: getLongestMs('dur'), processor: getLongestMs('tdur') };
}

/** Returns the megabytes of JavaScript heap and DOM in use after scrolling back by each of `distances`, in posts. */
async function measureScrollMemory(page, mood, postCount, distances) {
  await measureOpenTime(page, mood);
  const devtools = await page.context().newCDPSession(page);
  const megabytes = [];
  for (const distance of distances) {
    await page.waitForFunction(
      (targetIndex) => {
        document.querySelector('.scroller').scrollTop = 0;
        return Number(/post (\d+)/.exec(document.querySelector('article').textContent)[1]) <= targetIndex;
      },
      postCount - distance,
      { timeout: 300_000 },
    );
    // A last page may still be loading. Unreferenced DOM nodes are freed only by a later garbage collection.
    await page.waitForFunction(() => document.querySelector('.scroller').scrollTop > 0);
    for (let round = 0; round < 3; round++) await devtools.send('HeapProfiler.collectGarbage');
    const { usedSize, embedderHeapUsedSize } = await devtools.send('Runtime.getHeapUsage');
    megabytes.push((usedSize + embedderHeapUsedSize) / 1e6);
  }
  return megabytes;
}

export default async function (scope) {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error('This benchmark requires `chromium` on PATH.');
  const server = await startServer(scope);
  const [small, large] = [await server.mood('Small', 100), await server.mood('Large', 100_000)];
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
  scope.defer(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  await context.addInitScript(recordOpenTime);
  const page = await context.newPage();
  await page.goto((await server.signIn('link')).link);
  await page.getByRole('button', { name: 'Sign in on this device' }).click();
  await page.waitForURL('**/moods/');

  const scriptKilobytes = await measureScriptKilobytes(page, small);
  const openTimes = await interleave(
    { ours: () => measureOpenTime(page, large), floor: () => measureOpenTime(page, small) },
    { rounds: 15 },
  );
  // Each measurement uses a new tab, whose heap retains nothing from earlier navigations.
  await page.close();
  const scrollPage = await context.newPage();
  const [nearMegabytes, farMegabytes] = await measureScrollMemory(scrollPage, large, 100_000, [1000, 10_000]);
  await scrollPage.close();
  const { wall, processor } = await measureLongestTask(scope, server, browser, await context.newPage());

  return [
    createRow('Script before the first paint, gzipped', 'kB', { ours: scriptKilobytes }, { under: 120 }),
    createRow('Open a Mood of 100,000 events', 'ms', openTimes, { ofFloor: 1.2, note: 'The floor is a Mood of 100.' }),
    createRow(
      'Longest task while 8 turns stream',
      'ms',
      { ours: wall },
      { under: 50, note: `By processor time alone, the longest took ${processor.toFixed(0)} ms.` },
    ),
    createRow(
      'Memory 10,000 messages back',
      'MB',
      { ours: farMegabytes, floor: nearMegabytes },
      { ofFloor: 1.2, note: 'The floor is 1,000 messages back.' },
    ),
  ];
}
