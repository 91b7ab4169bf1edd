// Assigns block heights to messages in the background. Nothing waits for it, and it calls the node only while a message
// has no height.

import { isDeepStrictEqual } from 'node:util';
import { getBackoffMs } from '../../../protocol/backoff.ts';
import type { ChainConfig } from '../../../protocol/config/chain.ts';
import { getErrorMessage, MagentaError } from '../../../protocol/errors.ts';
import type { Signal } from '../../../protocol/events.ts';
import { day, hour, minute } from '../../clock.ts';
import type { Context } from '../../context.ts';
import { getMoodByKey } from '../../moods/moods.ts';
import { getLastSeq } from '../../record/events.ts';
import type { Transaction } from '../../record/record.ts';
import { type Block, BlockSearch, type SlotSchedule } from './height-search.ts';
import {
  getLastQueuedSeq,
  listPendingMessages,
  type PendingMessage,
  queueMessages,
  setChainId,
  setHeight,
} from './heights-table.ts';
import { RpcEndpoint } from './rpc-client.ts';

type BroadcastSignal = (mood: number, signal: Signal) => void;

/** The number of messages in one search and one commit. */
export const stampBatchSize = 500;
/** The number of events that one commit scans for messages. */
const queueBatchSize = 2000;
/** Delays a run, so that the messages of an import are searched in batches. */
const debounceMs = 1000;
const maxDelayMs = 10 * minute;
/** How long the node's chain id and its pruned range are cached. */
const recheckMs = day;
/** Ethereum has slots from its first proof-of-stake block, number 15,537,394. */
const ethereumSlots: SlotSchedule = { seconds: 12, since: 1_663_224_179 };

const toSeconds = (time: number): number => Math.floor(time / 1000);

function getSlotSchedule({ id, slotSeconds }: ChainConfig): SlotSchedule | undefined {
  if (id === 1) return { ...ethereumSlots, seconds: slotSeconds ?? ethereumSlots.seconds };
  return slotSeconds ? { seconds: slotSeconds, since: 0 } : undefined;
}

interface NodeConnection {
  endpoint: RpcEndpoint;
  search: BlockSearch;
  checkedAt: number;
  head?: Block;
}

/** Assigns heights for one value of the `chain` config. */
class HeightWorker {
  problem: string | undefined;
  readonly #context: Context;
  readonly #chain: ChainConfig;
  readonly #broadcast: BroadcastSignal;
  readonly #abortController = new AbortController();
  #node: NodeConnection | undefined;
  #lastQueuedSeq: number;
  #failureCount = 0;
  #hasNewMessages = false;
  #state: 'idle' | 'debouncing' | 'working' | 'waiting' = 'idle';
  #cancelTimer = () => {};

  constructor(context: Context, chain: ChainConfig, broadcast: BroadcastSignal) {
    this.#context = context;
    this.#chain = chain;
    this.#broadcast = broadcast;
    this.#lastQueuedSeq = getLastQueuedSeq(context.record.sql);
    this.#scheduleRun(debounceMs, 'debouncing');
  }

