import { signal } from '@preact/signals';
import type { ServerStatus } from '../../protocol/api/status.ts';

const reconnectDelayMs = 2000;

/** Tracks the server's status. The status socket sends the complete value at each change. */
export function createStatusStore(serverUrl: string) {
  const status = signal<ServerStatus>();
  const isOffline = signal(false);
  let socket: WebSocket;
  let reconnectTimer: ReturnType<typeof setTimeout> | undefined;

  function start(): void {
    socket = new WebSocket(`${serverUrl.replace(/^http/, 'ws')}/api/status/live`);
    socket.onmessage = ({ data }) => {
      status.value = JSON.parse(data);
      isOffline.value = false;
    };
    socket.onclose = () => {
      isOffline.value = true;
      reconnectTimer = setTimeout(start, reconnectDelayMs);
    };
  }

  function stop(): void {
    clearTimeout(reconnectTimer);
    socket.onclose = null;
    socket.close();
  }

  return { status, isOffline, start, stop };
}
