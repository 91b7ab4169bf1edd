import { watch } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { getHostUrl } from '../protocol/config/host.ts';
import { getErrorCode, MagentaError } from '../protocol/errors.ts';
import { connectToControl, type WarningLogger } from '../protocol/link/connect.ts';
import { hostJobs, hostReports, type SlugDestination } from '../protocol/link/host.ts';
import { Link } from '../protocol/link/link.ts';
import { formatMoodTable } from '../router/tables.ts';
import { readDiskUsage } from '../system/disk-usage.ts';
import { revokeKeys, saveBans, saveGenerations } from './access.ts';
import type { Change, DesiredState, HostConstants } from './desired-state.ts';
import { listManagedContainers, managedFilter, planNetwork } from './docker.ts';
import { planEntry } from './files.ts';
import { KeyedTaskQueue } from './keyed-task-queue.ts';
import { getControlUrl, settingsFiles, workbenchContainer } from './layout.ts';
import { repairPermissions } from './mood-permissions.ts';
import {
  listConfigProblems,
  listContainerNames,
  planCaddy,
  planContainerByName,
  planFiles,
  readDesiredState,
} from './plan.ts';
import { getSpecBuilders } from './specs.ts';

export interface HostOptions {
  machine: HostConstants;
  config: DesiredState['config'];
  docker: Docker;
  /** The host worker's key for control. */
  key: string;
  log: WarningLogger & { info(message: string): void };
}

/** The interval at which drift that emits no event is detected, such as a manual change to Caddy. */
const reconcileIntervalMs = 60_000;
/**
 * The Moods have too many files to watch, so they are scanned. The delay is `delayFactor` times the last scan's
 * duration, which is 3% of a core, and at least `minDelayMs`.
 */
const sweepSchedule = { minDelayMs: 3000, delayFactor: 30 };

