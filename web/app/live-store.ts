import { signal } from '@preact/signals';
import type { Client } from '../../protocol/client/client.ts';
import { type LiveSubscriptionOptions, subscribeLive } from '../../protocol/client/live.ts';
import type { Frame } from '../../protocol/events.ts';

interface LiveStoreOptions<State> extends Pick<LiveSubscriptionOptions, 'kinds' | 'onSignal' | 'onConnection'> {
  /** Loads the state, the seq `after` which the socket resumes, and the `signals` that this user may subscribe to. */
  load(): Promise<{ state: State } & Pick<LiveSubscriptionOptions, 'after' | 'mood' | 'signals'>>;
  reduce(state: State, frame: Frame): State;
  /** Called after `reduce` has applied `frame` to the state. */
  onFrame?(frame: Frame): void;
  /** Called each time the socket opens. The server does not replay signals that were sent before that. */
  onOpen?(): void;
}

export const subscribeToEvents = (
  { server }: Client,
  subscription: Omit<LiveSubscriptionOptions, 'server' | 'open'>,
): (() => void) => subscribeLive({ ...subscription, server, open: (url) => new WebSocket(url) });

export const hasEventKind = (frame: Frame, ...kinds: Frame[number]['kind'][]): boolean =>
  frame.some(({ kind }) => kinds.includes(kind));

const deltaBatchMs = 50;

/**
 * Passes events and the first delta to `onBatch` at once, and later deltas every `deltaBatchMs`, to bound the render
 * rate.
 */
function batchDeltas(onBatch: (frame: Frame) => void): (frame: Frame) => void {
  let buffer: Frame = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  function flushBuffer(): void {
    const frame = buffer;
    buffer = [];
    clearTimeout(timer);
    timer = frame.length > 0 ? setTimeout(flushBuffer, deltaBatchMs) : undefined;
    if (frame.length > 0) onBatch(frame);
  }
  return (frame) => {
    buffer = buffer.concat(frame);
    if (!timer || frame.some(({ kind }) => kind !== 'delta')) flushBuffer();
  };
}

/** Creates a state that `start` loads and the live socket then updates, until `stop`. */
export function createLiveStore<State>(client: Client, options: LiveStoreOptions<State>) {
  const { load, reduce, onFrame, onOpen, onConnection, ...subscription } = options;
  const state = signal<State>();
  const loadError = signal<unknown>();
  const isOffline = signal(false);
  let unsubscribe: (() => void) | undefined;
  let generation = 0;

  function updateState(transform: (state: State) => State): void {
    if (state.value) state.value = transform(state.value);
  }

  function stop(): void {
    generation++;
    unsubscribe?.();
  }

  async function start(): Promise<void> {
    stop();
    const startGeneration = generation;
    loadError.value = undefined;
    try {
      const { state: loadedState, ...cursor } = await load();
      if (startGeneration !== generation) return;
      state.value = loadedState;
      unsubscribe = subscribeToEvents(client, {
        ...cursor,
        ...subscription,
        onFrame: batchDeltas((frame) => {
          if (startGeneration !== generation) return;
          updateState((previous) => reduce(previous, frame));
          onFrame?.(frame);
        }),
        onConnection(connected) {
          if (isOffline.value === connected) onConnection?.(connected);
          isOffline.value = !connected;
          if (connected) onOpen?.();
        },
      });
    } catch (error) {
      if (startGeneration === generation) loadError.value = error;
    }
  }

  return { state, loadError, isOffline, updateState, start, stop };
}
