import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  type BackupOutcome,
  backupOutcomeFile,
  parseBackupOutcome,
  type ServerStatus,
} from '../../../protocol/api/status.ts';
import { version } from '../../../protocol/version.ts';
import { readDiskUsage } from '../../../system/disk-usage.ts';
import type { Caller } from '../../access/callers.ts';
import { hasPermission } from '../../access/permissions.ts';
import type { Context } from '../../context.ts';
import type { Hooks } from '../../hooks.ts';
import type { LiveSubscribers } from '../../http/live-subscribers.ts';
import type { Workers } from '../../workers/workers.ts';
import type { Hosting } from './hosting.ts';

export interface StatusContext extends Context {
  workers: Workers;
  subscribers: LiveSubscribers;
  hooks: Hooks;
  hosting: Hosting;
}

function readBackupOutcome(recordFile: string): BackupOutcome {
  const file = join(dirname(recordFile), backupOutcomeFile);
  return existsSync(file) ? parseBackupOutcome(readFileSync(file, 'utf8')) : {};
}

export function listWorkers({ config, workers, hosting }: StatusContext): ServerStatus['workers'] {
  const { agents, host } = config();
  const { busyAgents } = hosting;
  return [
    ...(host ? [{ name: 'host', online: hosting.link.online, busy: false }] : []),
    { name: 'keeper', online: workers.listKeepers().every(({ link }) => link.online), busy: false },
    ...agents.map(({ name }) => ({
      name,
      online: workers.findRunnerInstance(name) !== undefined,
      busy: busyAgents.includes(name),
    })),
  ];
}

export function buildStatus(context: StatusContext, caller: Caller): ServerStatus {
  const { config, record, hosting, hooks } = context;
  const { reportedStatus } = hosting;
  const { failure, ...backup } = readBackupOutcome(record.file);
  const sandboxFailure = context.restrictions?.().sandboxFailure;
  const problems = [
    ...(sandboxFailure ? [sandboxFailure] : []),
    ...reportedStatus.problems,
    ...hooks.call('listProblems').flat(),
    ...(failure ? [`The last backup failed: ${failure}`] : []),
  ];
  return {
    ...reportedStatus,
    backup,
    version,
    workers: listWorkers(context),
    disks: [readDiskUsage(record.file, 'record'), ...reportedStatus.disks],
    // Restricted, because problems quote Docker and Caddy output and contain the names of secrets.
    problems: hasPermission(caller, 'manage', config()) ? problems : [],
  };
}
