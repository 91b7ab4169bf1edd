import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import type { Delta, EventKind, Frame, Signal } from '../../protocol/events.ts';
import { limits } from '../../protocol/limits.ts';
import type { Context } from '../context.ts';
import { getLastSeq, readEvents } from '../record/events.ts';
import type { DeltaStreams } from '../turns/streams.ts';
import { encodeTextFrame } from './text-frame.ts';

export interface LiveSubscriber {
  socket: WebSocket;
  /**
   * The TCP socket under `socket`. Compression is off, so ws buffers no frame, and pre-encoded frames can be written
   * directly.
   */
  rawSocket: Socket;
  /** A Mood's key. Undefined subscribes to all Moods. */
  mood: number | undefined;
  /** If set, only events of these kinds are sent, and no deltas. */
  kinds: EventKind[] | undefined;
  signals: Signal['kind'][];
  /** Seconds between empty frames. A browser script cannot observe pings, so it detects a dead connection by these. */
  heartbeat: number | undefined;
  /** The name of the signed-in person, if any. */
  name: string | undefined;
  /** Re-evaluated after each sign-out or config change. */
  isAuthorized(): boolean;
}

const replayPageSize = 200;
/** The maximum seq range of one replay query, so that a filter on rare kinds does not block the event loop. */
const replaySeqRange = 20_000;
const pingIntervalMs = 45_000;
/**
 * Each send is a system call. With many subscribers, deltas are buffered and batched, so that they do not delay posts.
 */
const deltaSendsPerMs = 8;

function sendFrame({ socket, rawSocket: wire }: LiveSubscriber, frame: Buffer): void {
  if (socket.bufferedAmount > limits.readerBacklogBytes) socket.terminate();
  else if (socket.readyState === socket.OPEN) wire.write(frame);
}

/** The live socket's subscribers. Each receives every event once and in order, or is disconnected and can resume. */
export class LiveSubscribers {
  readonly #context: Context;
  readonly #streams: DeltaStreams;
  readonly #subscribers = new Set<LiveSubscriber>();
  readonly #liveByMood = new Map<number | undefined, Set<LiveSubscriber>>();
  readonly #awaitingPong = new WeakSet<LiveSubscriber>();
  readonly #pingTimer = setInterval(() => this.#pingSubscribers(), pingIntervalMs).unref();
  /** Buffered deltas, keyed by Mood. The key undefined is for the subscribers to all Moods. */
  readonly #bufferedDeltas = new Map<number | undefined, Delta[]>();
  #flushTimer: NodeJS.Timeout | undefined;

