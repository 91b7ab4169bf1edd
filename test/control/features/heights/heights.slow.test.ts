// Block heights, against a real node that misses slots.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../../../protocol/config/config.ts';
import { auditPage, expectVisibleText, getTimeline, phoneDevice, startBrowser } from '../../../support/browser.ts';
import { startAnvil } from '../../../support/chain/anvil.ts';
import { computeExpectedHeight, createSeededRandom, startEndpoint } from '../../../support/chain/chain.ts';
import { startBareControl } from '../../../support/control.ts';
import { sendRequest } from '../../../support/http.ts';
import { runCommand } from '../../../support/magenta.ts';
import { createBareEnvironment } from '../../../support/temp-files.ts';
import { createSignInLink, interceptLiveSockets } from '../../../web/page-fixture.ts';

const key = 'k3y0fTheProviderXyzzy';
const random = createSeededRandom(8);
const slots = (count) =>
  Array.from({ length: count }, () => (random() < 0.15 ? 24 + 12 * Math.floor(random() * 3) : 12));

/** Control, and a node behind a counting endpoint. Its newest block is from one second before control's present. */
async function startWorld({ gaps = slots(120), id, chain, fault } = {}) {
  const logged = [];
  const log = pino({ level: 'warn' }, { write: (line) => logged.push(line) });
  const bare = await startBareControl(
    {},
    { log, expandVariables: (text) => text.replace(/\$\{(\w+)\}/, (_, name) => (name === 'KEY' ? key : '')) },
  );
  const anvil = await startAnvil({ id, genesis: bare.clock.now() / 1000 - 1 - gaps.reduce((all, gap) => all + gap) });
  await anvil.mine(...gaps);
  const endpoint = Object.assign(await startEndpoint(anvil.sendRpc), { fault });
  onTestFinished(endpoint.close);
  const configure = (more) => bare.reconfigure({ chain: { rpc: `${endpoint.url}/v3/\${KEY}`, id, ...chain, ...more } });
  configure();
  const mood = await bare.createMood();
  const api = (method, path, body) => sendRequest(bare.url, method, path, { token: bare.control.ownerToken, body });
  /** Polls, and each time lets a minute of control's time go by. */
  const eventually = (read) =>
    expect.poll(() => {
      bare.clock.advance(60_000);
      return read();
    });
  const heights = async () => (await mood.events('message')).map(({ height }) => height);

  async function importAt(times) {
    const entries = times.map((at) => ({
      kind: 'message',
      id: `${at}`,
      at,
      text: `at ${at}`,
      author: 'ada',
      by: 'person',
    }));
    expect(await api('POST', `/api/moods/${mood.slug}/history`, { entries })).toMatchObject({ status: 200 });
  }
  /** Imports a message on either side of each of these blocks' first moment, and gives the heights that they must get. */
  async function importAround(from, to) {
    const times = anvil.times.slice(from, to).flatMap((time) => [time * 1000 - 1, time * 1000]);
    await importAt(times);
    return times.map((at) => computeExpectedHeight(anvil.times, Math.floor(at / 1000)));
  }
  const problems = async () => (await api('GET', '/api/status')).json.problems.join();
  return { bare, anvil, endpoint, mood, logged, configure, api, eventually, heights, importAt, importAround, problems };
}

test('an import gets exact heights, which last, and can be read from by the API, the tool and the command', async () => {
  const { bare, anvil, endpoint, mood, api, eventually, heights, importAt, importAround } = await startWorld();
  const readMood = async (given) => {
    const body = {
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'read_mood', arguments: { mood: mood.slug, ...given } },
    };
    const headers = { accept: 'application/json, text/event-stream' };
    return (await sendRequest(bare.url, 'POST', '/mcp', { body, headers })).json.result.content[0].text;
  };
  expect(await readMood({ height: 5 })).toContain('No message has a block height yet');

  await importAt([(anvil.times[0] - 1000) * 1000]);
  const expected = [undefined, ...(await importAround(2, 110))];
  await eventually(heights).toEqual(expected);
  expect(endpoint.requests.length).toBeLessThan(12);

  const from = (events) => events.map(({ height }) => height);
  expect(from((await bare.owner.events(mood.slug, { height: 50, limit: 3 })).events)).toEqual([50, 50, 51]);
  expect((await bare.owner.events(mood.slug, { height: 5000 })).events).toEqual([]);
  expect(from(JSON.parse(await readMood({ height: 50, limit: 3 })).messages)).toEqual([50, 50, 51]);
  const env = { ...createBareEnvironment(bare.root), MAGENTA_SERVER: bare.url, MAGENTA_TOKEN: bare.control.ownerToken };
  const { stdout } = await runCommand(['tail', mood.slug, '--height', '108', '--no-follow'], env);
  expect(stdout.match(/block \d+/g)).toEqual(['block 108', 'block 108', 'block 109']);

  expect((await api('POST', '/api/verify')).json.faults).toEqual([]);
  await bare.restart();
  expect(await heights()).toEqual(expected);
});

