import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import type { VerifyResult } from '../../../protocol/api/archive.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import type { RecordStore } from '../../record/record.ts';
import { startWorkerThread } from '../../record/start-thread.ts';

/** The temporary directory of `verifyRecord`. It contains a copy of the record, which a crash can leave behind. */
export const getVerifyDirectory = ({ file }: RecordStore): string => `${file}.verifying`;

/** Rebuilds every projection in a worker thread, and compares it with the stored one. Calls must not overlap. */
export async function verifyRecord(record: RecordStore, signal: AbortSignal): Promise<VerifyResult> {
  const directory = getVerifyDirectory(record);
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { mode: 0o700 });
  const moduleUrls = record.tableSets.map(({ moduleUrl }) => moduleUrl);
  const thread = startWorkerThread('verify-thread', import.meta.url, { file: record.file, directory, moduleUrls });
  try {
    const [result] = await once(thread.worker, 'message', { signal });
    if (result !== 'out_of_space') return result;
    throw new MagentaError(
      'storage_failed',
      "Verification needs free disk space of twice the record's size. Free some space, and try again.",
    );
  } finally {
    await thread.stop();
    await rm(directory, { recursive: true, force: true });
  }
}
