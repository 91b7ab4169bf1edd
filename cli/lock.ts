import Database from 'better-sqlite3';
import { getErrorCode, MagentaError } from '../protocol/errors.ts';

/**
 * Locks `file` with SQLite's OS-level lock, which is released when this process exits. If another process holds it,
 * throws a conflict with the message of `describeConflict`.
 */
export function acquireLock(file: string, describeConflict: () => string): { close(): void } {
  try {
    return new Database(file, { timeout: 0 }).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    throw getErrorCode(error) === 'SQLITE_BUSY' ? new MagentaError('conflict', describeConflict()) : error;
  }
}
