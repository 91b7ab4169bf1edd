import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { killProcess } from './disk.ts';
import { pollOptions } from './load.ts';
import { agents } from './server.ts';

const hour = 3_600_000;

/** A fault in a phase's `first` is not injected in later phases, so that a leak in its target process accumulates. */
export const phases = [
  { share: 1 / 2, first: ['kill control'] },
  { share: 1 / 4, first: ['kill runner', 'kill keeper'] },
  { share: 1 / 4, first: ['kill harness', 'cut link', 'stall readers', 'fill disk', 'clock back', 'clock forward'] },
];

/** Distributes `faultCount` faults over the phases. Each kind occurs at least once, even if `faultCount` is 0. */
export function scheduleFaults(faultCount, random) {
  return phases.map(({ share, first }, index) => {
    const allowed = [...first, ...phases.slice(index).flatMap((phase) => phase.first)];
    const extraFaults = Array.from({ length: Math.round(faultCount * share) - first.length }, () =>
      random.pick(allowed),
    );
    return random.shuffled([...first, ...extraFaults]);
  });
}

/** Returns a function that takes one list from `scheduleFaults`, and injects its faults in order. */
export function createFaults(server, load, random, reportFault) {
  let offset = 0;
  const stepClock = (sign) => {
    offset += sign * random.pick([hour / 60, hour, 26 * hour]);
    return server.setClock(offset);
  };

  /** Polls `listCandidates` until it returns a truthy item, and picks one at random. */
  async function waitForTarget(listCandidates) {
    for (const deadline = performance.now() + pollOptions.timeout; performance.now() < deadline; await sleep(100)) {
      const candidates = (await listCandidates()).filter(Boolean);
      if (candidates.length > 0) return candidates[random.below(2 ** 30) % candidates.length];
    }
    throw new Error(`Timed out waiting for a fault target from ${listCandidates}`);
  }
  const createPidLister = (names) => () => names.map((name) => server.pids()[name]);

  /** `injectOverlappingFault` may inject the next fault while the current one is active. */
  const faults = {
    async 'kill control'() {
      await server.end('SIGKILL');
      await server.start().catch((error) => {
        // On a full disk, the start may fail, provided that the error names the cause.
        if (!/^magenta: .*(disk|no space left)/m.test(error.message)) throw error;
        server.disk.free();
        return server.start();
      });
    },
    'kill runner': async () => killProcess(await waitForTarget(createPidLister(agents))),
    'kill keeper': async () => killProcess(await waitForTarget(createPidLister(['keeper']))),
    'kill harness': async () => killProcess((await waitForTarget(server.harnesses)).pid),
    async 'cut link'() {
      const [name, ms] = [random.pick(['keeper', ...agents]), random.below(1500)];
      await waitForTarget(async () => [await server.order(server.pids()[name], 'cut', ms).catch(() => 0)]);
    },
    async 'stall readers'(injectOverlappingFault) {
      const stalled = random.shuffled(load.readers).slice(0, 2);
      const [resumedSocket, terminatedSocket] = stalled.map(({ socket }) => socket);
      for (const socket of [resumedSocket, terminatedSocket]) socket.pause();
      for (let remainingPosts = random.below(40); remainingPosts > 0; remainingPosts--) await load.shout();
      await injectOverlappingFault();
      resumedSocket.resume();
      terminatedSocket.terminate();
    },
    async 'fill disk'(injectOverlappingFault) {
      await server.disk.fill(random.below(3) * random.below(60_000));
      // The record has preallocated space, so the first posts still succeed.
      const refusalCount = load.ledger.refusals.storage_failed;
      while (load.ledger.refusals.storage_failed === refusalCount) await load.shout();
      await server.disk.fill(0);
      await sleep(random.below(1500));
      await injectOverlappingFault();
      server.disk.free();
    },
    'clock back': () => stepClock(-1),
    'clock forward': () => stepClock(1),
  };

  /** Waits until shortly after a turn, a tool call or a thread operation starts, or about 3 s if none does. */
  async function waitForInjectionPoint() {
    const [kind, delay] = [random.pick(['turn_started', 'tool_call', 'operation_started']), random.below(400)];
    await once(load.events, kind, { signal: AbortSignal.timeout(3000) }).catch(() => {});
    await sleep(delay);
  }

  return async (kinds) => {
    const pendingKinds = [...kinds];
    async function injectNextFault(activeKind) {
      const kind = pendingKinds.shift();
      const shouldOverlap = random.below(2) === 0;
      if (!activeKind) await waitForInjectionPoint();
      reportFault(activeKind ? `${kind}, during ${activeKind}` : kind);
      await faults[kind](
        () =>
          shouldOverlap && !activeKind && /^(kill (?!harness)|clock)/.test(pendingKinds[0]) && injectNextFault(kind),
      );
    }
    while (pendingKinds.length > 0) await injectNextFault();
  };
}