  /**
   * A new message waits for the scheduled run. One older than the known head, as in an import, triggers a run sooner.
   */
  handleMessage(at: number): void {
    const isHistorical = toSeconds(at) < (this.#node?.head?.time ?? 0);
    if (this.#state === 'working') this.#hasNewMessages = true;
    else if (this.#state === 'idle' || (this.#state === 'waiting' && isHistorical && !this.problem))
      this.#scheduleRun(debounceMs, 'debouncing');
  }

  close(): void {
    this.#abortController.abort();
    this.#cancelTimer();
  }

  #scheduleRun(delayMs: number, state: 'debouncing' | 'waiting'): void {
    this.#cancelTimer();
    this.#state = state;
    this.#cancelTimer = this.#context.clock.after(delayMs, () => void this.#run());
  }

  async #run(): Promise<void> {
    this.#state = 'working';
    this.#hasNewMessages = false;
    try {
      const delayMs = await this.#stampPendingMessages();
      this.#abortController.signal.throwIfAborted();
      this.problem = undefined;
      this.#failureCount = 0;
      if (this.#hasNewMessages) this.#scheduleRun(debounceMs, 'debouncing');
      else if (delayMs === undefined) this.#state = 'idle';
      else this.#scheduleRun(delayMs, 'waiting');
    } catch (error) {
      if (!this.#abortController.signal.aborted) this.#handleError(error);
    }
  }

  #handleError(error: unknown): void {
    const magentaError = error instanceof MagentaError ? error : undefined;
    const cause =
      magentaError?.code === 'unreachable'
        ? `the endpoint in chain.rpc failed: ${magentaError.message}.`
        : getErrorMessage(error);
    const problem = `Block heights wait, because ${cause}`;
    if (problem !== this.problem) this.#context.log.warn(problem);
    this.problem = problem;
    // The cached head may have caused the error.
    if (this.#node) this.#node.head = undefined;
    const backoffMs = getBackoffMs(this.#failureCount++, 5000, maxDelayMs);
    this.#scheduleRun(Math.max(backoffMs, Math.min((magentaError?.retryAfter ?? 0) * 1000, hour)), 'waiting');
  }

  /**
   * Stamps every provable message. Resolves with the delay in ms until the next run, or undefined if none is pending.
   */
  async #stampPendingMessages(): Promise<number | undefined> {
    const { record, clock } = this.#context;
    if (!this.#node || clock.now() - this.#node.checkedAt >= recheckMs) this.#node = await this.#connect();
    const node = this.#node;
    await this.#queueNewMessages();
    const listPending = (to: number, limit: number) =>
      listPendingMessages(record.sql, node.search.earliestTime * 1000, to, limit);
    const findOldestPending = () => listPending(Number.MAX_SAFE_INTEGER, 1)[0];

    const first = findOldestPending();
    if (!first) return undefined;
    if (!node.head || toSeconds(first.at) >= node.head.time)
      node.head = await node.endpoint.getHead(this.#chain.settled);
    const { head } = node;
    // A height is proved only by a settled block whose time is after the message's.
    for (let batch = listPending(head.time * 1000, stampBatchSize); batch.length > 0;) {
      await this.#stampBatch(node, head, batch);
      batch = listPending(head.time * 1000, stampBatchSize);
    }

    const oldestRemaining = findOldestPending();
    if (!oldestRemaining) return undefined;
    // Finality advances once per epoch, so polling once per slot would be wasted.
    const minDelayMs = this.#chain.settled === 'latest' ? 6000 : minute;
    return Math.min(Math.max(oldestRemaining.at - head.time * 1000, minDelayMs), maxDelayMs);
  }

  async #connect(): Promise<NodeConnection> {
    const { httpClient, record, clock } = this.#context;
    const { rpc, id } = this.#chain;
    if (!rpc) throw new Error('chain.rpc is no http or https address. Set the secret that it names.');
    const endpoint = new RpcEndpoint(httpClient, rpc, this.#abortController.signal);
    const actualId = await endpoint.getChainId();
    if (actualId !== id) throw new Error(`the endpoint in chain.rpc serves chain ${actualId}, and chain.id is ${id}.`);
    await this.#write((tx) => setChainId(tx, id));
    this.#lastQueuedSeq = getLastQueuedSeq(record.sql);
    return { endpoint, search: new BlockSearch(getSlotSchedule(this.#chain)), checkedAt: clock.now() };
  }

  async #queueNewMessages(): Promise<void> {
    for (const end = getLastSeq(this.#context.record.sql); this.#lastQueuedSeq < end;) {
      const last = Math.min(this.#lastQueuedSeq + queueBatchSize, end);
      await this.#write((tx) => queueMessages(tx, this.#lastQueuedSeq, last));
      this.#lastQueuedSeq = last;
    }
  }

  async #stampBatch({ endpoint, search }: NodeConnection, head: Block, batch: PendingMessage[]): Promise<void> {
    const times = batch.map(({ at }) => toSeconds(at));
    const heights = await search.findHeights(times, head, (numbers) => endpoint.fetchBlocks(numbers));
    const resolved = batch.flatMap(({ seq, mood, at }) => {
      const height = heights.get(toSeconds(at));
      return height === undefined ? [] : [{ seq, mood, height }];
    });
    await this.#write((tx) => {
      for (const { seq, height } of resolved) setHeight(tx, seq, height);
      tx.afterCommit(() => {
        for (const [key, group] of Map.groupBy(resolved, ({ mood }) => mood)) {
          const stamped = Object.fromEntries(group.map(({ seq, height }) => [seq, height]));
          this.#broadcast(key, { kind: 'heights', mood: getMoodByKey(tx, key).slug, heights: stamped });
        }
      });
    });
    this.#failureCount = 0;
  }

  /** Throws instead of writing after `close`, which is called when the config changes or control stops. */
  async #write(command: (tx: Transaction) => void): Promise<void> {
    this.#abortController.signal.throwIfAborted();
    await this.#context.record.write(command);
    this.#abortController.signal.throwIfAborted();
  }
}

export interface HeightResolver {
  /** The reasons for which heights are not being assigned, for /status/. */
  listProblems(): string[];
  handleConfigChange(): void;
  close(): void;
}

export function startHeightResolver(context: Context, broadcast: BroadcastSignal): HeightResolver {
  let worker: HeightWorker | undefined;
  let activeConfig: ChainConfig | undefined;

  function handleConfigChange(): void {
    const { chain } = context.config();
    if (isDeepStrictEqual(chain, activeConfig)) return;
    activeConfig = chain;
    worker?.close();
    worker = chain && new HeightWorker(context, chain, broadcast);
  }

  handleConfigChange();
  context.record.subscribe((entries) => {
    for (const { event } of entries) if (event.kind === 'message') worker?.handleMessage(Date.parse(event.at));
  });
  return {
    listProblems: () => (worker?.problem ? [worker.problem] : []),
    handleConfigChange,
    close() {
      worker?.close();
      worker = undefined;
    },
  };
}
