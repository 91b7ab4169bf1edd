import { constants, readlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { getErrorCode } from '../protocol/errors.ts';

/** macOS's O_NOFOLLOW_ANY rejects a symlink in any component of the path. */
const noFollowFlag = process.platform === 'darwin' ? 0x20000000 : constants.O_NOFOLLOW;
const absentCodes = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO'];

/**
 * Reads up to `maxBytes` of the regular file at `realPath`, which the caller has resolved and authorized. Returns
 * undefined if there is none, or if sandboxed code has meanwhile replaced any component of the path by a symlink.
 */
export async function readResolvedFile(realPath: string, maxBytes = Infinity): Promise<Buffer | undefined> {
  // O_NONBLOCK keeps a FIFO from blocking the call.
  await using file = await open(realPath, constants.O_RDONLY | constants.O_NONBLOCK | noFollowFlag).catch((error) =>
    absentCodes.includes(getErrorCode(error) ?? '') ? undefined : Promise.reject(error),
  );
  if (!file) return undefined;
  if (process.platform === 'linux') {
    const openedPath = readlinkSync(`/proc/self/fd/${file.fd}`);
    if (openedPath !== realPath && openedPath !== `${realPath} (deleted)`) return undefined;
  }
  const stats = await file.stat();
  if (!stats.isFile()) return undefined;
  if (stats.size <= maxBytes) return file.readFile();
  const { buffer, bytesRead } = await file.read(Buffer.alloc(maxBytes));
  return buffer.subarray(0, bytesRead);
}
