// Measures the CPU and memory of an idle server with 1,000 Moods and 3 agents. It reads /proc, so it requires Linux.
import { setTimeout } from 'node:timers/promises';
import { startMagenta } from './support/magenta.ts';
import { getCpuMs, getRssMegabytes, listChildPids } from './support/proc.ts';
import { startRelay } from './support/relay.ts';
import { createRow, sum } from './support/rows.ts';

/** V8 collects the set-up's garbage several seconds later, which must not count as idle CPU time. */
const settleMs = 25_000;
const windowMs = 15_000;

export default async function (scope) {
  if (process.platform !== 'linux') throw new Error('This benchmark reads /proc, which only Linux has.');
  const magenta = await startMagenta(scope, {
    agents: ['magent', 'cyan', 'ochre'].map((name) => ({ name })),
    // Listening agents would still be processing the 1,000 posts when the measurement starts.
    settings: { listening: 'mentions', summaries: false },
  });
  const relay = await startRelay(scope);
  for (let index = 1; index < 1000; index++) {
    const { slug } = await magenta.call('/api/moods', { title: `Subject ${index} of many` });
    await magenta.call(`/api/moods/${slug}/messages`, { text: `The first word on subject ${index}.` });
  }
  await (await magenta.mood('The warm one')).ask('@magent hello');
  await setTimeout(settleMs);

  const workerPids = listChildPids(magenta.pid);
  // Each harness is the grandchild of the `bwrap` that its runner started.
  const sandboxPids = workerPids.flatMap(listChildPids);
  const harnessPids = sandboxPids.flatMap(listChildPids).flatMap(listChildPids);
  const groups = { ours: [magenta.pid, ...workerPids], harness: harnessPids, floor: [relay.pid] };
  if (groups.harness.length !== 1) throw new Error(`Expected one warm harness, and found ${groups.harness.length}.`);
  const listCpuTimes = () => Object.values(groups).map((pids) => sum(pids.map(getCpuMs)));
  const startCpuTimes = listCpuTimes();
  await setTimeout(windowMs);
  const [ours, harness, floor] = listCpuTimes().map(
    (endCpuMs, index) => (100 * (endCpuMs - startCpuTimes[index])) / windowMs,
  );

  return [
    createRow('Idle CPU of control, the keeper and 3 runners', '% of a core', { ours, floor }, { under: 0.5 }),
    createRow(
      'Idle memory of control',
      'MB',
      { ours: getRssMegabytes(magenta.pid), floor: getRssMegabytes(relay.pid) },
      { under: 130 },
    ),
    createRow('Idle memory of the keeper and 3 runners', 'MB', { ours: sum(workerPids.map(getRssMegabytes)) }),
    createRow('Idle CPU of each warm harness, not counted above', '% of a core', { ours: harness }),
    createRow('Idle memory of each warm harness, not counted above', 'MB', {
      ours: getRssMegabytes(groups.harness[0]),
    }),
  ];
}
