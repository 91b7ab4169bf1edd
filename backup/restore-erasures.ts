// A restore must not bring back what was erased after the backup was made.

import { basename, dirname, join, resolve } from 'node:path';
import { MediaStore } from '../control/chat/media.ts';
import { systemClock } from '../control/clock.ts';
import { reapplyErasures } from '../control/moderation/reapply-erasures.ts';
import { getErasureFile, readErasureFile } from '../control/record/erasure-list.ts';
import { RecordStore } from '../control/record/record.ts';
import { buildLayout } from '../host/layout.ts';
import { createRedactor } from '../redaction/redactor.ts';
import type { RestorePlan } from './extract.ts';
import { rejectSymlinks } from './symlinks.ts';

function readHomeErasures(homeDirectory: string, recordFile: string) {
  const file = getErasureFile(recordFile);
  rejectSymlinks(homeDirectory, file);
  return readErasureFile(file);
}

/** The erasure list of the home whose `backups/` directory contains `backupDirectory`, if there is such a home. */
function readSourceErasures({ backupDirectory, manifest, home }: RestorePlan) {
  const sourceHome = resolve(backupDirectory, '../..');
  const layout = buildLayout(sourceHome);
  if (layout.backups !== dirname(resolve(backupDirectory))) return [];
  return readHomeErasures(sourceHome, manifest.hosted ? layout.record : join(sourceHome, basename(home.record)));
}

/**
 * Applies the erasure lists of the target home and of the backup's own home to `recordFile`, the restored copy of the
 * record. Returns the notes for the operator.
 */
export async function applyErasureLists(plan: RestorePlan, recordFile: string): Promise<string[]> {
  const { home, paths, config } = plan;
  const entries = [...readHomeErasures(home.directory, paths.record), ...readSourceErasures(plan)];
  if (entries.length === 0) return [];
  rejectSymlinks(home.directory, paths.media);
  // Loaded here, because a backup does not need the server's modules.
  const { tableSets } = await import('../control/control.ts');
  const record = new RecordStore(recordFile, createRedactor(), systemClock, tableSets);
  try {
    const media = new MediaStore({ record, clock: systemClock }, paths.media);
    const entryCount = await reapplyErasures(record, media, entries, config.wiki?.url);
    if (entryCount === 0) return [];
    return ['What was erased after this backup was erased again, including each post that has been edited since.'];
  } finally {
    await record.close();
  }
}
