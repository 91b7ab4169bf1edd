// Discovers every route, tool and socket message, and sends each one input generated from its schema.
import { randomUUID } from 'node:crypto';
import { on, once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { httpStatusByCode } from '../../protocol/errors.ts';
import { versionHeader } from '../../protocol/link/connect.ts';
import { hostReports } from '../../protocol/link/host.ts';
import { keeperReports } from '../../protocol/link/keeper.ts';
import { Link } from '../../protocol/link/link.ts';
import { runnerReports } from '../../protocol/link/runner.ts';
import { version } from '../../protocol/version.ts';
import { sendRequest } from '../support/http.ts';
import { startFuzzFixture } from './fuzz-fixture.ts';
import { rounds } from './input-generator.ts';

const timeout = 300_000 * rounds;
const accept = 'application/json, text/event-stream';
const encodeValue = (value) =>
  encodeURIComponent((typeof value === 'string' ? value : `${JSON.stringify(value)}`).toWellFormed());

/** Generates the path and query of a request for `route`. */
function generateRequestPath(generator, route, parameters = []) {
  const getSchema = (name) => parameters.find((parameter) => parameter.name === name)?.schema ?? { type: 'string' };
  const generateParameter = (name, resource = name) =>
    generator.chance(0.02)
      ? generator.pick(['%', '%ff', '%00', ''])
      : encodeValue(generator.chance(0.85) ? generator.valid(getSchema(name), resource) : generator.junk());
  const query = parameters
    .filter((parameter) => parameter.in === 'query' && generator.chance(parameter.required ? 0.95 : 0.35))
    .flatMap(({ name }) => (generator.chance(0.03) ? [name, name] : [name]))
    .map((name) => `${name}=${generateParameter(name)}`);
  return `${route.replace(/(?<=(\w*)\/)(?::(\w+)|\*)/g, (_, previousSegment, name) => generateParameter(name, name === 'id' ? previousSegment : name))}?${query.join('&')}`;
}

const fetchOpenApiPaths = async (server) => (await sendRequest(server.url, 'GET', '/api/openapi.json')).json.paths;

test('no request to any route returns a 500 or times out', { timeout }, async () => {
  const { bare, dice, tokens, picture, faults, remember, tryOut, inTurns } = await startFuzzFixture();
  const paths = await fetchOpenApiPaths(bare);
  const succeeded = new Set();

  await inTurns(bare.control.routes, 24 * rounds, async (route) => {
    const [method, pattern] = route.split(' ');
    const { parameters, requestBody } = paths[pattern.replace(/:(\w+)/g, '{$1}')]?.[method.toLowerCase()] ?? {};
    const path = generateRequestPath(dice, pattern, parameters);
    const schema = requestBody?.content['application/json']?.schema;
    const headers = { accept };
    let body = method !== 'GET' && (schema || dice.chance(0.3)) ? dice.wire(dice.near(schema ?? {})) : undefined;
    if (method !== 'GET' && dice.chance(schema ? 0.03 : 0.3)) {
      headers['content-type'] = dice.pick(['application/octet-stream', 'application/octet-stream', 'text/plain', ';']);
      body = Buffer.from(dice.chance(0.5) ? picture : picture.subarray(0, dice.below(picture.length)));
    }
    if (dice.chance(0.15)) {
      const name = dice.pick(['cookie', 'range', 'if-none-match', 'user-agent', 'accept', 'accept-encoding', 'origin']);
      headers[name] = dice.pick(['bytes=9999999-', 'bytes=5-1', '*', 'a=%', encodeValue(dice.text()).slice(0, 1000)]);
    }
    if (body !== undefined) headers['content-length'] = Buffer.byteLength(body);
    const token = dice.chance(0.8)
      ? dice.pick([tokens.owner, bare.owner.token])
      : dice.pick([...Object.values(tokens), undefined]);

    await tryOut(`${method} ${path.slice(0, 200)} ${JSON.stringify(headers)} ${body}`, async () => {
      const response = await sendRequest(bare.url, method, path.slice(0, 8000), { token, headers, body });
      if (response.status < 400) {
        succeeded.add(route);
        remember(/\w*$/.exec(pattern)[0], response.content);
      } else if (response.status >= 500 && response.code !== 'unreachable') throw new Error(response.content);
      else if (pattern.startsWith('/api/') && httpStatusByCode[response.code] !== response.status)
        throw new Error(`The status does not match httpStatusByCode: ${response.status} ${response.content}`);
    });
  });

  expect(faults).toEqual([]);
  expect(succeeded.size / bare.control.routes.length).toBeGreaterThan(0.6);
  expect((await sendRequest(bare.url, 'POST', '/api/verify', { token: tokens.owner })).json.faults).toEqual([]);
});

test('no call of any tool causes an internal error or times out', { timeout }, async () => {
  const { bare, dice, tokens, faults, tryOut, inTurns } = await startFuzzFixture();
  const callMcp = (token, body) => sendRequest(bare.url, 'POST', '/mcp', { token, headers: { accept }, body });
  const buildMessage = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
  const tools = [];
  await inTurns(['full', 'look'], 1, async (caller) => {
    const listedTools = (await callMcp(tokens[caller], buildMessage('tools/list'))).json.result.tools;
    tools.push(...listedTools.map((tool) => ({ ...tool, caller })));
  });
  const succeeded = new Set();

  await inTurns(tools, 18 * rounds, async ({ name, inputSchema, caller }) => {
    const call = buildMessage('tools/call', { name, arguments: dice.near(inputSchema) });
    const body = dice.wire(dice.chance(0.05) ? dice.spoil(call) : call);
    await tryOut(body, async () => {
      const { status, content, json } = await callMcp(tokens[caller], body);
      if (status >= 500) throw new Error(content);
      if (json?.result && !json.result.isError) succeeded.add(name);
    });
  });

  expect(faults).toEqual([]);
  expect(succeeded.size / new Set(tools.map(({ name }) => name)).size).toBeGreaterThan(0.6);
});

test('no query or frame on the live socket causes an internal error', { timeout }, async () => {
  const { bare, dice, tokens, faults, tryOut, inTurns } = await startFuzzFixture();
  const { parameters } = (await fetchOpenApiPaths(bare))['/api/live'].get;
  let openedCount = 0;

  await inTurns(Array(30).fill('/api/live'), 3 * rounds, async (route) => {
    const path = generateRequestPath(dice, route, parameters).slice(0, 8000);
    const [frame, binary, isRawBytes] = [dice.wire(dice.junk()), dice.chance(0.3), dice.chance(0.3)];
    await tryOut(`${path} ${frame}`, async () => {
      const socket = new WebSocket(bare.url + path, { headers: { authorization: `Bearer ${tokens.bob}` } });
      const upgrade = new Promise((resolve) => socket.on('upgrade', resolve));
      const refusal = await once(socket, 'open').then(
        () => undefined,
        ({ message }) => message,
      );
      if (refusal) return expect(refusal).toMatch(/response: 4\d\d/);
      openedCount++;
      // An invalid frame: opcode 3 is reserved.
      if (isRawBytes) (await upgrade).socket.write(Buffer.concat([Buffer.from([0x83, 0x80]), Buffer.from(frame)]));
      else socket.send(frame, { binary });
      await once(socket, 'close');
    });
  });

  expect(faults).toEqual([]);
  expect(openedCount).toBeGreaterThan(20);
  await expect.poll(() => bare.control.services.subscribers.count).toBe(0);
});

test('no packet from a worker causes an internal error or times out', { timeout }, async () => {
  const attach = vi.spyOn(Link.prototype, 'attach');
  onTestFinished(() => attach.mockRestore());
  const { bare, dice, tokens, faults, tryOut, inTurns } = await startFuzzFixture();
  // The workers' client sockets, in connection order.
  const [keeper, runner] = attach.mock.calls.flat().filter((socket) => socket.url);
  async function connectHost() {
    const headers = {
      authorization: `Bearer ${bare.control.deriveWorkerKey({ is: 'host' })}`,
      [versionHeader]: version,
    };
    const socket = new WebSocket(`${bare.url}/api/worker`, { headers });
    await once(socket, 'open');
    return socket;
  }
  const sockets = { keeper, runner, host: await connectHost() };
  const reports = Object.entries({ runner: runnerReports, keeper: keeperReports, host: hostReports }).flatMap(
    ([worker, calls]) =>
      Object.entries(calls).map(([call, { input }]) => ({
        worker,
        call,
        schema: z.toJSONSchema(input, { io: 'input' }),
      })),
  );
  const succeeded = new Set();

  /** Resolves with the response, or with undefined if control closes `socket`. */
  async function sendCall(socket, call, body) {
    const id = randomUUID();
    socket.send(`{"id":"${id}","call":"${call}","body":${body}}`);
    for await (const [frame] of on(socket, 'message', { close: ['close'] }))
      if (JSON.parse(frame).id === id) return JSON.parse(frame);
  }

  await inTurns(reports, 24 * rounds, async ({ worker, call, schema }) => {
    const body = dice.wire(dice.near(schema), { broken: 0 }) || 'null';
    await tryOut(`${call} ${body}`, async () => {
      const { error } = await sendCall(sockets[worker], call, body);
      if (error?.code === 'internal') throw new Error(error.message);
      if (!error) succeeded.add(call);
    });
    if (worker !== 'host') return;
    const packet = dice.wire(dice.spoil({ id: 'a', call, error: { code: 'conflict', message: '' } }), { broken: 0.5 });
    await tryOut(packet, async () => {
      sockets.host.send(packet, { binary: dice.chance(0.3) });
      if (!(await sendCall(sockets.host, call, 'null'))) sockets.host = await connectHost();
    });
  });

  expect(faults).toEqual([]);
  expect(succeeded.size / reports.length).toBeGreaterThan(0.6);
  expect((await sendRequest(bare.url, 'POST', '/api/verify', { token: tokens.owner })).json.faults).toEqual([]);
});