/** Starts the privileged worker, which keeps the machine matching magenta.yaml. Containers outlive it. */
export function startHost({ machine, config, docker, key, log }: HostOptions) {
  const { layout } = machine;
  let desired = readDesiredState(machine, config);
  /** Undefined while control is disconnected. Every agent then counts as busy. */
  let busyAgents: string[] | undefined;
  let destinations: SlugDestination[] | undefined;
  let dockerEvents: Readable | undefined;
  let sweepTimer: NodeJS.Timeout | undefined;
  const deferredChanges = new Map<string, string>();

  const reportQueue = new KeyedTaskQueue(() => {});
  const reconcileQueue = new KeyedTaskQueue((problem) => {
    if (problem) log.warn(problem);
    reportQueue.enqueue('report', sendReport);
  });
  const repairQueue = new KeyedTaskQueue((problem) => problem && log.warn(`Files could not be repaired: ${problem}`));

  async function sendReport(): Promise<void> {
    // `reconcileQueue.problems` already reports an unreachable Docker.
    const existing = await listManagedContainers(docker).catch(() => []);
    const containers = [...getSpecBuilders(desired).keys()].map((name) => ({
      name,
      state: existing.find((container) => container.name === name)?.state ?? 'missing',
      waiting: deferredChanges.get(name),
    }));
    const problems = [...new Set([...listConfigProblems(desired), ...reconcileQueue.problems])].map((problem) =>
      problem.slice(0, 4000),
    );
    link.cast('status_changed', { containers, problems, disks: [readDiskUsage(layout.moods, 'moods')] });
  }

  /** Applies `changes` in order. Stops at the first that would interrupt a busy agent, and returns it. */
  async function applyChanges(changes: Change[]): Promise<Change | undefined> {
    for (const change of changes) {
      if (change.interruptedAgents?.some((agent) => busyAgents?.includes(agent) ?? true)) return change;
      log.info(change.description);
      await change.apply();
    }
    return undefined;
  }

  function writeFiles(): void {
    // The bans and generations in memory are newer than the stored ones if the disk is full.
    desired = readDesiredState(machine, desired.config, desired);
    revokeKeys(desired);
    for (const change of planFiles(desired)) {
      log.info(change.description);
      change.apply();
    }
    writeMoodTable();
  }

  function writeMoodTable(): void {
    if (!destinations) return;
    const path = join(layout.getSettingsDirectory(workbenchContainer), settingsFiles.moods);
    const content = formatMoodTable(destinations, getHostUrl(desired.config.host));
    for (const change of planEntry({ path, content, mode: 0o644 })) change.apply();
  }

  function reconcileContainer(name: string): void {
    reconcileQueue.enqueue(name, async () => {
      deferredChanges.delete(name);
      const deferred = await applyChanges(await planContainerByName(docker, desired, name));
      if (deferred) deferredChanges.set(name, deferred.description);
    });
  }

  async function subscribeToDockerEvents(): Promise<void> {
    if (dockerEvents) return;
    const filters = { ...managedFilter, type: ['container' as const], event: ['die', 'start', 'destroy', 'rename'] };
    dockerEvents = (await docker.getEvents({ filters }).catch((error) => {
      throw new MagentaError(
        'unreachable',
        `Docker does not answer (${error.message}). See \`systemctl status docker\`.`,
      );
    })) as Readable;
    // Every error is followed by a close.
    dockerEvents.on('data', reconcileDocker).on('error', () => {});
    dockerEvents.on('close', () => {
      dockerEvents = undefined;
      reconcileDocker();
    });
  }

  function reconcileDocker(): void {
    reconcileQueue.enqueue('docker', async () => {
      await subscribeToDockerEvents();
      await applyChanges(await planNetwork(docker, desired));
      for (const name of await listContainerNames(docker, desired)) reconcileContainer(name);
    });
  }

  function reconcileHost(): void {
    reconcileQueue.enqueue('files', () => {
      writeFiles();
      reconcileDocker();
      reconcileQueue.enqueue('caddy', async () => applyChanges(await planCaddy(desired)));
    });
  }

  function sweepMoods(): void {
    repairQueue.enqueue('/', async () => {
      const startTime = performance.now();
      await repairPermissions(layout.moods);
      sweepTimer = setTimeout(
        sweepMoods,
        Math.max(sweepSchedule.minDelayMs, (performance.now() - startTime) * sweepSchedule.delayFactor),
      );
    });
  }

  const link: Link<typeof hostReports, typeof hostJobs> = new Link(hostReports, hostJobs, {
    set_destinations(message) {
      destinations = message.destinations;
      reconcileQueue.enqueue('moods', writeMoodTable);
    },
    set_ssh_access(access) {
      desired = { ...desired, ...access };
      reconcileQueue.enqueue('access', () => {
        saveBans(desired);
        saveGenerations(desired);
      });
      reconcileHost();
      // Queued tasks run later, and are retried. This call is synchronous, so that control receives its failure.
      revokeKeys(desired);
    },
    set_busy_agents({ agents }) {
      const isFirstUpdate = !busyAgents;
      busyAgents = agents;
      if (isFirstUpdate) reconcileDocker();
      else for (const name of deferredChanges.keys()) reconcileContainer(name);
    },
    repair_permissions: ({ directory }) =>
      repairQueue.enqueue(directory, () => repairPermissions(layout.moods, directory)),
  });

  try {
    writeFiles();
  } catch (error) {
    // On a full disk the worker must still start, to enforce bans. `reconcileHost` reports the failure and retries.
    if (getErrorCode(error) !== 'ENOSPC') throw error;
  }
  reconcileHost();
  sweepMoods();
  const secretsWatcher = watch(layout.secrets, reconcileHost);
  const reconcileTimer = setInterval(reconcileHost, reconcileIntervalMs);
  const disconnect = connectToControl(
    { server: getControlUrl(config.host), key, log },
    {
      attach(socket) {
        link.attach(socket);
        socket.on('close', () => {
          if (!link.online) busyAgents = undefined;
        });
      },
    },
  );

  return {
    reconfigure(next: DesiredState['config']): void {
      desired = { ...desired, config: next };
      reconcileHost();
    },
    async close(): Promise<void> {
      disconnect();
      secretsWatcher.close();
      clearInterval(reconcileTimer);
      await Promise.all([reconcileQueue.close(), repairQueue.close(), reportQueue.close()]);
      clearTimeout(sweepTimer);
      dockerEvents?.destroy();
    },
  };
}
