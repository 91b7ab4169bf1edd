import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Clock, day, hour, minute, systemClock } from '../control/clock.ts';
import { getErrorMessage } from '../protocol/errors.ts';
import type { HomePaths } from './context.ts';

/**
 * Runs `magenta backup` whenever the newest backup is a day old. It checks 10 minutes after the start and then hourly,
 * because a laptop may be suspended at any fixed time. Returns the function that stops it.
 */
export function startDailyBackups(home: HomePaths, clock: Clock = systemClock): () => Promise<void> {
  const stopController = new AbortController();
  let currentRun = Promise.resolve();

  async function runBackupIfDue(): Promise<void> {
    const [{ listBackups }, { getDefaultBackupRoot }, { runProcess }] = await Promise.all([
      import('./catalog.ts'),
      import('./layout.ts'),
      import('../system/run-process.ts'),
    ]);
    const [newest] = listBackups(getDefaultBackupRoot(home));
    if (newest && Math.abs(clock.now() - Date.parse(newest.createdAt)) < day) return;
    const commandFile = fileURLToPath(new URL(`../cli/main${extname(import.meta.url)}`, import.meta.url));
    const options = {
      cancelSignal: stopController.signal,
      stdin: 'ignore',
      stdout: 'ignore',
      stderr: 'inherit',
    } as const;
    await runProcess(process.execPath, [commandFile, 'backup', '--home', home.directory], options);
  }

  function startRun(): void {
    currentRun = runBackupIfDue()
      .catch((error) => {
        if (!stopController.signal.aborted) console.error(`The daily backup failed: ${getErrorMessage(error)}`);
      })
      .then(() => {
        cancelTimer = clock.after(hour, startRun);
      });
  }
  let cancelTimer = clock.after(10 * minute, startRun);

  return async () => {
    stopController.abort();
    await currentRun;
    cancelTimer();
  };
}