  constructor(context: Context, streams: DeltaStreams) {
    this.#context = context;
    this.#streams = streams;
    context.record.subscribe((entries) => {
      for (const [mood, group] of Map.groupBy(entries, (entry) => entry.mood)) {
        this.#broadcast(
          mood,
          group.map(({ event }) => event),
        );
      }
      this.#broadcast(
        undefined,
        entries.map(({ event }) => event),
      );
    });
    streams.subscribe((mood, delta) => {
      for (const key of [mood, undefined])
        this.#bufferedDeltas.set(key, [...(this.#bufferedDeltas.get(key) ?? []), delta]);
      if (!this.#flushTimer) this.#flushDeltas();
    });
  }

  get count(): number {
    return this.#subscribers.size;
  }

  async add(subscriber: LiveSubscriber, after: number | undefined): Promise<void> {
    const { socket, mood, kinds, heartbeat } = subscriber;
    const { sql } = this.#context.record;
    this.#subscribers.add(subscriber);
    socket.on('pong', () => this.#awaitingPong.delete(subscriber));
    const heartbeatTimer =
      heartbeat && setInterval(() => sendFrame(subscriber, encodeTextFrame('[]')), heartbeat * 1000);
    socket.on('close', () => {
      clearInterval(heartbeatTimer);
      this.#subscribers.delete(subscriber);
      this.#liveByMood.get(mood)?.delete(subscriber);
    });

    // Replays the events after `cursor` with backpressure. Subscribes in the same tick as the final empty read, so no
    // event is missed.
    let cursor = after ?? getLastSeq(sql);
    while (socket.readyState === socket.OPEN) {
      const before = cursor + replaySeqRange;
      const events = readEvents(sql, { mood, kinds, after: cursor, before, limit: replayPageSize });
      const last = events.at(-1);
      if (!last && before <= getLastSeq(sql)) {
        cursor = before - 1;
        await new Promise(setImmediate);
        continue;
      }
      if (!last) {
        // The snapshot below includes the buffered deltas, so they are flushed before this subscriber is added.
        if (this.#bufferedDeltas.has(mood)) this.#broadcast(mood, []);
        this.#liveByMood.set(mood, (this.#liveByMood.get(mood) ?? new Set()).add(subscriber));
        const deltas = kinds ? [] : this.#streams.listOpenBlocks(mood);
        if (deltas.length > 0) socket.send(JSON.stringify(deltas));
        return;
      }
      cursor = last.seq;
      await new Promise((resolve) => socket.send(JSON.stringify(events), () => setImmediate(resolve)));
    }
  }

  /**
   * Sends `signal` to the subscribers of `mood`, or of all Moods, that requested its kind. `recipient` limits it to one
   * person.
   */
  sendSignal(mood: number, signal: Signal, recipient?: string): void {
    const frame = encodeTextFrame(JSON.stringify([signal]));
    for (const key of [mood, undefined]) {
      for (const subscriber of this.#liveByMood.get(key) ?? []) {
        if (subscriber.signals.includes(signal.kind) && (recipient === undefined || subscriber.name === recipient))
          sendFrame(subscriber, frame);
      }
    }
  }

  closeUnauthorized(): void {
    for (const { socket, isAuthorized: allowed } of this.#subscribers)
      if (!allowed()) socket.close(1008, 'Sign in to read.');
  }

  close(): void {
    clearInterval(this.#pingTimer);
    clearTimeout(this.#flushTimer);
    for (const { socket } of this.#subscribers) socket.terminate();
  }

  /** Sends the buffered deltas, then delays the next flush in proportion to the number of sends. */
  #flushDeltas(): void {
    let sendCount = 0;
    for (const mood of this.#bufferedDeltas.keys()) sendCount += this.#broadcast(mood, []);
    const delayMs = Math.floor(sendCount / deltaSendsPerMs);
    this.#flushTimer = delayMs > 1 ? setTimeout(() => this.#flushDeltas(), delayMs) : undefined;
  }

  /**
   * Sends the buffered deltas, then `events`. Each frame is encoded once per distinct `kinds` filter. Returns the
   * number of sends.
   */
  #broadcast(mood: number | undefined, events: Frame): number {
    const frame = [...(this.#bufferedDeltas.get(mood) ?? []), ...events];
    this.#bufferedDeltas.delete(mood);
    let sendCount = 0;
    const framesByFilter = new Map<string | undefined, Buffer | null>();
    for (const subscriber of this.#liveByMood.get(mood) ?? []) {
      const { kinds } = subscriber;
      const filter = kinds?.join();
      let bytes = framesByFilter.get(filter);
      if (bytes === undefined) {
        const matching = kinds ? frame.filter(({ kind }) => kind !== 'delta' && kinds.includes(kind)) : frame;
        bytes = matching.length > 0 ? encodeTextFrame(JSON.stringify(matching)) : null;
        framesByFilter.set(filter, bytes);
      }
      if (!bytes) continue;
      sendFrame(subscriber, bytes);
      sendCount++;
    }
    return sendCount;
  }

  /** Keeps proxies from closing an idle socket, and terminates subscribers that did not answer the previous ping. */
  #pingSubscribers(): void {
    for (const subscriber of this.#subscribers) {
      if (this.#awaitingPong.has(subscriber)) subscriber.socket.terminate();
      else subscriber.socket.ping();
      this.#awaitingPong.add(subscriber);
    }
  }
}
