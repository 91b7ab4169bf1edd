import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { bypassProxy } from '../../system/proxy-bypass.ts';
import { getBackoffMs } from '../backoff.ts';
import { getErrorMessage } from '../errors.ts';
import { version } from '../version.ts';

export interface WarningLogger {
  warn(message: string): void;
}

/** The parameters of a worker's connection to control. */
export interface ControlConnection {
  server: string;
  /** Authenticates and identifies the worker. */
  key: string;
  log: WarningLogger;
}

export const versionHeader = 'x-magenta-version';
/** Carries a random id for each process, so that control can distinguish a reconnection from a restart. */
export const instanceHeader = 'x-magenta-instance';

/** Keeps `link` connected to control, and reconnects with backoff. Returns the function that disconnects. */
export function connectToControl(
  { server, key, log }: ControlConnection,
  link: { attach(socket: WebSocket): void },
): () => void {
  bypassProxy(server);
  const url = new URL('/api/worker', server);
  const headers = { authorization: `Bearer ${key}`, [versionHeader]: version, [instanceHeader]: randomUUID() };
  let socket: WebSocket;
  let retryTimer: NodeJS.Timeout | undefined;
  let failureCount = 0;
  let isStopped = false;
  let lastRejection = '';

  function connect(): void {
    const startTime = performance.now();
    const newSocket = new WebSocket(url, { headers, perMessageDeflate: false, handshakeTimeout: 10_000 });
    socket = newSocket;
    newSocket.on('open', () => link.attach(newSocket));
    newSocket.on('unexpected-response', async (_, response) => {
      const rejection = await text(response).catch(getErrorMessage);
      if (rejection !== lastRejection) log.warn(`Control refused this worker: ${rejection}`);
      lastRejection = rejection;
      newSocket.terminate();
    });
    // Every error is followed by a close event, which reconnects.
    newSocket.on('error', () => {});
    newSocket.on('close', () => {
      if (performance.now() - startTime > 15_000) failureCount = 0;
      if (!isStopped) retryTimer = setTimeout(connect, getBackoffMs(failureCount++, 50, 2000));
    });
  }

  connect();
  return () => {
    isStopped = true;
    clearTimeout(retryTimer);
    socket.terminate();
  };
}
