import { statfsSync } from 'node:fs';
import type { DiskUsage } from '../protocol/api/status.ts';

export function readDiskUsage(path: string, holds: DiskUsage['holds']): DiskUsage {
  const { bavail, blocks, bsize } = statfsSync(path);
  return { holds, freeBytes: bavail * bsize, totalBytes: blocks * bsize };
}