test('a post has no height until a later block is final, and then an open page shows it', async () => {
  const [{ bare, anvil, endpoint, mood, eventually, heights }, browser] = await Promise.all([
    startWorld({ gaps: slots(10) }),
    startBrowser(),
  ]);
  const page = await browser.signIn(await createSignInLink(bare, 'ada'), phoneDevice);
  await page.goto(`${bare.url}/moods/${mood.slug}/`);
  bare.clock.advance(12_000);
  await mood.say('Now');
  await page.getByText('Now', { exact: true }).waitFor();
  async function stillEmpty() {
    const heads = () => endpoint.requests.flat().filter(({ params }) => params[0] === 'finalized').length;
    await eventually(heads).toBeGreaterThan(heads() + 1);
    expect(await heights()).toEqual([undefined]);
  }

  // On this branch the post's slot is missed, and its height would be 10.
  const fork = await anvil.call('evm_snapshot');
  await anvil.mine(24, 12);
  await stillEmpty();
  await anvil.call('evm_revert', fork);
  anvil.times.length = 11;
  await anvil.mine(12, 12, 12);
  await stillEmpty();
  await anvil.mine(12);
  await eventually(heights).toEqual([11]);
  await page.getByText('block 11').waitFor();
  await auditPage(page, 'height');

  const asked = endpoint.requests.length;
  for (let minutes = 0; minutes < 30; minutes++) await eventually(heights).toEqual([11]);
  expect(endpoint.requests).toHaveLength(asked);
});

test("a phone that was offline meanwhile shows the heights of a post, of one under it and of an agent's reply", async () => {
  const [{ bare, anvil, mood, eventually, heights }, browser] = await Promise.all([
    startWorld({ gaps: slots(10) }),
    startBrowser(),
  ]);
  const runner = await bare.connectRunner();
  await mood.say('First');
  bare.clock.advance(12_000);
  await mood.say('@magent second');
  const job = await runner.waitForJob(0);
  bare.clock.advance(12_000);
  await runner.reportStep(job, { kind: 'message', text: 'Third' });
  await runner.end(job);
  const page = await browser.signIn(await createSignInLink(bare, 'ada'), phoneDevice);
  await page.goto(`${bare.url}/moods/${mood.slug}/`);
  const line = await interceptLiveSockets(page);
  await expectVisibleText(getTimeline(page)).toContain('Third');

  await line.disconnect();
  await anvil.mine(12, 12, 12, 12, 12);
  await eventually(heights).toEqual([10, 11, 12]);
  line.allowReconnect();
  await expectVisibleText(getTimeline(page)).toMatch(/ada.*block 10.*First.*magent.*block 12.*Third/s);
  await page.getByRole('button', { name: 'Actions' }).nth(1).click();
  await expectVisibleText(page.getByRole('dialog')).toContain('block 11');
  await auditPage(page, 'heights');
});

test('a chain with no slots gets exact heights, and those of the chain before it go', async () => {
  const { anvil, endpoint, configure, eventually, heights, importAround, problems } = await startWorld();
  const expected = await importAround(20, 30);
  await eventually(heights).toEqual(expected);
  const other = await startAnvil({ id: 61, genesis: anvil.times[15] });
  await other.mine(...Array.from({ length: 80 }, () => 1 + Math.floor(random() * 20)));

  configure({ rpc: other.url });
  await eventually(problems).toContain('serves chain 61, and chain.id is 1');
  expect(await heights()).toEqual(expected);
  endpoint.close();
  configure({ rpc: other.url, id: 61 });
  const times = anvil.times.slice(20, 30).flatMap((time) => [time - 1, time]);
  await eventually(heights).toEqual(times.map((time) => computeExpectedHeight(other.times, time)));
  expect(await problems()).toBe('');
});

