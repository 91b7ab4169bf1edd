// Reconciles the running preview processes with the list that control sends.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { DesiredPreview } from '../../protocol/api/previews.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import { findExitSignal } from '../../system/exit-status.ts';
import { buildMarkerPrefix, findProcessTree, markerVariable, terminateProcessTree } from '../../system/process-tree.ts';
import type { UpstreamAddress } from '../../system/relay.ts';
import { explainDeniedPath } from '../../system/sandbox/denied-paths.ts';
import { spawnProcess } from '../../system/spawn-process.ts';
import type { KeeperContext } from '../moods/context.ts';
import { getWorkspaceDirectory, scanSecrets } from '../moods/directories.ts';
import { findServer } from './listeners.ts';

export interface PreviewReports {
  onReady(id: string): void;
  onExit(id: string, reason: string): void;
}

interface RunningPreview {
  desired: DesiredPreview;
  marker: string;
  abortController: AbortController;
  address?: UpstreamAddress;
}

const maxLogCharacters = 64_000;
const maxLogCount = 200;

/** When memory runs out, the kernel kills the preview before sshd. */
const oomScore = 900;
/** The command is "$1", and is never interpolated. */
const shellWrapper = 'exec sh -c "$1" 2>&1';

export async function startPreviews(context: KeeperContext, reports: PreviewReports) {
  const prefix = buildMarkerPrefix(context.stateDirectory);
  const running = new Map<string, RunningPreview>();
  const logs = new Map<string, string>();
  // The previews of a keeper that was killed are still running, and hold their ports.
  await terminateProcessTree(prefix);

  async function findAddress(preview: RunningPreview): Promise<UpstreamAddress | undefined> {
    const pids = (await findProcessTree(preview.marker)).map(({ pid }) => pid);
    preview.address = await findServer(pids, preview.desired.port);
    return preview.address;
  }

  /** Polls with backoff, since there is no event for a process that starts listening. */
  async function waitUntilListening(preview: RunningPreview): Promise<void> {
    const { signal } = preview.abortController;
    for (let delayMs = 40; !signal.aborted; delayMs = Math.min(delayMs * 1.3, 5000)) {
      await sleep(delayMs, undefined, { ref: false });
      if ((await findAddress(preview)) && !signal.aborted) return reports.onReady(preview.desired.id);
    }
  }

  function startPreview(desired: DesiredPreview): void {
    const { id, command, port, repo = '' } = desired;
    const preview: RunningPreview = { desired, marker: prefix + id, abortController: new AbortController() };
    const cwd = join(getWorkspaceDirectory(context, desired), repo);
    const env = { ...context.environment, PORT: `${port}`, PYTHONUNBUFFERED: '1', [markerVariable]: preview.marker };
    // stdin stays open, since some dev servers exit at its end.
    const child = spawnProcess('sh', ['-c', shellWrapper, 'sh', command], {
      cwd,
      env,
      sandbox: context.sandbox,
      oomScore,
      keepsDescendants: true,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    running.set(id, preview);
    logs.set(id, '');
    if (logs.size > maxLogCount + running.size)
      logs.delete([...logs.keys()].find((loggedId) => !running.has(loggedId)) ?? '');

    const redactor = context.redactor.createStream();
    const appendLog = (text: string) => logs.set(id, (logs.get(id) + text).slice(-maxLogCharacters));
    child.stdout?.setEncoding('utf8').on('data', (text) => appendLog(redactor.push(stripVTControlCharacters(text))));
    function handleExit(reason: string): void {
      appendLog(redactor.end());
      const denial = explainDeniedPath(context.sandbox, logs.get(id) ?? '');
      if (denial) appendLog(`\n${denial}\n`);
      if (!preview.abortController.signal.aborted) reports.onExit(id, reason);
      preview.abortController.abort();
    }
    child.once('error', () => handleExit(`it could not start in ${cwd}`));
    child.once('close', (code, killedBy) => {
      const signal = findExitSignal(code, killedBy);
      handleExit(signal ? `it was killed by ${signal}` : `it exited with status ${code}`);
    });
    waitUntilListening(preview).catch((error) =>
      context.log.warn(`Could not find the address of preview ${id}: ${error}`),
    );
  }

  return {
    sync: (desired: DesiredPreview[]): Promise<void> =>
      context.withLocks(['previews'], async () => {
        const obsolete = [...running].filter(([id]) => !desired.some((preview) => preview.id === id));
        for (const [id, { abortController }] of obsolete) {
          running.delete(id);
          abortController.abort();
        }
        await Promise.all(obsolete.map(([, { marker }]) => terminateProcessTree(marker)));
        for (const preview of desired.filter(({ id }) => !running.has(id))) {
          await scanSecrets(context, preview);
          try {
            startPreview(preview);
          } catch (error) {
            reports.onExit(preview.id, `it could not start (${getErrorMessage(error)})`);
          }
        }
      }),

    /** Redacts the log again, since the command may have written a credential file after it started. */
    async readLog(id: string): Promise<string> {
      await scanSecrets(context, running.get(id)?.desired);
      return context.redactor.redactText(logs.get(id) ?? '');
    },

    /** The address that serves a Mood's `port`. `bypassCache` searches again, after a failed connection. */
    async resolveAddress(port: number, bypassCache: boolean): Promise<UpstreamAddress | undefined> {
      const preview = [...running.values()].find(
        ({ desired, abortController }) => desired.port === port && !abortController.signal.aborted,
      );
      if (!preview) return { host: 'localhost', port };
      return (!bypassCache && preview.address) || findAddress(preview);
    },
  };
}
