// A client of Ethereum's JSON-RPC. The URL may contain an API key and a response may echo it, so no error quotes
// either.
import { unescape as decode } from 'node:querystring';
import { z } from 'zod';
import { getErrorCode, MagentaError } from '../../../protocol/errors.ts';
import type { HttpClient, HttpResponse } from '../../../protocol/plugin/http-client.ts';
import type { Block } from './height-search.ts';

interface RpcCall {
  method: string;
  params: unknown[];
}

/** 100 Ethereum blocks are about 3 MB. */
const maxBatchSize = 100;
/** The JSON-RPC error code for a block that the node has pruned. */
const prunedHistoryCode = 4444;

const Quantity = z
  .string()
  .regex(/^0x[\da-f]{1,13}$/i)
  .transform(Number);
const BlockHeader = z.object({ number: Quantity, timestamp: Quantity });
const RpcResponse = z.object({
  id: z.number().nullish(),
  result: z.unknown().optional(),
  error: z.object({ code: z.number() }).nullish(),
});

const createEndpointError = (cause: string, retryAfter?: number) => new MagentaError('unreachable', cause, retryAfter);

function parseRpcResponses({ status, text }: HttpResponse): z.infer<typeof RpcResponse>[] {
  try {
    return status === 200 ? z.array(RpcResponse).parse([JSON.parse(text)].flat()) : [];
  } catch {
    return [];
  }
}

function parseResult<T>(schema: z.ZodType<T>, result: unknown): T {
  const { success, data } = schema.safeParse(result);
  if (!success) throw createEndpointError('its answer is not that of an Ethereum node');
  return data;
}

const buildBlockCall = (name: string): RpcCall => ({ method: 'eth_getBlockByNumber', params: [name, false] });

/** The client of one node. Each error is a `MagentaError` whose message completes "the endpoint failed:". */
export class RpcEndpoint {
  readonly #httpClient: HttpClient;
  readonly #url: URL;
  readonly #headers: Record<string, string> = { 'content-type': 'application/json' };
  readonly #abortSignal: AbortSignal;
  #batchSize = maxBatchSize;

  constructor(httpClient: HttpClient, address: string, abortSignal: AbortSignal) {
    this.#httpClient = httpClient;
    this.#abortSignal = abortSignal;
    this.#url = new URL(address);
    const { username, password } = this.#url;
    if (username || password)
      this.#headers.authorization = `Basic ${Buffer.from(decode(`${username}:${password}`)).toString('base64')}`;
    Object.assign(this.#url, { username: '', password: '' });
  }

  async getChainId(): Promise<number> {
    return parseResult(Quantity, await this.#sendOne({ method: 'eth_chainId', params: [] }));
  }

  async getHead(tag: string): Promise<Block> {
    const result = await this.#sendOne(buildBlockCall(tag));
    if (result === null) throw createEndpointError(`it has no ${tag} block`);
    const { number, timestamp } = parseResult(BlockHeader, result);
    return { number, time: timestamp };
  }

  /** Endpoints reject or cap batches in different ways, so calls without a result are retried in a smaller batch. */
  async *fetchBlocks(numbers: number[]): AsyncGenerator<{ number: number; time?: number }> {
    let [remaining, size] = [numbers, this.#batchSize];
    while (remaining.length > 0) {
      const batch = remaining.slice(0, size);
      const results = await this.#sendBatch(batch.map((number) => buildBlockCall(`0x${number.toString(16)}`)));
      if (results.size < batch.length) size = results.size || batch.length >> 1;
      // Keeps only a size that returned results, because every size fails during an outage.
      if (results.size > 0) this.#batchSize = size;
      for (const [index, number] of batch.entries()) {
        if (!results.has(index)) continue;
        const header = parseResult(BlockHeader.nullable(), results.get(index));
        if (header && header.number !== number) throw createEndpointError(`it gave another block for ${number}`);
        yield { number, time: header?.timestamp };
      }
      remaining = remaining.filter((_, index) => !results.has(index));
    }
  }

  async #sendOne(call: RpcCall): Promise<unknown> {
    return (await this.#sendBatch([call])).get(0);
  }

  /**
   * Returns the results by the index of their call. A single call is sent unbatched, and throws if it has no result.
   */
  async #sendBatch(calls: RpcCall[]): Promise<Map<number, unknown>> {
    const requests = calls.map((call, id) => ({ jsonrpc: '2.0', id, ...call }));
    const body = JSON.stringify(requests.length === 1 ? requests[0] : requests);
    const options = {
      method: 'POST',
      headers: this.#headers,
      body,
      allowPrivate: true,
      signal: this.#abortSignal,
    } as const;
    const response = await this.#httpClient(this.#url.href, options).catch((error) => {
      const code = getErrorCode(error) ?? '';
      throw createEndpointError(`it does not answer${/^[A-Z_]+$/.test(code) ? ` (${code})` : ''}`);
    });
    this.#abortSignal.throwIfAborted();
    if (response.status === 429)
      throw createEndpointError('it limits the rate of calls', Number(response.headers['retry-after']) || 0);

    const rpcResponses = parseRpcResponses(response);
    const results = new Map<number, unknown>();
    for (const { id, result, error } of rpcResponses) {
      if (typeof id !== 'number' || !calls[id]) continue;
      if (error?.code === prunedHistoryCode) results.set(id, null);
      else if (!error && result !== undefined) results.set(id, result);
    }
    if (results.size > 0 || calls.length > 1) return results;
    if (response.status !== 200) throw createEndpointError(`it answers with HTTP ${response.status}`);
    const code = rpcResponses[0]?.error?.code;
    const callLabel = [calls[0]?.method, calls[0]?.params[0]].filter(Boolean).join(' ');
    throw createEndpointError(
      code === undefined ? 'its answer is not JSON-RPC' : `it refuses ${callLabel} with error ${code}`,
    );
  }
}
