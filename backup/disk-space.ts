// A backup usually shares its disk with the record, so it leaves a reserve for the server's writes.
import { statfsSync } from 'node:fs';
import { MagentaError } from '../protocol/errors.ts';

const maxReservedBytes = 2 ** 30;
const reservedFraction = 0.1;
const pollIntervalMs = 50;

const formatMegabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

/** Throws if writing `requiredBytes` in `directory` would leave less than the reserve free. */
export function requireFreeSpace(directory: string, requiredBytes: number): void {
  const { bavail, blocks, bsize } = statfsSync(directory);
  const reservedBytes = Math.min(maxReservedBytes, blocks * bsize * reservedFraction);
  if (bavail * bsize - requiredBytes >= reservedBytes) return;
  throw new MagentaError(
    'disk_full',
    `The backup was cancelled, because it would leave less than ${formatMegabytes(reservedBytes)} free on the disk of ` +
      `${directory} (free: ${formatMegabytes(bavail * bsize)}, still to write: at least ${formatMegabytes(requiredBytes)}). ` +
      'Free some space, or pass --to with a directory on another disk.',
  );
}

/** Runs `write`, and aborts its signal if the disk of `directory` reaches the reserve, as when a source file grows. */
export async function withFreeSpaceMonitor<T>(
  directory: string,
  write: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const timer = setInterval(() => {
    try {
      requireFreeSpace(directory, 0);
    } catch (error) {
      controller.abort(error);
    }
  }, pollIntervalMs);
  return write(controller.signal).finally(() => {
    clearInterval(timer);
    controller.signal.throwIfAborted();
  });
}
