// A fake Ethereum node, and a proxy endpoint for any node that records calls and injects faults.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Returns a generator of numbers in [0, 1). The sequence depends only on `seed`. */
export function createSeededRandom(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Returns the number of the last block at or before `time`. `times[n]` is the timestamp of block n. */
export function computeExpectedHeight(times, time) {
  let [low, high] = [0, times.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle;
  }
  return low;
}

/** Returns a JSON-RPC handler for a chain whose blocks have the timestamps `times`. */
export const createFakeNode = (times) => (call) => {
  if (call.method === 'eth_chainId') return { jsonrpc: '2.0', id: call.id, result: '0x1' };
  const blockNumber = call.params[0].startsWith('0x') ? Number(call.params[0]) : times.length - 1;
  const result = { number: `0x${blockNumber.toString(16)}`, timestamp: `0x${times[blockNumber].toString(16)}` };
  return { jsonrpc: '2.0', id: call.id, result };
};

/**
 * `handleRequest` maps each request body to a response body. If `endpoint.fault` is set, it is called first, and may
 * return `{ status, headers, body }` instead. `requests` holds the JSON-RPC calls of each HTTP request.
 */
export async function startEndpoint(handleRequest) {
  const endpoint = { requests: [], httpRequests: [], fault: undefined };
  const server = createServer(async (request, response) => {
    const requestBody = await json(request).catch(() => []);
    endpoint.requests.push([requestBody].flat());
    endpoint.httpRequests.push({ path: request.url, authorization: request.headers.authorization });
    const {
      status = 200,
      headers,
      body,
    } = (await endpoint.fault?.(requestBody, request)) ?? { body: await handleRequest(requestBody) };
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  endpoint.url = `http://127.0.0.1:${server.address().port}`;
  endpoint.close = () => server.close().closeAllConnections();
  return endpoint;
}
