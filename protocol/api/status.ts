// The schemas of the status page.
import { z } from 'zod';
import { PreviewState } from './previews.ts';

const StatusText = z.string().max(4000);

const DiskUsage = z.object({ holds: z.enum(['record', 'moods']), freeBytes: z.number(), totalBytes: z.number() });
export type DiskUsage = z.infer<typeof DiskUsage>;

const ContainerStatus = z.object({
  name: StatusText,
  state: StatusText.describe("Docker's word, such as running or restarting, or else missing."),
  waiting: StatusText.optional().describe('A change that waits for a turn to end.'),
});

export const HostReport = z.object({
  containers: z.array(ContainerStatus),
  disks: z.array(DiskUsage),
  problems: z.array(StatusText).describe('What could not be made to match magenta.yaml, each with what to do.'),
});
export type HostReport = z.infer<typeof HostReport>;

const BackupStatus = z.object({
  at: z.iso.datetime().optional().describe('When `magenta backup` last ended with nothing missing.'),
  failedAt: z.iso.datetime().optional().describe('When it failed or skipped files, if that was its last run.'),
});

/** The file that `magenta backup` writes in the record's directory. */
export const backupOutcomeFile = 'last-backup.json';
const BackupOutcome = BackupStatus.extend({ failure: StatusText.optional() });
export type BackupOutcome = z.infer<typeof BackupOutcome>;

/** Parses the `text` of `backupOutcomeFile`. Returns `{}`, which means no backup, if `text` is invalid. */
export function parseBackupOutcome(text: string): BackupOutcome {
  try {
    return BackupOutcome.parse(JSON.parse(text));
  } catch {
    return {};
  }
}

export const ServerStatus = HostReport.extend({
  version: z.string(),
  workers: z.array(z.object({ name: z.string(), online: z.boolean(), busy: z.boolean() })),
  previews: z.array(z.object({ mood: z.string(), url: z.string(), state: PreviewState })),
  lastBackup: z.string().optional().describe('When the keeper last ended a round of backups.'),
  backup: BackupStatus.optional(),
});
export type ServerStatus = z.infer<typeof ServerStatus>;