test('endpoints that refuse or cap batches, or have pruned their past, give what they can', async () => {
  const { anvil, endpoint, configure, eventually, heights, importAround } = await startWorld({ gaps: slots(200) });
  const refusal = (id, code) => ({ jsonrpc: '2.0', id, error: { code, message: 'no' } });
  const faults = [
    (asked) => (Array.isArray(asked) ? { body: refusal(null, -32_600) } : undefined),
    (asked) => (asked.length > 3 ? { status: 413, body: 'Too large' } : undefined),
    (asked) => (asked.length > 3 ? { body: [refusal(0, -32_600)] } : undefined),
    async (asked) =>
      asked.length > 2
        ? {
            body: [
              ...asked.slice(2).map(({ id }) => refusal(id, -32_005)),
              ...(await anvil.sendRpc(asked.slice(0, 2))),
            ],
          }
        : undefined,
  ];
  const expected = [];
  for (const [index, fault] of faults.entries()) {
    let met = 0;
    endpoint.fault = async (asked) => {
      const answer = await fault(asked);
      if (answer) met++;
      return answer;
    };
    configure({ rpc: `${endpoint.url}/${index}` });
    expected.push(...(await importAround(40 + index * 38, 78 + index * 38)));
    await eventually(heights).toEqual(expected);
    expect(met).toBeGreaterThan(0);
    expect(met).toBeLessThan(6);
  }

  const pruned = (call) => (Number(call.params[0]) < 20 ? refusal(call.id, 4444) : anvil.sendRpc(call));
  endpoint.fault = async (asked) => ({
    body: await (Array.isArray(asked) ? Promise.all(asked.map(pruned)) : pruned(asked)),
  });
  const old = await importAround(10, 30);
  await eventually(heights).toEqual([...expected, ...old.map((height) => (height < 20 ? undefined : height))]);
});

test('an endpoint that is down, wrong or slow never holds up chat, and its key shows nowhere', async () => {
  const world = await startWorld({ gaps: slots(20), fault: () => ({ status: 500, body: '' }) });
  const { bare, endpoint, mood, logged, configure, api, eventually, heights, importAround, problems } = world;
  const expected = await importAround(5, 6);
  const talk = await bare.createMood('Talk');
  const said = [];
  const faults = {
    'HTTP 401': (_, { url }) => ({ status: 401, body: `Bad key in ${url}` }),
    'with error -32000': ({ id }, { url }) => ({ body: { id, error: { code: -32_000, message: url } } }),
    'is not JSON-RPC': (_, { url }) => ({ body: `<h1>${url}</h1>` }),
    'not that of an Ethereum node': ({ id }, { url }) => ({ body: { id, result: url } }),
    'does not answer': (_, { socket }) => ({ body: String(socket.destroy()) }),
  };
  for (const [problem, fault] of Object.entries(faults)) {
    endpoint.fault = fault;
    await eventually(problems).toContain(problem);
    said.push(await problems(), (await talk.say(`It is ${key}, at ${endpoint.url}/v3/${key}`)).text);
  }
  expect(endpoint.httpRequests[0].path).toBe(`/v3/${key}`);
  expect((await sendRequest(bare.url, 'GET', '/api/status')).json.problems).toEqual([]);
  configure({ rpc: '$'.concat('{UNSET}') });
  await eventually(problems).toContain('Set the secret');

  const { promise: stalled, resolve: release } = Promise.withResolvers();
  endpoint.fault = () => stalled;
  const before = endpoint.requests.length;
  configure({ rpc: endpoint.url.replace('//', '//ada:pass%20word@') });
  await eventually(() => endpoint.requests.length).toBeGreaterThan(before);
  expect((await talk.say('Still here')).text).toBe('Still here');
  expect(endpoint.httpRequests.at(-1).authorization).toBe(`Basic ${btoa('ada:pass word')}`);
  release();
  await eventually(heights).toEqual(expected);

  const files = ['record.db', 'record.db-wal'].map((file) => readFileSync(join(bare.root, file), 'latin1'));
  const pages = await Promise.all(
    ['/api/me', `/api/moods/${mood.slug}`].map(async (path) => (await api('GET', path)).content),
  );
  expect(logged.length).toBeGreaterThan(5);
  expect([...said, ...logged, ...files, ...pages].filter((text) => text.includes(key))).toEqual([]);
  expect(() => parseConfig(`chain: { rpc: "wss://node.example/${key}" }`)).toThrow(
    /^[^X]*chain.rpc: expected an http[^X]*$/,
  );
});

test('a rate limit is waited out for as long as the endpoint asks', async () => {
  const fault = () => ({ status: 429, headers: { 'retry-after': '1800' }, body: '' });
  const { bare, endpoint, eventually, heights, importAround, problems } = await startWorld({ gaps: slots(20), fault });
  const expected = await importAround(5, 6);
  bare.clock.advance(1000);
  await expect.poll(problems).toContain('limits the rate');
  endpoint.fault = undefined;
  const limitedAt = bare.clock.now();
  await eventually(() => endpoint.requests.length).toBeGreaterThan(1);
  expect(bare.clock.now() - limitedAt).toBeGreaterThanOrEqual(1_800_000);
  await eventually(heights).toEqual(expected);
});
