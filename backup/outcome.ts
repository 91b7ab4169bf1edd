import { dirname, join } from 'node:path';
import { type BackupOutcome, backupOutcomeFile, parseBackupOutcome } from '../protocol/api/status.ts';
import { getErrorMessage } from '../protocol/errors.ts';
import { truncateText } from '../protocol/limits.ts';
import { writeFileAtomicallySync } from '../system/atomic-write.ts';
import { readRegularFile } from './symlinks.ts';

/** Writes the outcome of a backup beside `record`, where control reads it. `failure` is the error message, if any. */
export function writeOutcome(record: string, failure?: string): void {
  const file = join(dirname(record), backupOutcomeFile);
  const now = new Date().toISOString();
  const { at } = parseBackupOutcome(`${readRegularFile(file, 65_536)}`);
  const outcome: BackupOutcome = failure ? { at, failedAt: now, failure: truncateText(failure, 3000) } : { at: now };
  try {
    writeFileAtomicallySync(file, JSON.stringify(outcome), { mode: 0o644, temporarySuffix: '.part' });
  } catch (error) {
    console.error(`The status will not show this backup: ${getErrorMessage(error)}`);
  }
}
