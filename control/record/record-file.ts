// Operations on the record's database file.
import { closeSync, fdatasyncSync, openSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { MagentaError } from '../../protocol/errors.ts';

/** The copy is synced after each step. A single final sync would saturate the disk queue and delay posts. */
const pagesPerStep = 500;

/** Copies a consistent snapshot of `file` to `destination`, even while it is being written. */
export async function copyRecord(
  file: string,
  destination: string,
  { followLink = true, readonly = false } = {},
): Promise<void> {
  const database = new Database(file, { fileMustExist: true, readonly });
  let descriptor: number | undefined;
  try {
    // SQLite resolves symlinks, opens the result without following any, and reports the resolved path.
    const [mainDatabase] = database.pragma('database_list') as { file: string }[];
    if (!followLink && mainDatabase?.file !== join(realpathSync(dirname(file)), basename(file)))
      throw new MagentaError('conflict', `${file} is a link, which root does not follow. Put the record itself there.`);
    // Without a transaction around all steps, a commit between two steps would restart the backup.
    database.exec('BEGIN; SELECT 1 FROM sqlite_schema');
    await database.backup(destination, {
      progress() {
        descriptor ??= openSync(destination, 'r');
        fdatasyncSync(descriptor);
        return pagesPerStep;
      },
    });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
    database.close();
  }
}

/** Calls `read` on the database `file`, which no server may have open. */
export function withRecordFile<T>(file: string, read: (database: Database.Database) => T): T {
  const database = new Database(file, { fileMustExist: true });
  try {
    return read(database);
  } finally {
    database.close();
  }
}
