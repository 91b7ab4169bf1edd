// The client of the live WebSocket.
import { getBackoffMs } from '../backoff.ts';
import type { EventKind, Frame, Signal } from '../events.ts';
import { buildQueryString } from './request.ts';

export interface LiveSubscriptionOptions {
  server: string;
  mood?: string;
  /** The seq after which events are sent. By default, only new events are. */
  after?: number;
  kinds?: EventKind[];
  signals?: Signal['kind'][];
  /** Opens the socket. The CLI passes its token here; the page relies on its cookie. */
  open(url: string): WebSocket;
  /** Receives every event after `after` exactly once and in order, across reconnections, with deltas in between. */
  onFrame(frame: Frame): void;
  onSignal?(signal: Signal): void;
  onConnection?(isConnected: boolean): void;
}

const heartbeatSeconds = 15;
const idleTimeoutMs = 2.5 * heartbeatSeconds * 1000;

/**
 * Subscribes to the live socket, and resumes from the last event after a disconnection. A socket that is idle for
 * `idleTimeoutMs` is replaced, since one whose network is down may never close. Returns the function that unsubscribes.
 */
export function subscribeLive(options: LiveSubscriptionOptions): () => void {
  const { server, mood, after, kinds, signals, open, onFrame, onSignal, onConnection } = options;
  let lastSeq = after;
  let failureCount = 0;
  /** Consecutive sockets that opened and received nothing. Multiplies the timeout, for a large frame on a slow network. */
  let idleSocketCount = 0;
  let socket: WebSocket;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function resetTimer(delayMs: number, callback: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(callback, delayMs);
  }

  function disconnect(): void {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function scheduleReconnect(): void {
    disconnect();
    // The jitter keeps all clients from reconnecting to a restarted server at once.
    resetTimer(getBackoffMs(failureCount++, 200, 5000) * (0.5 + Math.random() / 2), connect);
    onConnection?.(false);
  }

  function connect(): void {
    const query = buildQueryString({
      mood,
      after: lastSeq,
      kinds: kinds?.join(),
      signals: signals?.join(),
      heartbeat: heartbeatSeconds,
    });
    socket = open(`${new URL('/api/live', server).href.replace(/^http/, 'ws')}?${query}`);
    resetTimer(idleTimeoutMs, scheduleReconnect);
    socket.onopen = () => {
      failureCount = 0;
      resetTimer(idleTimeoutMs * ++idleSocketCount, scheduleReconnect);
      onConnection?.(true);
    };
    socket.onmessage = ({ data }) => {
      idleSocketCount = 0;
      resetTimer(idleTimeoutMs, scheduleReconnect);
      const frame: Frame = [];
      for (const item of JSON.parse(data) as (Frame[number] | Signal)[]) {
        if ('seq' in item) lastSeq = item.seq;
        if ('seq' in item || item.kind === 'delta') frame.push(item);
        else onSignal?.(item);
      }
      if (frame.length > 0) onFrame(frame);
    };
    socket.onclose = scheduleReconnect;
  }

  connect();
  return disconnect;
}
