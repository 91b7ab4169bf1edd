import { expect, onTestFinished, test, vi } from 'vitest';
import { subscribeLive } from '../../protocol/client/live.ts';

test('the client reconnects when heartbeats stop, and its timeout for the first frame grows with each attempt', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const [sockets, connectionStates] = [[], []];
  const open = (url) => sockets[sockets.push({ url, close: vi.fn() }) - 1];
  const onConnection = (connected) => connectionStates.push(connected);
  const stop = subscribeLive({ server: 'http://magenta.test', after: 0, open, onFrame() {}, onConnection });
  const heartbeatMs = 1000 * new URL(sockets[0].url).searchParams.get('heartbeat');
  sockets[0].onopen();
  for (const data of ['[{"seq":7}]', ...Array(10).fill('[]')]) {
    vi.advanceTimersByTime(2 * heartbeatMs);
    sockets[0].onmessage({ data });
  }
  expect(connectionStates).toEqual([true]);

  vi.advanceTimersByTime(3 * heartbeatMs);
  expect(connectionStates).toEqual([true, false]);
  expect(sockets[0].close).toHaveBeenCalled();
  expect(sockets[1].url).toContain('after=7');
  // One socket never opens, and the next opens but receives no frame.
  vi.advanceTimersByTime(3 * heartbeatMs);
  sockets[2].onopen();
  vi.advanceTimersByTime(3 * heartbeatMs);
  sockets[3].onopen();
  vi.advanceTimersByTime(4 * heartbeatMs);
  expect(connectionStates).toEqual([true, false, false, true, false, true]);
  stop();
  expect(vi.getTimerCount()).toBe(0);
});
