import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startMagenta } from '../../support/magenta.ts';
import { findWorkerPid, isProcessAlive } from '../../support/processes.ts';

test('after a kill and a restart, a new worker waits until the previous one has exited', async () => {
  const magenta = await startMagenta({ config: { agents: [] } });
  const [oldServer, keeperPid] = [magenta.server, findWorkerPid(magenta, 'keeper')];
  // A stopped process simulates a keeper that is busy with a long job.
  process.kill(keeperPid, 'SIGSTOP');
  onTestFinished(() => void (isProcessAlive(keeperPid) && process.kill(keeperPid, 'SIGCONT')));
  oldServer.child.kill('SIGKILL');
  await once(oldServer.child, 'exit');

  const starting = magenta.start();
  await expect.poll(() => magenta.server.output).toContain('keeper: Waiting for its earlier process to end.');
  expect((await magenta.owner.health()).workers).toEqual([{ name: 'keeper', online: false }]);

  process.kill(keeperPid, 'SIGCONT');
  await starting;
});
